//! One small product of each type on each path, into uninitialised outputs and new scratch.
//!
//! It needs nothing else of the harness, so that `tests/limits.rs` can run it unoptimised, under valgrind and in Miri.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use tiermul::{
    Activation, Blocks, Complex, Element, Error, Format, Matmul, Operand, Packable, Packed, PackedView, Per, Product,
};
use tiermul::{FloatBytes, Fp8, Fp8Weights, GroupedWeights, Grouping, ScaleOf};
use tiermul::{Requantize, Tier, View, ViewMut, Workspace, ZeroPoint, bf16, f16};

/// Every axis has a remainder on every tier.
const SIZES: [[usize; 3]; 6] = [[3, 3, 3], [9, 17, 5], [2, 3, 61], [1, 35, 67], [3, 35, 67], [50, 19, 67]];

pub fn run(tier: Tier) -> Result<(), Error> {
    let (mut runs, plain) = (Runs::default(), Matmul::new().tier(tier));
    let (float, half, brain) = (|k| k as f32, |k| f16::from_f32_const(k as f32), |k| bf16::from_f32_const(k as f32));
    let shifted = plain.zero_points(ZeroPoint::Scalar(2), ZeroPoint::Scalar(-2));
    runs.elements(plain, 1_f32, 1_f32, &float)?;
    runs.elements(plain, 1_f64, 1_f64, &|k| k as f64)?;
    runs.elements(plain, Complex::new(1_f32, 2.0), Complex::new(3_f32, 1.0), &|k| Complex::new(1.0, 7.0) * k as f32)?;
    runs.elements(plain.complex_alpha(Complex::I), Complex::<f64>::I, Complex::<f64>::ONE, &|k| {
        Complex::from(-(k as f64))
    })?;
    runs.elements(plain.activation(Activation::Gelu), 2_f32, f16::ONE, &|k| half(2 * k))?;
    runs.elements(plain, f16::ONE, bf16::ONE, &brain)?;
    runs.elements(plain, 1_f32, 1_u8, &float)?;
    runs.elements(plain.zero_points(ZeroPoint::Scalar(0), ZeroPoint::Scalar(-2)), 1_f32, -1_i8, &float)?;
    runs.elements(plain, 1_u8, 1_u8, &|k| k as i32)?;
    runs.elements(shifted, 3_u8, -1_i8, &|k| k as i32)?;
    runs.elements(plain.bias(Per::Tensor(1)), 1_i8, 1_u8, &|k| k as i32 + 1)?;
    runs.elements(plain.requantize(Requantize::onnx(Per::Tensor(1.0), Per::Tensor(0))), 1_i8, 1_i8, &|k| k as i8)?;
    Format::all().try_for_each(|format| runs.blocks(plain, format, has_matrices(tier)))?;
    runs.repacked(plain, tier)?;
    // Only some tiers have it.
    runs.paths.remove("matrix");
    assert_eq!(
        Vec::from_iter(runs.paths),
        ["blocked", "direct", "dots", "packed", "quantized", "streaming", "tiny"],
        "on {tier}"
    );
    matrices(plain, tier)?;
    indexed(plain)
}

#[derive(Default)]
struct Runs {
    paths: BTreeSet<&'static str>,
}

impl Runs {
    fn elements<A: Element, B: Element, C>(
        &mut self,
        matmul: Matmul,
        a: A,
        b: B,
        sum: &dyn Fn(usize) -> C,
    ) -> Result<(), Error>
    where
        C: Element + PartialEq,
        for<'a> View<'a, A>: Product<View<'a, B>, C> + Product<PackedView<'a, B>, C>,
        for<'a> View<'a, B>: Packable<Weights = B>,
    {
        for [m, n, k] in SIZES {
            let (a, b, sum) = (vec![a; m * k], vec![b; n * k], sum(k));
            let ([by_rows, by_columns, reversed], [nk, kn, nk_reversed]) = (layouts(&a, [m, k]), layouts(&b, [n, k]));
            let (small_caches, mut tier) = (matmul.cache_sizes(1024, 8192), None);
            for (matmul, a, b, by_columns) in [
                (&matmul, &by_rows, &nk, false),
                (&matmul, &by_rows, &kn, false),
                (&small_caches, &by_columns, &kn, false),
                (&small_caches, &reversed, &nk_reversed, true),
            ] {
                tier = Some(self.check(*matmul, *a, b.t(), [m, n], by_columns, sum)?);
            }
            self.check(matmul, by_rows, Packed::for_tier(nk, tier.unwrap())?.t(), [m, n], false, sum)?;
        }
        Ok(())
    }

    /// With the weights in both majors, and packed.
    fn many_rows<A: Element, B: Element, C>(
        &mut self,
        matmul: Matmul,
        [m, n, k]: [usize; 3],
        (a, b): (A, B),
        sum: C,
    ) -> Result<(), Error>
    where
        C: Element + PartialEq,
        for<'a> View<'a, A>: Product<View<'a, B>, C> + Product<PackedView<'a, B>, C>,
        for<'a> View<'a, B>: Packable<Weights = B>,
    {
        let (a, b) = (vec![a; m * k], vec![b; n * k]);
        let ([a, ..], [nk, kn, _]) = (layouts(&a, [m, k]), layouts(&b, [n, k]));
        let tier = self.check(matmul, a, nk.t(), [m, n], false, sum)?;
        self.check(matmul.cache_sizes(1024, 8192), a, kn.t(), [m, n], true, sum)?;
        self.check(matmul, a, Packed::for_tier(nk, tier)?.t(), [m, n], false, sum).map(drop)
    }

