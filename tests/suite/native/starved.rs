//! Calls when there is no memory to be had. Each test is a new process, whose pool has yet to start.

use tiermul::{Error, ErrorKind, Matmul, Packed, View, ViewMut};

use crate::harness::allocator;
use crate::harness::child;

const SIDE: usize = 400;

type Call<'a> = dyn Fn(ViewMut<f32>) -> Result<(), Error> + 'a;

/// Every call that allocates, with `starve` around it and then without.
fn refused_and_then_right(starve: fn(&mut dyn FnMut())) -> Result<(), Error> {
    let (ones, mut c) = (vec![1_f32; SIDE * SIDE], vec![7_f32; SIDE * SIDE]);
    let (a, indices) = (View::new(&ones, &[SIDE, SIDE])?, View::new(&[0; SIDE], &[SIDE])?);
    let calls: [&Call; 4] = [
        &|c| Matmul::new().threads(2).run(a, a, c),
        &|c| Matmul::new().plan(a, a, &c)?.run(a, a, c),
        &|c| Matmul::new().run_indexed(a, a.insert_axis(0)?, indices, c),
        &|c| Matmul::new().run(a, Packed::new(a)?.t(), c),
    ];
    for call in calls {
        let mut kind = None;
        starve(&mut || kind = ViewMut::new(&mut c, &[SIDE, SIDE]).and_then(call).err().map(|error| error.kind()));
        assert_eq!(kind, Some(ErrorKind::Memory));
        assert!(c.iter().all(|&element| element == 7.0));
    }
    // With scratch in hand, a call that can't start a worker does without.
    calls[1](ViewMut::new(&mut c, &[SIDE, SIDE])?)?;
    c.fill(7.0);
    let mut succeeded = false;
    starve(&mut || succeeded = ViewMut::new(&mut c, &[SIDE, SIDE]).and_then(calls[0]).is_ok());
    assert!(succeeded && c.iter().all(|&element| element == SIDE as f32));
    Ok(())
}

#[test]
fn with_a_failing_allocator() {
    child::with_variable("TIERMUL_TEST_STARVED", ["1"], |_| {
        // Reading a variable that is set allocates.
        tiermul::Tier::selected().unwrap();
        refused_and_then_right(|work| allocator::exhausted(work)).unwrap();
    });
}

/// The limit that `ulimit -v` sets.
#[cfg(target_os = "linux")]
#[test]
fn with_the_address_space_used_up() {
    fn starve(work: &mut dyn FnMut()) {
        let mut hoard = Vec::with_capacity(1 << 16);
        for bytes in (4..28).rev().map(|power| 1 << power) {
            loop {
                let mut block = Vec::<u8>::new();
                if block.try_reserve_exact(bytes).is_err() {
                    break;
                }
                hoard.push(block);
            }
        }
        work();
        std::hint::black_box(hoard);
    }
    child::with_variable("TIERMUL_TEST_STARVED", ["1"], |_| {
        let limit = libc::rlimit { rlim_cur: 1 << 30, rlim_max: 1 << 30 };
        // SAFETY: it only reads the limit.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        tiermul::Tier::selected().unwrap();
        refused_and_then_right(starve).unwrap();
    });
}

#[test]
fn sgemm_adds_up_ten_million_terms() {
    child::with_variable("TIERMUL_TEST_STARVED", ["1"], |_| {
        tiermul::Tier::selected().unwrap();
        let (k, mut c) = (10_000_000, [0.0]);
        let (a, b) = (vec![1.0; k], vec![0.1; k]);
        // SAFETY: the lists hold a row, a column and their product.
        allocator::exhausted(|| unsafe {
            tiermul::sgemm(1, k, 1, 1.0, a.as_ptr(), 1, 1, b.as_ptr(), 1, 1, 0.0, c.as_mut_ptr(), 1, 1)
        });
        assert!((c[0] / 1e6 - 1.0).abs() < 1e-3, "{c:?}");
    });
}
