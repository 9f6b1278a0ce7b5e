//! Scratch is bounded whatever the shape, and kept for the thread's next call.

use fastrand::Rng;
use tiermul::{Matmul, Product, View};

use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, Values};
use crate::harness::tensor::Tensor;
use crate::harness::{allocator, cpu, for_each_pairing};

const LIMIT_BYTES: usize = 8 << 20;

/// In each, a copy of some operand or of the output as f32 would pass the limit.
const SIZES: [[usize; 3]; 7] = [
    [1, 1, 2_200_000],
    [1, 2_200_000, 1],
    [1, 1500, 1500],
    [7, 7, 320_000],
    [17, 17, 130_000],
    [17, 1500, 1500],
    [1500, 1500, 17],
];

fn stays_under_8_mib<A: Sample, B: Sample, C: Sample>()
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let rng = &mut Rng::with_seed(0);
    for ([m, n, k], layout) in
        SIZES.into_iter().flat_map(|sizes| Layout::MAJORS.map(|layout| (sizes, layout)))
    {
        let a = Tensor::<A>::random(&[m, k], Layout::ROW_MAJOR, Values::Ordinary, rng);
        let b = Tensor::<B>::random(&[k, n], layout, Values::Ordinary, rng);
        let mut c = Tensor::filled(&[m, n], Layout::ROW_MAJOR, C::POISON);
        for tier in cpu::tiers() {
            let matmul = Matmul::new().tier(tier);
            let [first, again, vast_caches] = allocator::on_new_thread(|| {
                [matmul, matmul, matmul.cache_sizes(usize::MAX, usize::MAX)].map(|matmul| {
                    allocator::measure(|| matmul.run(a.view(), b.view(), c.view_mut()).unwrap()).1
                })
            });
            let peak = first.peak_bytes.max(vast_caches.peak_bytes);
            assert!(peak < LIMIT_BYTES, "{tier} took {peak} bytes for {m} × {n} × {k}");
            assert_eq!(again.allocations, 0, "{tier} allocated again for {m} × {n} × {k}");
        }
    }
}
for_each_pairing!(stays_under_8_mib);
