//! The choices that the docs promise, which no result shows.

use tiermul::{Error, Matmul, Operand, Packed, PackedView, Product, Tier, View, ViewMut, bf16, f16};

use crate::harness::calls::Pack;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::problem::Sizes;
use crate::harness::sample::Sample;
use crate::harness::tensor::Tensor;

const SIDE: usize = 96;

fn zeros(shape: &[usize]) -> Tensor<f32> {
    Tensor::filled(shape, Layout::ROW_MAJOR, 0.0)
}

/// The path and the scratch for activations of these leading axes, against square weights.
fn route<B: Operand>(matmul: Matmul, rows: &[usize], weights: B) -> Result<(&'static str, usize), Error>
where
    for<'a> View<'a, f32>: Product<B, f32>,
{
    let shape = [rows, &[SIDE]].concat();
    let plan = matmul.plan(zeros(&shape).view(), weights, &zeros(&shape).view_mut())?;
    Ok((plan.path(), plan.scratch_bytes()))
}

#[test]
fn batch_entries_that_share_weights_run_as_one_product() -> Result<(), Error> {
    let w = zeros(&[SIDE, SIDE]);
    for matmul in cpu::tiers().into_iter().map(|tier| Matmul::new().tier(tier)) {
        let whole = route(matmul, &[240], w.view().t())?;
        assert_ne!(route(matmul, &[2], w.view().t())?, whole);
        for rows in [&[240, 1][..], &[120, 2], &[12, 10, 1, 2]] {
            assert_eq!(route(matmul, rows, w.view().t())?, whole, "{rows:?}");
        }
    }
    Ok(())
}

#[test]
fn packed_floats_are_read_in_place_but_for_halves_at_many_rows() -> Result<(), Error> {
    let (floats, halves) = (zeros(&[SIDE, SIDE]), Tensor::filled(&[SIDE, SIDE], Layout::ROW_MAJOR, f16::ZERO));
    for tier in cpu::tiers() {
        let (floats, halves) = (Packed::for_tier(floats.view(), tier)?, Packed::for_tier(halves.view(), tier)?);
        for (rows, path_of_halves) in [(1, "packed"), (64, "blocked")] {
            assert_eq!(route(Matmul::new(), &[rows], floats.t())?.0, "packed", "on {tier}");
            assert_eq!(route(Matmul::new(), &[rows], halves.t())?.0, path_of_halves, "on {tier}");
        }
    }
    Ok(())
}

/// The shapes are the middles of `matrix_sizes`, so the properties reach these instructions too.
#[test]
fn many_rows_take_matrix_instructions_and_few_do_not() -> Result<(), Error> {
    fn paths<X: Sample + Default, W: Pack + Default, Y: Sample + Default>(
        matmul: Matmul,
        tier: Tier,
        [m, n, k]: Sizes,
    ) -> Result<[bool; 2], Error>
    where
        for<'a> View<'a, X>: Product<View<'a, W>, Y> + Product<PackedView<'a, W>, Y>,
    {
        let (x, w, mut y) = (vec![X::default(); m * k], vec![W::default(); n * k], vec![Y::default(); m * n]);
        let (x, w, y) = (View::new(&x, &[m, k])?, View::new(&w, &[n, k])?, ViewMut::new(&mut y, &[m, n])?);
        let plain = matmul.tier(tier).plan(x, w.t(), &y)?.path();
        Ok([plain, matmul.plan(x, W::pack(w, tier)?.t(), &y)?.path()].map(|path| path == "matrix"))
    }
    let (exact, rounding) = (Matmul::new(), Matmul::new().bf16_activations(true));
    for tier in cpu::tiers() {
        let (bytes, halves) = (matches!(tier.name(), "amx" | "neon-i8mm"), cpu::multiplies_bf16(tier));
        for (sizes, are_many) in [([37, 98, 160], true), ([1, 512, 512], false), ([2, 512, 512], false)] {
            assert_eq!(paths::<i8, u8, i32>(exact, tier, sizes)?, [are_many && bytes; 2], "{sizes:?} on {tier}");
            assert_eq!(paths::<f32, bf16, f32>(rounding, tier, sizes)?, [are_many && halves; 2], "{sizes:?} on {tier}");
            assert_eq!(paths::<bf16, bf16, f32>(exact, tier, sizes)?, [false; 2], "{sizes:?} on {tier}");
        }
        assert_eq!(paths::<i8, u8, i32>(exact, tier, [14, 130, 390])?[1], bytes, "on {tier}");
    }
    Ok(())
}

#[test]
fn an_empty_output_takes_no_scratch() -> Result<(), Error> {
    assert_eq!(route(Matmul::default(), &[0], zeros(&[SIDE, SIDE]).view())?, ("empty", 0));
    Ok(())
}

#[test]
fn smaller_caches_take_less_scratch() -> Result<(), Error> {
    let w = zeros(&[SIDE, SIDE]);
    let scratch = |l1, l2| route(Matmul::new().cache_sizes(l1, l2), &[240], w.view().t()).map(|(_, bytes)| bytes);
    assert!(scratch(1 << 8, 1 << 10)? < scratch(1 << 15, 1 << 20)?);
    Ok(())
}
