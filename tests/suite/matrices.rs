//! Matrix instructions against the tier below, on products too large for the oracle under an emulator.

use fastrand::Rng;
use tiermul::{Error, Executor, Format, Matmul, Packed, Tier, View, ViewMut, ZeroPoint, bf16};

use crate::harness::calls::product;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights};

/// An emulator has one core, where the library's own pool would start no worker.
struct Scoped;

impl Executor for Scoped {
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
    }
}

fn random<T: Sample>(shape: &[usize]) -> Tensor<T> {
    Tensor::random(shape, Layout::ROW_MAJOR, Values::Ordinary, &mut Rng::with_seed(shape[0] as u64))
}

/// Asserts the same bits on the best tier, alone and on threads, as on the one below.
fn assert_same(run: impl Fn(Matmul, Tier) -> Result<Vec<u64>, Error>) -> Result<(), Error> {
    if let (true, &[best, below, ..]) = (cpu::has_matrices(), &Vec::from_iter(Tier::available())[..]) {
        let expected = run(Matmul::new().tier(below), below)?;
        for threads in [1, 3] {
            assert!(
                run(Matmul::new().tier(best).threads(threads).executor(&Scoped), best)? == expected,
                "{threads} threads"
            );
        }
    }
    Ok(())
}

#[test]
fn bytes_in_several_pieces_of_depth_and_in_several_jobs() -> Result<(), Error> {
    let sizes = if cpu::has_matrices() { &[[17, 33, 33_001], [101, 333, 1100]][..] } else { &[] };
    for &[m, n, k] in sizes {
        let (x, w) = (random::<u8>(&[m, k]), random::<u8>(&[n, k]));
        assert_same(|matmul, tier| {
            let matmul = matmul.zero_points(ZeroPoint::Scalar(120), ZeroPoint::Scalar(7));
            let plain: Vec<i64> = product(matmul, x.view(), w.view().t(), &[m, n]);
            let packed: Vec<i64> = product(matmul, x.view(), Packed::for_tier(w.view(), tier)?.t(), &[m, n]);
            Ok(bits(&[plain, packed].concat()))
        })?;
    }
    Ok(())
}

#[test]
fn experts_with_many_rows_and_with_few() -> Result<(), Error> {
    let [m, n, k] = [75, 130, 256];
    let indices = Vec::from_iter((0..m).map(|row| if row % 19 == 0 { 2 } else { row as i32 % 2 }));
    let indices = View::new(&indices, &[m])?;
    assert_same(|matmul, tier| {
        let (x, w, mut y) = (random::<i8>(&[m, k]), random::<i8>(&[3, n, k]), vec![0_i32; m * n]);
        matmul.run_indexed(x.view(), Packed::for_tier(w.view(), tier)?.t(), indices, ViewMut::new(&mut y, &[m, n])?)?;
        Ok(bits(&y))
    })?;
    assert_same(|matmul, _| {
        let w = Weights::random(Format::Q6_K, &[3, n, k], Filling::RANDOM, 0, &mut Rng::with_seed(1));
        let (mut x, mut y) = (random::<f32>(&[m, k]), vec![0_f32; m * n]);
        x.buffer.iter_mut().step_by(301).for_each(|outlier| *outlier *= 1000.0);
        matmul.run_indexed(x.view(), w.blocks().t(), indices, ViewMut::new(&mut y, &[m, n])?)?;
        Ok(bits(&y))
    })
}

#[test]
fn rounded_activations_have_the_same_bits_on_any_threads() {
    let [m, n, k] = [70, 270, 600];
    for tier in Tier::available().filter(|&tier| cpu::multiplies_bf16(tier)) {
        let (x, w, matmul) = (random::<f32>(&[m, k]), random::<bf16>(&[n, k]), Matmul::new().bf16_activations(true));
        let on =
            |threads| product(matmul.tier(tier).threads(threads).executor(&Scoped), x.view(), w.view().t(), &[m, n]);
        assert!(bits::<f32>(&on(1)) == bits::<f32>(&on(3)), "on {tier}");
    }
}
