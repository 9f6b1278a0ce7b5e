//! The one product that every routine comes down to.

use tiermul::{Gemm, Triangle};

use crate::arguments::{BadArgument, Operand};
use crate::number::Number;
use crate::settings;

/// `C = alpha·A·B + beta·C`.
pub struct Product<T> {
    /// `[m, k, n]`.
    pub sizes: [usize; 3],
    pub alpha: T,
    pub a: Operand<T>,
    pub b: Operand<T>,
    pub beta: T,
    pub c: Operand<T>,
    pub triangle: Option<Triangle>,
}

impl<T: Number> Product<T> {
    #[inline(always)]
    fn reads_inputs(&self) -> bool {
        self.sizes[1] > 0 && self.alpha != T::ZERO
    }

    /// `None` where the reference returns at once. Operands that won't be reached may be of any size.
    #[inline(always)]
    pub fn checked(self) -> Result<Option<Self>, BadArgument> {
        let [m, k, n] = self.sizes;
        if m == 0 || n == 0 || (!self.reads_inputs() && self.beta == T::ONE) {
            return Ok(None);
        }
        if self.reads_inputs() {
            self.a.addressable([m, k])?;
            self.b.addressable([k, n])?;
        }
        self.c.addressable([m, n])?;
        Ok(Some(self))
    }

    /// # Safety
    /// As for [`Gemm::run`], except that inputs which the result doesn't depend on may be anything.
    #[inline(always)]
    pub unsafe fn run(mut self) {
        if !self.reads_inputs() {
            // C programs pass null for these.
            let empty = Operand { origin: std::ptr::dangling(), strides: [1, 1], ..self.a };
            (self.sizes[1], self.alpha, self.a, self.b) = (0, T::ZERO, empty, empty);
        }
        let Self { sizes, alpha, a, b, beta, c, triangle } = self;
        let output = (c.origin.cast_mut(), c.strides);
        let gemm = Gemm::new(sizes, alpha, (a.origin, a.strides), (b.origin, b.strides), beta, output)
            .conjugate(T::IS_COMPLEX && a.conjugated, T::IS_COMPLEX && b.conjugated)
            .threads(settings::threads());
        // SAFETY: the contracts agree, and inputs that may be anything have been replaced by empty ones.
        unsafe { triangle.map_or(gemm, |triangle| gemm.triangle(triangle)).run() }
    }

    /// # Safety
    /// As for [`run`](Self::run), unless the check fails or finds nothing to do.
    #[inline(always)]
    pub unsafe fn check_and_run(self) -> Result<(), BadArgument> {
        if let Some(product) = self.checked()? {
            // SAFETY: the contracts agree.
            unsafe { product.run() };
        }
        Ok(())
    }
}
