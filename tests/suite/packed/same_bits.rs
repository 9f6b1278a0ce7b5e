//! The bits of packed floats, packed blocks and scaled integers depend on neither m, the side nor the caches.

use fastrand::Rng;
use tiermul::{Activation, Matmul, Packed, PackedView, Per, Product, Scale, Tier, View, ZeroPoint};

use crate::harness::calls::{Pack, product, run};
use crate::harness::hashes::{assert_stored, has_fma};
use crate::harness::layout::Layout;
use crate::harness::sample::{Sample, Values, bits};
use crate::harness::tensor::Tensor;
use crate::harness::weights::{Filling, Weights};
use crate::harness::{cpu, for_each_pairing};

/// Deep enough for several depth blocks, with a remainder on every axis.
const M: usize = 19;
const N: usize = 37;
const K: usize = 1101;

fn random<T: Sample>(shape: &[usize], seed: u64) -> Tensor<T> {
    Tensor::random(shape, Layout::ROW_MAJOR, Values::Ordinary, &mut Rng::with_seed(seed))
}

/// Asserts that the first rows of `x · wᵀ` have the same bits however they are asked for, and returns all.
fn at_every_m<X: Sample, W: Copy, Y: Sample>(matmul: Matmul, w: &Packed<W>) -> Vec<u64>
where
    for<'a, 'b> View<'a, X>: Product<PackedView<'b, W>, Y>,
    for<'a, 'b> PackedView<'a, W>: Product<View<'b, X>, Y>,
{
    let (x, before) = (random::<X>(&[M, w.shape()[1]], 1), random::<Y>(&[M, N], 2));
    let rows = |matmul: Matmul, m: usize, on_the_left: bool| {
        let mut after = before.clone();
        let (x, y) = (x.view().slice(0, 0..m).unwrap(), after.view_mut().slice(0, 0..m).unwrap());
        if on_the_left { run(matmul, w.view(), x.t(), y.t()) } else { run(matmul, x, w.t(), y) }.unwrap();
        bits(&after.buffer[..m * N])
    };
    let all = rows(matmul, M, false);
    for m in 1..=if cpu::emulated().is_some() { 2 } else { M } {
        for (matmul, on_the_left) in [(matmul, false), (matmul, true), (matmul.cache_sizes(512, 4096), false)] {
            let same = rows(matmul, m, on_the_left) == all[..m * N];
            assert!(same, "{w:?}, m = {m}, on the left: {on_the_left}, {matmul:?}");
        }
    }
    all
}

fn floats_at_every_m_and_on_every_tier_with_fma<X: Sample, W: Pack, Y: Sample>()
where
    for<'a, 'b> View<'a, X>: Product<PackedView<'b, W>, Y>,
    for<'a, 'b> PackedView<'a, W>: Product<View<'b, X>, Y>,
{
    let name = |name: &'static str| name.rsplit("::").next().unwrap();
    let name = format!("packed {}", name(std::any::type_name::<W>()));
    for tier in cpu::tiers() {
        let w = W::pack(random::<W>(&[N, K], 3).view(), tier).unwrap();
        let options = [Matmul::new(), Matmul::new().alpha(0.3).beta(0.7).activation(Activation::Relu)];
        let bits = options.map(|matmul| at_every_m::<X, W, Y>(matmul, &w)).concat();
        if has_fma(&tier) {
            assert_stored(tier, [(name.clone(), bits)]);
        }
    }
}
for_each_pairing! { floats_at_every_m_and_on_every_tier_with_fma:
    f32_f32: f32, f32 => f32;
    f64_f64: f64, f64 => f64;
    f32_f16: f32, tiermul::f16 => f32;
    f32_bf16: f32, tiermul::bf16 => f32;
}

#[test]
fn blocks_at_every_m_have_the_bits_of_borrowed_ones() {
    for (format, tier) in cpu::formats_and_tiers() {
        let (k, matmul) = (2 * format.block_len(), Matmul::new().tier(tier));
        let w = Weights::random(format, &[N, k], Filling::RANDOM, 0, &mut Rng::with_seed(3));
        let packed = at_every_m::<f32, _, f32>(matmul, &Packed::for_tier(w.blocks(), tier).unwrap());
        let borrowed: Vec<f32> = product(matmul, random::<f32>(&[M, k], 1).view(), w.blocks().t(), &[M, N]);
        assert!(packed == bits(&borrowed), "{format} on {tier}");
    }
}

/// The oracle is exact for integer outputs, but gives an `f32` one some room.
#[test]
fn scaled_integers_at_every_m_and_on_every_tier() {
    let (x, w, floats) = (random::<u8>(&[M, K], 1), random::<i8>(&[N, K], 2), random::<f32>(&[N], 3).buffer);
    let layer = Matmul::new().zero_points(ZeroPoint::Scalar(42), ZeroPoint::Scalar(-26)).alpha(0.3);
    let layer = layer.scales(Scale::Scalar(1e-4), Scale::Each(&floats)).bias(Per::Column(&floats));
    let rows = |tier: Tier, m: usize| {
        let (x, packed) = (x.view().slice(0, 0..m).unwrap(), i8::pack(w.view(), tier).unwrap());
        let plain = bits::<f32>(&product(layer.tier(tier), x, w.view().t(), &[m, N]));
        assert!(plain == bits::<f32>(&product(layer, x, packed.t(), &[m, N])), "packed, m = {m} on {tier}");
        plain
    };
    for tier in cpu::tiers() {
        let all = rows(tier, M);
        for m in [1, 2, 5] {
            assert!(rows(tier, m) == all[..m * N], "m = {m} on {tier}");
        }
        assert_stored(tier, [("scaled bytes".to_owned(), all)]);
    }
}
