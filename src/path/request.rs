//! A checked product, for which a path is to be chosen.

use crate::kernel::Scaling;
use crate::layer::{Epilogue, Integers};
use crate::operand::{Geometry, Kind, Triangle};
use crate::simd::LaneGroup;
use crate::tables::{BlockKernels, BlockMatrix, Family, Fp8Kernels};
use crate::threads::Threads;
use crate::tier::{Caches, Tier};

/// How the weights are stored. Unless that is plainly, they go on the right.
#[derive(Clone, Copy)]
pub enum Form {
    Plain,
    Panels(LaneGroup),
    Blocks { kernels: &'static BlockKernels, matrix: Option<&'static BlockMatrix>, quantizes: bool },
    Fp8(&'static Fp8Kernels),
}

impl Form {
    #[inline]
    pub fn blocks(&self) -> &'static BlockKernels {
        let Self::Blocks { kernels, .. } = self else { unreachable!("this path is only for blocks") };
        kernels
    }

    #[inline]
    pub fn fp8(&self) -> &'static Fp8Kernels {
        let Self::Fp8(kernels) = self else { unreachable!("this path is only for 8-bit floats") };
        kernels
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub family: &'static Family,
    pub tier: Tier,
    /// Of each of the batch's `entries`, for `a · b`.
    pub geometry: Geometry,
    pub entries: usize,
    pub scaling: Scaling,
    pub epilogue: Epilogue<'a>,
    pub triangle: Option<Triangle>,
    pub form: Form,
    /// Whether `a` is the weights: the operand that has a form, or that `bf16_activations` leaves alone.
    pub weights_first: bool,
    pub bf16_activations: bool,
    /// Whether the rows lie anywhere, and so stay on the left and go through scratch.
    pub indexed: bool,
    pub caches: Caches,
    pub threads: Threads<'a>,
}

impl Request<'_> {
    /// Whether `b` goes on the left, unless it [may swap](Self::may_swap).
    #[inline(always)]
    pub fn starts_swapped(&self) -> bool {
        self.weights_first && (self.bf16_activations || !matches!(self.form, Form::Plain))
    }

    /// Whether either operand may go on the left.
    #[inline(always)]
    pub fn may_swap(&self) -> bool {
        matches!(self.form, Form::Plain) && !self.indexed && !self.bf16_activations
    }

    /// Whether the epilogue applies alpha and beta: the kernels can only add beta's term to sums that are final.
    #[inline(always)]
    pub fn scales_late(&self) -> bool {
        let Epilogue { sum, output, integers, scales, .. } = &self.epilogue;
        let converts = scales.is_some() || *sum == Kind::I32 && *output != Kind::I32;
        // The instructions for bf16 would flush a subnormal in the output, and their tiles take no factors.
        let is_scaled = self.scaling.alpha != 1.0 || self.scaling.beta != 0.0;
        converts
            || (self.bf16_activations && is_scaled)
            || *integers != Integers::Narrow
            || matches!(self.form, Form::Blocks { quantizes: true, .. } | Form::Fp8(_))
    }
}
