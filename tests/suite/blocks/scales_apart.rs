//! Blocks whose scales lie apart from their codes give the bits of the same blocks in one piece.

use fastrand::Rng;
use tiermul::{Blocks, ErrorKind, Format, Matmul, Packed, View, ViewMut};

use crate::harness::cpu;
use crate::harness::sample::bits;
use crate::harness::weights::{Filling, Weights, dequantized};

#[test]
fn products_have_the_same_bits() {
    for (format, tier) in cpu::formats_and_tiers() {
        let (mut rng, k) = (Rng::with_seed(1), 2 * format.block_len());
        let shape = [2, 20, k + format.block_len()];
        let weights = Weights::random(format, &shape, Filling::RANDOM, 0, &mut rng);
        let [codes, scales] = weights.planes();
        let both = [weights.blocks(), Blocks::with_scales_apart(format, &codes, &scales, &shape).unwrap()];
        let [whole, apart] = both.map(|w| w.slice(1, 1..20).unwrap().slice(2, format.block_len()..shape[2]).unwrap());
        assert_eq!(bits(&dequantized(apart)), bits(&dequantized(whole)), "{format}");

        let (x, packed): (Vec<_>, _) =
            ((0..3 * k).map(|_| rng.f32()).collect(), Packed::for_tier(apart, tier).unwrap());
        for (m, exact) in [(1, false), (3, false), (3, true)] {
            let (options, x) =
                (Matmul::new().tier(tier).f32_activations(exact), View::new(&x[..m * k], &[m, k]).unwrap());
            let [mut expected, mut found, mut from_packed] = [(); 3].map(|()| vec![f32::NAN; 2 * m * 19]);
            options.run(x, whole.t(), ViewMut::new(&mut expected, &[2, m, 19]).unwrap()).unwrap();
            options.run(x, apart.t(), ViewMut::new(&mut found, &[2, m, 19]).unwrap()).unwrap();
            options.run(x, packed.t(), ViewMut::new(&mut from_packed, &[2, m, 19]).unwrap()).unwrap();
            assert_eq!([bits(&found), bits(&from_packed)], [bits(&expected), bits(&expected)], "{format} on {tier}");
        }
    }
}

#[test]
fn wrong_lengths_and_another_plan_are_refused() {
    let apart = |codes, scales| Blocks::with_scales_apart(Format::Q8_0, &[0; 40][..codes], &[0; 4][..scales], &[1, 32]);
    for (codes, scales) in [(34, 2), (32, 4), (32, 0)] {
        assert_eq!(apart(codes, scales).unwrap_err().kind(), ErrorKind::Layout);
    }
    let (x, mut y) = (View::new(&[0.0_f32; 32], &[32]).unwrap(), [0.0_f32]);
    let mut y = ViewMut::new(&mut y, &[1]).unwrap();
    let plan = Matmul::new().plan(Blocks::new(Format::Q8_0, &[0; 34], &[1, 32]).unwrap(), x, &y).unwrap();
    let error = plan.run(apart(32, 2).unwrap(), x, y.reborrow()).unwrap_err();
    assert_eq!(error.to_string(), "a is borrowed, with its scales apart, but the plan is for borrowed");
}