    /// Grouped integers in another order of k, and 8-bit floats, at a depth that is not whole blocks.
    fn repacked(&mut self, matmul: Matmul, tier: Tier) -> Result<(), Error> {
        let (n, k, one) = (19, 131, 1_f32.to_le_bytes());
        let (scales, groups) =
            (one.repeat(5 * n), Vec::from_iter((0..k as u32).rev().flat_map(|step| (step / 32).to_le_bytes())));
        let (grouping, nines, ones) = (Grouping { bits: 4, group_len: 32 }, vec![0x99; n * 68], vec![0x38; n * k]);
        let grouped = GroupedWeights::compressed_tensors(
            grouping,
            [n, k],
            &nines,
            FloatBytes::F32(&scales),
            None,
            Some(&groups),
        )?;
        let fp8 = Fp8Weights::new(Fp8::E4M3, [n, k], &ones, FloatBytes::F32(&one), ScaleOf::Tensor)?;
        let (grouped, fp8) = (Packed::for_tier(grouped, tier)?, Packed::for_tier(fp8, tier)?);
        for m in [1, 3, 25] {
            let x = vec![127_f32; m * k];
            let (x, sum) = (View::new(&x, &[m, k])?, 127.0 * k as f32);
            self.check(matmul.f32_activations(m == 25), x, grouped.t(), [m, n], false, sum)?;
            self.check(matmul, x, fp8.t(), [m, n], false, sum)?;
        }
        Ok(())
    }

    /// Zero bytes are weights of 0 in every format.
    fn blocks(&mut self, matmul: Matmul, format: Format, has_matrices: bool) -> Result<(), Error> {
        let (n, k) = (19, format.block_len());
        let bytes = vec![0; n * format.block_bytes()];
        let w = Blocks::new(format, &bytes, &[n, k])?;
        for (m, f32_activations) in [(1, false), (if has_matrices { 19 } else { 5 }, false), (2, true)] {
            let (x, matmul) = (vec![1_f32; m * k], matmul.f32_activations(f32_activations));
            let x = View::new(&x, &[m, k])?;
            let tier = self.check(matmul, x, w.t(), [m, n], false, 0_f32)?;
            self.check(matmul, x, Packed::for_tier(w, tier)?.t(), [m, n], true, 0_f32)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn check<A, B, C>(
        &mut self,
        matmul: Matmul,
        a: A,
        b: B,
        [m, n]: [usize; 2],
        by_columns: bool,
        sum: C,
    ) -> Result<Tier, Error>
    where
        A: Product<B, C>,
        B: Operand,
        C: Element + PartialEq,
    {
        let mut output = Box::new_uninit_slice(m * n);
        let c = if by_columns {
            ViewMut::uninit(&mut output, &[n, m])?.t()
        } else {
            ViewMut::uninit(&mut output, &[m, n])?
        };
        let plan = matmul.plan(a, b, &c)?;
        plan.run_in(&mut Workspace::new(), a, b, c)?;
        self.paths.insert(plan.path());
        assert_all(&output, sum, plan.path());
        Ok(plan.tier())
    }
}

/// By rows, by columns, and with each row reversed. Apart, since unoptimised every view keeps its place in a frame.
fn layouts<T: Element>(elements: &[T], [rows, columns]: [usize; 2]) -> [View<'_, T>; 3] {
    let by_rows = View::new(elements, &[rows, columns]).unwrap();
    [by_rows, View::new(elements, &[columns, rows]).unwrap().t(), by_rows.step_by(1, -1).unwrap()]
}

fn has_matrices(tier: Tier) -> bool {
    matches!(tier.name(), "amx" | "neon-i8mm")
}

/// A shape for matrix instructions, with a remainder on every axis; or for the rounding that other tiers do instead.
fn matrices(matmul: Matmul, tier: Tier) -> Result<(), Error> {
    let has_matrices = has_matrices(tier);
    let sizes @ [_, _, k] = if has_matrices { [43, 131, 197] } else { [43, 35, 67] };
    Runs::default().many_rows(matmul.bf16_activations(true), sizes, (1.001_f32, bf16::ONE), k as f32)?;
    if has_matrices {
        let mut runs = Runs::default();
        runs.many_rows(matmul, sizes, (200_u8, 3_u8), 600 * k as i32)?;
        assert_eq!(Vec::from_iter(runs.paths), ["matrix"], "on {tier}");
    }
    Ok(())
}

fn indexed(matmul: Matmul) -> Result<(), Error> {
    let (x, w, mut y) = (vec![1_f32; 3 * 67], vec![1_f32; 2 * 19 * 67], Box::new_uninit_slice(3 * 2 * 19));
    let indices = vec![1, 0, 1, 1, 0, 1];
    let (x, w) = (View::new(&x, &[3, 67])?, View::new(&w, &[2, 19, 67])?);
    matmul.run_indexed(x, w.t(), View::new(&indices, &[3, 2])?, ViewMut::uninit(&mut y, &[3, 2, 19])?)?;
    assert_all(&y, 67_f32, "indexed");
    Ok(())
}

fn assert_all<C: Element + PartialEq>(output: &[MaybeUninit<C>], expected: C, path: &str) {
    for element in output {
        // SAFETY: a product that succeeds has initialised its output.
        assert_eq!(unsafe { element.assume_init() }, expected, "on the path {path}");
    }
}
