//! Scratch is bounded whatever the shape, and kept for the thread's next call.

use tiermul::{Matmul, Product, View};

use crate::harness::layout::Layout;
use crate::harness::sample::Sample;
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
    for ([m, n, k], layout) in
        SIZES.into_iter().flat_map(|sizes| Layout::MAJORS.map(|layout| (sizes, layout)))
    {
        let a = Tensor::filled(&[m, k], Layout::ROW_MAJOR, A::POISON);
        let b = Tensor::filled(&[k, n], layout, B::POISON);
        let mut c = Tensor::filled(&[m, n], Layout::ROW_MAJOR, C::POISON);
        for tier in cpu::tiers() {
            // Blocks grow with the caches, so the largest caches are the worst case.
            let matmul = Matmul::new().tier(tier).cache_sizes(usize::MAX, usize::MAX);
            let run = || matmul.run(a.view(), b.view(), c.view_mut()).unwrap();
            let peak = allocator::on_new_thread(|| allocator::measure(run).1.peak_bytes);
            assert!(peak < LIMIT_BYTES, "{tier} took {peak} bytes for {m} × {n} × {k}");
        }
    }
}
for_each_pairing! { stays_under_8_mib:
    floats: f32, f32 => f32;
    widened: f32, u8 => f32;
    bytes: i8, i8 => i32;
}

#[test]
fn a_second_call_allocates_nothing() {
    let a = Tensor::filled(&[70, 70], Layout::ROW_MAJOR, 1f32);
    for tier in cpu::tiers() {
        let mut c = a.clone();
        let mut run = || Matmul::new().tier(tier).run(a.view(), a.view(), c.view_mut()).unwrap();
        let allocated =
            allocator::on_new_thread(|| [(); 2].map(|()| allocator::measure(&mut run).1.allocations > 0));
        assert_eq!(allocated, [true, false], "on {tier}");
    }
}
