//! Lent threads compute in the caller's floating-point mode, and hand it their exception flags.

use std::ffi::c_int;
use std::thread;

use tiermul::{Executor, Matmul, View, ViewMut};

const SIDE: usize = 400;

#[cfg(target_arch = "x86_64")]
mod bits {
    pub const DEFAULT: u64 = 0x1f80;
    pub const FLUSHING: u64 = 0x9fc0;
    pub const UPWARD: u64 = 0x5f80;
    pub const OVERFLOW: super::c_int = 8;
}

#[cfg(target_arch = "aarch64")]
mod bits {
    pub const DEFAULT: u64 = 0;
    pub const FLUSHING: u64 = 1 << 24;
    pub const UPWARD: u64 = 1 << 22;
    pub const OVERFLOW: super::c_int = 4;
}

unsafe extern "C" {
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn fetestexcept(flags: c_int) -> c_int;
}

fn set_mode(mode: u64) {
    // SAFETY: only products compute in these modes, and the tests expect their effects.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &mode);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, {}", in(reg) mode);
    }
}

/// The bits of ones times a matrix of `value`.
fn sums(matmul: Matmul, value: f32) -> Vec<u32> {
    let [ones, values, mut c] = [1.0, value, 1.0].map(|value| vec![value; SIDE * SIDE]);
    let [ones, values] = [&ones, &values].map(|input| View::new(input, &[SIDE, SIDE]).unwrap());
    matmul.run(ones, values, ViewMut::new(&mut c, &[SIDE, SIDE]).unwrap()).unwrap();
    c.into_iter().map(f32::to_bits).collect()
}

/// Does all of the work on a thread in the default mode, which must be left as it was.
struct Elsewhere;

impl Executor for Elsewhere {
    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        let lend = || {
            set_mode(bits::DEFAULT);
            feclearexcept(bits::OVERFLOW);
            let own = || [1e-40, 0.1].map(|value| sums(Matmul::new(), value));
            let before = own();
            work();
            assert!(own() == before && fetestexcept(bits::OVERFLOW) == 0);
        };
        thread::scope(|scope| scope.spawn(lend).join().unwrap());
    }
}

#[test]
fn the_thread_count_shows_in_no_mode() {
    let two = Matmul::new().threads(2);
    let shared = [
        two,
        two.executor(&Elsewhere),
        #[cfg(feature = "rayon")]
        two.executor(&tiermul::Rayon),
    ];
    for (mode, value) in [(bits::FLUSHING, 1e-40), (bits::UPWARD, 0.1)] {
        let [usual, unusual] = [bits::DEFAULT, mode].map(|mode| {
            set_mode(mode);
            let serial = sums(Matmul::new(), value);
            let same = shared.map(|matmul| sums(matmul, value) == serial);
            set_mode(bits::DEFAULT);
            assert!(!same.contains(&false), "in mode {mode:#x}: {same:?}");
            serial
        });
        assert!(usual != unusual, "mode {mode:#x} changes nothing");
    }
}

#[test]
fn an_overflow_on_a_lent_thread_is_flagged_on_the_callers() {
    for (value, flags) in [(f32::MAX, bits::OVERFLOW), (1.0, 0)] {
        feclearexcept(bits::OVERFLOW);
        sums(Matmul::new().threads(2).executor(&Elsewhere), value);
        assert_eq!(fetestexcept(bits::OVERFLOW), flags);
    }
}
