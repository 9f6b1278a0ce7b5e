//! A problem's matrices as tiermul's operands.

use anyhow::{Context, Result};
use bytemuck::Pod;
use harness::Problem;
use tiermul::{
    Blocks, Element, Error, FloatBytes, Format, Fp8, Fp8Weights, GroupedWeights, Grouping, Packed, ScaleOf, View,
    ViewMut,
};

/// `Packed::new`, which is generic over a trait that can't be named here.
pub type Pack<'a, W> = fn(View<'a, W>) -> Result<Packed<W>, Error>;

/// Calls `$views::<X, W, Y>(problem, pack, ..)` or `$blocks(problem, format, ..)`, as the case's types ask.
macro_rules! by_types {
    ($problem:ident, $views:ident, $blocks:ident $(, $more:expr)?) => {{
        use harness::Element::{Bf16, Block, C32, C64, F16, F32, F64, I8, U8};
        use tiermul::{Complex, Format, Packed, bf16, f16};
        match $problem.case.types {
            (F32, F32) => $views::<f32, f32, f32>($problem, Packed::new $(, $more)?),
            (F64, F64) => $views::<f64, f64, f64>($problem, Packed::new $(, $more)?),
            (C32, C32) => $views::<Complex<f32>, Complex<f32>, Complex<f32>>($problem, Packed::new $(, $more)?),
            (C64, C64) => $views::<Complex<f64>, Complex<f64>, Complex<f64>>($problem, Packed::new $(, $more)?),
            (F32, F16) => $views::<f32, f16, f32>($problem, Packed::new $(, $more)?),
            (F32, Bf16) => $views::<f32, bf16, f32>($problem, Packed::new $(, $more)?),
            (F32, U8) => $views::<f32, u8, f32>($problem, Packed::new $(, $more)?),
            (F32, I8) => $views::<f32, i8, f32>($problem, Packed::new $(, $more)?),
            (U8, U8) => $views::<u8, u8, i32>($problem, Packed::new $(, $more)?),
            (U8, I8) => $views::<u8, i8, i32>($problem, Packed::new $(, $more)?),
            (I8, U8) => $views::<i8, u8, i32>($problem, Packed::new $(, $more)?),
            (I8, I8) => $views::<i8, i8, i32>($problem, Packed::new $(, $more)?),
            (F32, Block(format)) => $blocks($problem, Format::from_ggml_type(format.ggml_type)? $(, $more)?),
            _ => anyhow::bail!("tiermul has no such product"),
        }
    }};
}
pub(crate) use by_types;

/// X[m, k] of a single product.
pub fn x_view<X: Element + Pod>(problem: &Problem) -> Result<View<'_, X>, Error> {
    let [m, _, k] = problem.case.shape;
    View::strided(problem.x.as_slice(), 0, &[m, k], &problem.case.signed_strides()[0])
}

/// Wᵀ[k, n] of a single product.
pub fn w_view<W: Element + Pod>(problem: &Problem) -> Result<View<'_, W>, Error> {
    let [_, n, k] = problem.case.shape;
    View::strided(problem.w.as_slice(), 0, &[k, n], &problem.case.signed_strides()[1])
}

/// Y[m, n] of a single product.
pub fn y_view<'y, Y: Element>(problem: &Problem, y: &'y mut [Y]) -> Result<ViewMut<'y, Y>, Error> {
    let [m, n, _] = problem.case.shape;
    ViewMut::strided(y, 0, &[m, n], &problem.case.signed_strides()[2])
}

/// W[n, k] of a single product.
pub fn w_blocks(problem: &Problem, format: Format) -> Result<Blocks<'_>, Error> {
    Blocks::new(format, problem.w.as_slice(), &problem.case.weight_shape())
}

pub fn packed_view<'a, W: Element + Pod>(problem: &'a Problem, pack: Pack<'a, W>) -> Result<&'a Packed<W>> {
    packed_once(problem, || pack(w_view(problem)?.t()))
}

pub fn packed_blocks(problem: &Problem, format: Format) -> Result<&Packed<Format>> {
    packed_once(problem, || Packed::new(w_blocks(problem, format)?))
}

pub fn packed_grouped(problem: &Problem, grouping: harness::Grouping) -> Result<&Packed<Grouping>> {
    let grouping = Grouping { bits: grouping.bits as _, group_len: grouping.group_len };
    let Problem { case, w, scales, zero_points, .. } = problem;
    let (scales, zero_points) = (FloatBytes::F32(scales.as_slice()), Some(zero_points.as_slice()));
    packed_once(problem, || {
        Packed::new(GroupedWeights::onnx(grouping, case.weight_shape(), w.as_slice(), scales, zero_points)?)
    })
}

pub fn packed_fp8(problem: &Problem, kind: harness::Fp8) -> Result<&Packed<Fp8>> {
    let kind = match kind {
        harness::Fp8::E4M3 => Fp8::E4M3,
        harness::Fp8::E5M2 => Fp8::E5M2,
    };
    let Problem { case, w, scales, .. } = problem;
    let scales = FloatBytes::F32(scales.as_slice());
    packed_once(problem, || {
        Packed::new(Fp8Weights::new(kind, case.weight_shape(), w.as_slice(), scales, ScaleOf::Tile)?)
    })
}

fn packed_once<W: 'static>(problem: &Problem, pack: impl FnOnce() -> Result<Packed<W>, Error>) -> Result<&Packed<W>> {
    let kept = match problem.packed.get() {
        Some(kept) => kept,
        None => {
            let packed = pack()?;
            problem.packed.get_or_init(|| Box::new(packed))
        }
    };
    kept.downcast_ref().context("the problem holds packed weights of another type")
}
