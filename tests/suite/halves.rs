//! f16 and bf16, with answers that don't come from the oracle.

use tiermul::{Matmul, Product, View, bf16, f16};

use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::sample::{Float, bits};
use crate::harness::tensor::Tensor;
use crate::known_faults::{ROWS, assert_uniform};

/// The properties take only some pairings, so this one ties the rest to the right kernels.
#[test]
fn any_pairing_goes_into_any_output() {
    macro_rules! each {
        ($a:tt $b:tt $c:tt) => {
            assert_uniform($a::nearest(1.5), $b::nearest(-2.0), [9, 11], $c::nearest(-33.0))
        };
        ($($chosen:tt)*) => {{
            each!($($chosen)* f32);
            each!($($chosen)* f16);
            each!($($chosen)* bf16);
        }};
    }
    each!();
}

/// A sum kept in the narrow type stops growing at 256 or 2048.
#[test]
fn sums_are_kept_in_f32() {
    assert_uniform(bf16::ONE, bf16::ONE, [17, 1024], bf16::nearest(1024.0));
    assert_uniform(f16::ONE, f16::ONE, [17, 2500], f16::nearest(2500.0));
}

#[test]
fn an_output_is_rounded_once_after_the_last_depth_block() {
    let ([n, k], sixteen) = ([17, 600], f16::nearest(16.0));
    for (m, layout) in ROWS.into_iter().flat_map(|m| Layout::MAJORS.map(|layout| (m, layout))) {
        // The sum reaches 76 800, which is beyond f16, and falls back to 0.
        let a = Tensor::from_fn(&[m, k], Layout::ROW_MAJOR, |at| if at[1] < k / 2 { sixteen } else { -sixteen });
        let b = Tensor::filled(&[k, n], layout, sixteen);
        for tier in cpu::tiers() {
            let mut c = Tensor::filled(&[m, n], Layout::ROW_MAJOR, f16::NAN);
            Matmul::new().tier(tier).cache_sizes(512, 4096).run(a.view(), b.view(), c.view_mut()).unwrap();
            assert_eq!(c.buffer, vec![f16::ZERO; m * n], "on {tier} at m = {m}");
        }
    }
}

#[test]
fn outputs_round_to_nearest_even() {
    for (sum, rounded) in [(2049.0, 2048.0), (2051.0, 2052.0), (65_519.0, 65_504.0), (65_520.0, f32::INFINITY)] {
        assert_uniform(sum, 1f32, [9, 1], f16::nearest(rounded));
    }
    for (sum, rounded) in [(257.0, 256.0), (259.0, 260.0), (257.01, 258.0), (f32::MAX, f32::INFINITY)] {
        assert_uniform(sum, 1f32, [9, 1], bf16::nearest(rounded));
    }
}

fn widens_every_value<T: Float>(from_bits: fn(u16) -> T, widen: fn(T) -> f32)
where
    for<'a> View<'a, f32>: Product<View<'a, T>, f32>,
{
    let values: Vec<_> = (0..=u16::MAX).map(from_bits).collect();
    // A sum may lose the sign of a zero.
    let unsigned_zeros = |floats: Vec<f32>| bits(&floats.iter().map(|float| float + 0.0).collect::<Vec<_>>());
    let expected = unsigned_zeros(values.iter().map(|&value| widen(value)).collect());
    for tier in cpu::tiers() {
        let (one, all) = (View::new(&[1f32], &[1]).unwrap(), View::new(&values, &[1, values.len()]).unwrap());
        let mut c = Tensor::filled(&[values.len()], Layout::ROW_MAJOR, 7f32);
        Matmul::new().tier(tier).run(one, all, c.view_mut()).unwrap();
        let wrong = unsigned_zeros(c.buffer).iter().zip(&expected).position(|(found, right)| found != right);
        assert_eq!(wrong, None, "on {tier}");
    }
}

#[test]
fn every_value_is_widened_exactly() {
    widens_every_value(f16::from_bits, f16::to_f32_const);
    widens_every_value(bf16::from_bits, bf16::to_f32_const);
}

#[test]
fn every_f16_output_is_read_and_rounded_as_half_does() {
    let halves: Vec<_> = (0..=u16::MAX).map(f16::from_bits).filter(|half| half.to_bits() != 0x8000).collect();
    // Each value, and the floats at and around the tie above it.
    let around = |half: &f16| {
        let [low, high] = [*half, f16::from_bits(half.to_bits().wrapping_add(1))].map(f16::to_f32_const);
        let tie = (low + high) / 2.0;
        [low, tie.next_down(), tie, tie.next_up()]
    };
    let floats: Vec<_> = halves.iter().flat_map(around).chain([65_520.0, 1e30, f32::MIN, 1e-40]).collect();
    let run = |matmul: Matmul, floats: &[f32], mut c: Vec<f16>| {
        let (one, row) = (View::new(&[1f32], &[1]).unwrap(), View::new(floats, &[1, floats.len()]).unwrap());
        matmul.run(one, row, tiermul::ViewMut::new(&mut c, &[floats.len()]).unwrap()).unwrap();
        bits(&c)
    };
    let rounded: Vec<_> = floats.iter().map(|&float| f16::from_f32_const(float)).collect();
    assert!(run(Matmul::new(), &floats, vec![f16::ONE; floats.len()]) == bits(&rounded));
    assert!(run(Matmul::new().beta(1.0), &vec![0.0; halves.len()], halves.clone()) == bits(&halves));
}
