//! The stand-in for `gemm`.

use fastrand::Rng;
use gemm::Parallelism;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::allocator::{exhausted, wanted_scratch};
use crate::case::Case;
use crate::element::Element;

#[rustfmt::skip]
fn multiply<T: Element>(case: &mut Case<T>, parallelism: Parallelism) {
    let Case { sizes: [m, k, n], a, b, c, product_scale, old_scale, reads_c, conjugated } = case;
    // SAFETY: each matrix lies in its own buffer, and the elements of C are distinct.
    unsafe {
        gemm::gemm(
            *m, *n, *k,
            c.origin(), c.strides[1], c.strides[0], *reads_c,
            a.origin(), a.strides[1], a.strides[0],
            b.origin(), b.strides[1], b.strides[0],
            *old_scale, *product_scale,
            conjugated[2], conjugated[0], conjugated[1],
            parallelism,
        );
    }
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

macro_rules! tests {
    ($($name:ident: $type:ty),*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn any_sizes_strides_scales_and_flags() {
                let mut rng = Rng::with_seed(3);
                for case in Case::<$type>::drawn() {
                    let case = Case { reads_c: rng.u8(..4) > 0, conjugated: [(); 3].map(|()| rng.bool()), ..case };
                    case.check(|case| multiply(case, Parallelism::None));
                }
            }

            #[test]
            fn on_the_global_pool() {
                let case = Case::<$type> { conjugated: [true, false, true], ..Case::large() };
                case.check(|case| multiply(case, Parallelism::Rayon(3)));
            }

            #[test]
            fn without_memory() {
                let case = Case::<$type> { conjugated: [false, true, true], ..Case::large() };
                pool(2).install(|| case.check(|case| exhausted(|| multiply(case, Parallelism::Rayon(0)))));
            }
        }
    )*};
}

tests!(half: gemm::f16, single: f32, double: f64, complex_single: gemm::c32, complex_double: gemm::c64);

/// How many threads of a new pool of three work on a product. A thread that does takes scratch.
fn workers(parallelism: Parallelism) -> usize {
    let (pool, mut case) = (pool(3), Case::<f32>::large());
    pool.broadcast(|_| wanted_scratch());
    pool.install(|| multiply(&mut case, parallelism));
    pool.broadcast(|_| wanted_scratch()).into_iter().filter(|&worked| worked).count()
}

#[test]
fn parallelism_says_how_many_of_the_callers_pool_work() {
    // On a busy machine the caller may finish before a helper wakes.
    let reaches = |parallelism, count| (0..200).map(|_| workers(parallelism)).find(|&found| found >= count);
    assert_eq!(workers(Parallelism::None), 1);
    assert_eq!(workers(Parallelism::Rayon(1)), 1);
    assert_eq!(reaches(Parallelism::Rayon(2), 2), Some(2));
    assert_eq!(reaches(Parallelism::Rayon(0), 3), Some(3));

    // The other tests hold at any threshold.
    gemm::set_threading_threshold(usize::MAX);
    assert_eq!(workers(Parallelism::Rayon(0)), 1);
    gemm::set_threading_threshold(gemm::DEFAULT_THREADING_THRESHOLD);
}

#[test]
#[should_panic = "gemm can't multiply [f32; 2]"]
fn other_types_panic() {
    multiply(&mut Case::<[f32; 2]>::large(), Parallelism::None);
}

#[test]
fn settings_read_back() {
    assert_eq!(gemm::get_rhs_packing_threshold(), gemm::DEFAULT_RHS_PACKING_THRESHOLD);
    gemm::set_rhs_packing_threshold(1000);
    gemm::set_lhs_packing_threshold_single_thread(3);
    gemm::set_lhs_packing_threshold_multi_thread(5);
    gemm::set_wasm_simd128(!gemm::DEFAULT_WASM_SIMD128);
    assert_eq!(gemm::get_rhs_packing_threshold(), 256);
    assert_eq!(gemm::get_lhs_packing_threshold_single_thread(), 3);
    assert_eq!(gemm::get_lhs_packing_threshold_multi_thread(), 5);
    assert_ne!(gemm::get_wasm_simd128(), gemm::DEFAULT_WASM_SIMD128);
}
