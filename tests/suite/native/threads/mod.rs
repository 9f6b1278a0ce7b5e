//! Products on several threads.

mod executors;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod float_mode;
#[cfg(target_os = "linux")]
mod pool;
mod same_bits;
mod triangles;

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use tiermul::{Executor, Matmul};

use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, Values, bits};
use crate::harness::tensor::Tensor;

fn random<T: Sample>(shape: &[usize], layout: Layout, seed: u64) -> Tensor<T> {
    Tensor::random(shape, layout, Values::Ordinary, &mut Rng::with_seed(seed))
}

/// Lends as many threads as are asked for, however few cores there are, and starts them together.
#[derive(Default)]
struct Lender {
    most_threads: AtomicUsize,
}

impl Lender {
    /// 0 if no product was shared.
    fn most_threads(&self) -> usize {
        self.most_threads.load(Ordering::Relaxed)
    }
}

impl Executor for Lender {
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
        self.most_threads.fetch_max(threads, Ordering::Relaxed);
        let start = Barrier::new(threads);
        let work = || {
            start.wait();
            work();
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                scope.spawn(work);
            }
            work();
        });
    }
}

/// A product that every tier shares. It adds to its output, so a job that is skipped or repeated shows.
struct Large {
    a: Tensor<f32>,
    b: Tensor<f32>,
    before: Tensor<f32>,
    serial: Vec<u64>,
}

impl Large {
    fn new(seed: u64) -> Self {
        let (m, n, k) = (50, 400, 500);
        let [a, b, before] = [[m, k], [k, n], [m, n]].map(|shape| random(&shape, Layout::ROW_MAJOR, seed));
        let mut large = Self { a, b, before, serial: Vec::new() };
        large.serial = large.bits(Matmul::new());
        let lender = Lender::default();
        large.check(Matmul::new().threads(4).executor(&lender));
        assert_eq!(lender.most_threads(), 4);
        large
    }

    fn run(&self, matmul: Matmul, c: &mut Tensor<f32>) {
        matmul.beta(1.0).run(self.a.view(), self.b.view(), c.view_mut()).unwrap();
    }

    fn bits(&self, matmul: Matmul) -> Vec<u64> {
        let mut c = self.before.clone();
        self.run(matmul, &mut c);
        bits(&c.buffer)
    }

    #[track_caller]
    fn check(&self, matmul: Matmul) {
        assert!(self.bits(matmul) == self.serial, "other bits than on one thread");
    }
}
