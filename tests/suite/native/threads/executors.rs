//! When a product asks for threads, and what becomes of it when they misbehave.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use tiermul::{ErrorKind, Executor, Matmul, View};

use super::{Large, Lender, random};
use crate::harness::allocator::{exhausted, on_new_thread};
use crate::harness::layout::Layout;
use crate::harness::sample::bits;

type Work<'a> = &'a (dyn Fn() + Sync);

/// An executor that treats the work as its function does, and counts its calls.
struct Scripted<F>(F, AtomicUsize);

impl<F: Fn(Work) + Sync> Scripted<F> {
    fn new(script: F) -> Self {
        Self(script, AtomicUsize::new(0))
    }
}

impl<F: Fn(Work) + Sync> Executor for Scripted<F> {
    fn run(&self, _threads: usize, work: Work) {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0(work);
    }
}

fn assert_survives(script: impl Fn(Work) + Sync) {
    let executor = Scripted::new(script);
    Large::new(1).check(Matmul::new().threads(4).executor(&executor));
    assert_eq!(executor.1.into_inner(), 1);
}

#[test]
fn an_executor_may_skip_the_work() {
    assert_survives(|_| {});
}

#[test]
fn an_executor_may_repeat_the_work() {
    assert_survives(|work| (0..9).for_each(|_| work()));
    assert_survives(|work| (0..9).for_each(|_| on_new_thread(work)));
    assert_survives(|work| Lender::default().run(9, &|| (0..3).for_each(|_| work())));
}

#[test]
fn a_lent_thread_without_memory_leaves_its_share() {
    assert_survives(|work| on_new_thread(|| exhausted(work)));
}

#[test]
fn an_executor_may_run_other_products() {
    let other = Large::new(2);
    assert_survives(|work| {
        Lender::default().run(2, &|| {
            other.check(Matmul::new().threads(2));
            work();
            other.check(Matmul::new());
        });
    });
}

#[test]
fn an_executors_panic_passes_through_a_finished_product() {
    let large = Large::new(1);
    let preludes: [fn(Work); 3] = [|_| {}, |work| work(), |work| on_new_thread(work)];
    for prelude in preludes {
        let executor = Scripted::new(|work| {
            prelude(work);
            panic!("broken");
        });
        let (matmul, mut c) = (Matmul::new().threads(4).executor(&executor), large.before.clone());
        let payload = catch_unwind(AssertUnwindSafe(|| large.run(matmul, &mut c))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"broken"));
        assert!(bits(&c.buffer) == large.serial);
        large.check(Matmul::new().threads(2));
    }
}

#[test]
fn small_products_stay_on_the_callers_thread() {
    let lender = Lender::default();
    let matmul = Matmul::new().threads(64).executor(&lender);
    for [batch, m, n, k] in [[1, 1, 1, 1], [1, 33, 33, 33], [1, 1, 128, 128], [1, 48, 48, 48], [100, 4, 4, 4]] {
        let [a, b, mut c] =
            [[batch, m, k], [batch, k, n], [batch, m, n]].map(|shape| random::<f32>(&shape, Layout::ROW_MAJOR, 1));
        for tier in tiermul::Tier::available() {
            matmul.tier(tier).run(a.view(), b.view(), c.view_mut()).unwrap();
            assert_eq!(lender.most_threads(), 0, "{batch} of {m}x{n}x{k} on {tier}");
        }
    }
}

#[test]
fn an_executor_alone_leaves_the_count_at_one() {
    let lender = Lender::default();
    Large::new(1).check(Matmul::new().executor(&lender));
    assert_eq!(lender.most_threads(), 0);
}

#[test]
fn any_count_is_cut_to_what_the_product_can_use() {
    let lender = Lender::default();
    Large::new(1).check(Matmul::new().threads(usize::MAX).executor(&lender));
    assert!((4..200).contains(&lender.most_threads()), "{}", lender.most_threads());
}

#[test]
fn no_threads_is_an_error() {
    let matmul = Matmul::new().threads(0);
    for size in [0, 1, 100] {
        let a = random::<f32>(&[size, size], Layout::ROW_MAJOR, 1);
        let (experts, indices) = (random::<f32>(&[1, size, size], Layout::ROW_MAJOR, 1), vec![0; size]);
        let (indices, mut c) = (View::new(&indices, &[size]).unwrap(), a.clone());
        for result in [
            matmul.run(a.view(), a.view(), c.view_mut()),
            matmul.plan(a.view(), a.view(), &c.view_mut()).map(drop),
            matmul.run_indexed(a.view(), experts.view(), indices, c.view_mut()),
        ] {
            let error = result.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Option);
            assert!(error.to_string().contains("threads"), "{error}");
        }
        assert_eq!(bits(&c.buffer), bits(&a.buffer));
    }
}

#[test]
fn many_callers_share_the_pool() {
    let seeds = AtomicUsize::new(0);
    Lender::default().run(8, &|| {
        let seed = seeds.fetch_add(1, Ordering::Relaxed);
        let large = Large::new(seed as u64);
        (0..20).for_each(|_| large.check(Matmul::new().threads(2 + seed)));
    });
}

#[cfg(feature = "rayon")]
#[test]
fn calls_nest_in_rayon_jobs() {
    let products = [1, 2, 3].map(Large::new);
    let on_rayon = Matmul::new().threads(4).executor(&tiermul::Rayon);
    products[0].check(on_rayon);
    // A thread that waits for its product's jobs steals other callers, and so starts one product inside another.
    for threads in [1, 2, 5] {
        rayon_core::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().scope(|scope| {
            for large in products.iter().cycle().take(12) {
                scope.spawn(|_| large.check(on_rayon));
                scope.spawn(|_| large.check(Matmul::new().threads(4)));
            }
        });
    }
}
