//! The calls that multiply, and their options.

#[cfg(feature = "complex")]
use num_complex::Complex;

use super::product::Product;
use super::verbose;
use crate::error::{Cause, Error};
use crate::layer::{Activation, BiasElement, Layer, Per, Requantize, Scale, ZeroPoint};
use crate::operand::{Element, Layout, Operand, Origins, Triangle, View, ViewMut};
use crate::path::direct::tiny::Tiny;
use crate::plan::indexed::Indexed;
use crate::plan::operands::Operands;
use crate::plan::options::Options;
use crate::plan::with_plan;
use crate::run::indexed::run_indexed;
use crate::run::run;
use crate::support::cold_path;
use crate::threads::{Executor, Threads, Workspace};
use crate::tier::{Caches, Tier};

/// The options of a product `C = alpha·A·B + beta·C`.
///
/// ```
/// # use tiermul::{Matmul, View, ViewMut};
/// let (a, b, mut c) = ([1.0_f32, 2.0], [3.0_f32, 4.0], [100.0_f32]);
/// let (a, b) = (View::new(&a, &[1, 2])?, View::new(&b, &[2, 1])?);
/// Matmul::new().alpha(2.0).beta(1.0).run(a, b, ViewMut::new(&mut c, &[1, 1])?)?;
/// assert_eq!(c, [122.0]);
/// # Ok::<(), tiermul::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Matmul<'a>(pub(crate) Options<'a>);

impl Default for Matmul<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Matmul<'a> {
    /// A plain product on the [selected](Tier::selected) tier.
    #[inline]
    pub const fn new() -> Self {
        Self(Options {
            tier: None,
            alpha: 1.0,
            beta: 0.0,
            imaginary: [0.0; 2],
            triangle: None,
            caches: None,
            f32_activations: false,
            bf16_activations: false,
            grouped_heads: false,
            threads: Threads::ALONE,
            layer: Layer::PLAIN,
        })
    }

    /// Runs on this tier, whatever `TIERMUL_TIER` says.
    #[inline]
    pub const fn tier(self, tier: Tier) -> Self {
        Self(Options { tier: Some(tier), ..self.0 })
    }

    /// Scales the product. It is rounded to the sum type, though with [`scales`](Self::scales) it may exceed that type's
    /// range. At 0, A and B are not read. Integer outputs take only 1.
    #[inline]
    pub const fn alpha(self, alpha: f64) -> Self {
        Self(Options { alpha, imaginary: [0.0, self.0.imaginary[1]], ..self.0 })
    }

    /// Scales what C held. It is rounded to the sum type; at 0, C is not read. An `i32` or `i64` output takes
    /// only 0 and 1, and a requantized one only 0.
    #[inline]
    pub const fn beta(self, beta: f64) -> Self {
        Self(Options { beta, imaginary: [self.0.imaginary[0], 0.0], ..self.0 })
    }

    /// As [`alpha`](Self::alpha), for a complex output.
    #[cfg(feature = "complex")]
    #[inline]
    pub const fn complex_alpha(self, alpha: Complex<f64>) -> Self {
        Self(Options { alpha: alpha.re, imaginary: [alpha.im, self.0.imaginary[1]], ..self.0 })
    }

    /// As [`beta`](Self::beta), for a complex output.
    #[cfg(feature = "complex")]
    #[inline]
    pub const fn complex_beta(self, beta: Complex<f64>) -> Self {
        Self(Options { beta: beta.re, imaginary: [self.0.imaginary[0], beta.im], ..self.0 })
    }

    /// Computes one triangle of each matrix of the output, in about half the time, and neither reads nor writes the rest.
    ///
    /// With `a.t()` for `b` that is BLAS's syrk, with `a.t().conj()` herk, and otherwise gemmt.
    ///
    /// ```
    /// # use tiermul::{Matmul, Triangle, View, ViewMut};
    /// let (a, mut c) = (View::new(&[1.0_f32, 2.0], &[2, 1])?, [-1.0_f32; 4]);
    /// Matmul::new().triangle(Triangle::Lower).run(a, a.t(), ViewMut::new(&mut c, &[2, 2])?)?;
    /// assert_eq!(c, [1.0, -1.0, 2.0, 4.0]);
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    #[inline]
    pub const fn triangle(self, triangle: Triangle) -> Self {
        Self(Options { triangle: Some(triangle), ..self.0 })
    }

    /// Uses up to `count` threads, this one included: the library's own, or an [`executor`](Self::executor)'s.
    ///
    /// No bit of the result depends on it. Small products stay on this thread. The library's pool needs `std`,
    /// has at most one thread for each core, and is passed over while another call is using it. 0 is an error.
    #[inline]
    pub const fn threads(mut self, count: usize) -> Self {
        self.0.threads.count = count;
        self
    }

    /// Takes the [`threads`](Self::threads) from `executor`, not from the library's pool.
    #[inline]
    pub const fn executor(mut self, executor: &'a dyn Executor) -> Self {
        self.0.threads.executor = Some(executor);
        self
    }

    /// Subtracts zero points from `u8` and `i8` operands, exactly. Give `Scalar(0)` for one that has none.
    pub fn zero_points(mut self, a: ZeroPoint<'a>, b: ZeroPoint<'a>) -> Self {
        self.0.layer.by_entry[0] = [a.is_by_entry(), b.is_by_entry()];
        self.0.layer.zero_points = Some([a.per(Per::Row), b.per(Per::Column)]);
        self
    }

    /// Multiplies each sum by its operands' scales. It needs a real float output or
    /// [ONNX's requantization](Requantize::onnx). With the reciprocals of the lengths it gives cosine similarity.
    pub fn scales(mut self, a: Scale<'a>, b: Scale<'a>) -> Self {
        self.0.layer.by_entry[1] = [a.is_by_entry(), b.is_by_entry()];
        self.0.layer.scales = Some([a.per(Per::Row), b.per(Per::Column)]);
        self
    }

    /// Adds a bias, after alpha and beta. Up to three add up, such as one for the rows and one for the columns.
    ///
    /// ```
    /// # use tiermul::{Activation, Matmul, Per, View, ViewMut};
    /// let (x, w, mut y) = ([1.0_f32], [2.0_f32, 3.0], [0.0_f32; 2]);
    /// let layer = Matmul::new().bias(Per::Column(&[-5.0_f32, 1.0])).activation(Activation::Relu);
    /// layer.run(View::new(&x, &[1, 1])?, View::new(&w, &[1, 2])?, ViewMut::new(&mut y, &[1, 2])?)?;
    /// assert_eq!(y, [0.0, 4.0]);
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    pub fn bias<T: BiasElement>(mut self, bias: Per<'a, T>) -> Self {
        match self.0.layer.biases.iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(T::bias(bias)),
            None => self.0.layer.too_many_biases = true,
        }
        self
    }

    /// Applies a function to each element, after the bias and before the conversion to the output's type.
    #[inline]
    pub const fn activation(mut self, activation: Activation) -> Self {
        self.0.layer.activation = Some(activation);
        self
    }

    /// Says how integer sums become a `u8` or `i8` output, which needs this.
    #[inline]
    pub const fn requantize(mut self, requantize: Requantize<'a>) -> Self {
        self.0.layer.requantize = Some(requantize);
        self
    }

    /// Multiplies `Blocks` and grouped integers by the activations as they are, in `f32`.
    ///
    /// By default only outliers stay in `f32`, and the rest of each group of 32 to 256 activations is rounded to ±127,
    /// which is several times faster. Other products refuse this option.
    #[inline]
    pub const fn f32_activations(self, keep: bool) -> Self {
        Self(Options { f32_activations: keep, ..self.0 })
    }

    /// Rounds `f32` activations to `bf16` before they meet `bf16` weights, as ggml does, and allows the CPU's `bf16`
    /// instructions, which are several times faster on many rows but take subnormals as 0.
    ///
    /// By default nothing is rounded, and subnormals count. The activations may also be `bf16` already. Other products
    /// refuse this option. On a CPU with AMX it asks Linux for the tile registers, as a product of integers does.
    #[inline]
    pub const fn bf16_activations(self, round: bool) -> Self {
        Self(Options { bf16_activations: round, ..self.0 })
    }

    /// Lets a batch axis's size in one operand divide its size in the other, as in grouped-query attention.
    ///
    /// With 4 key heads under 32 query heads, head `h` uses key head `h / 8`. Without this, that is an error.
    #[inline]
    pub const fn grouped_heads(self, allow: bool) -> Self {
        Self(Options { grouped_heads: allow, ..self.0 })
    }

    /// Sizes blocks for these bytes of first-level data cache and second-level cache, not the probed ones.
    ///
    /// Any sizes give right results, though a float's rounding may differ. Smaller ones use less scratch.
    pub fn cache_sizes(self, l1: usize, l2: usize) -> Self {
        Self(Options { caches: Some(Caches::new(l1, l2)), ..self.0 })
    }

    /// Writes the product of `a` and `b` to `c`. Shapes follow NumPy's `matmul`.
    ///
    /// # Errors
    /// If the shapes don't fit, the product can't use an option, an integer result doesn't fit, `TIERMUL_TIER` is
    /// wrong, or scratch can't be reserved. `c` is then untouched.
    #[inline(always)]
    pub fn run<A, B, C>(&self, a: A, b: B, c: ViewMut<'_, C>) -> Result<(), Error>
    where
        A: Product<B, C>,
        B: Operand,
        C: Element,
    {
        // SAFETY: the operands borrow what their layouts reach, and `c` does so mutably, so it overlaps neither.
        unsafe {
            if let (Some(a_steps), Some(b_steps), Some(selected)) = (a.steps(), b.steps(), verbose::quiet_tier())
                && let Some((geometry, scaling)) =
                    self.0.plain(&Operands::new(A::FAMILY, &a, &b, &c), [a_steps, b_steps, c.steps])
                && Tiny::run_once(
                    A::FAMILY,
                    self.0.tier.unwrap_or(selected),
                    geometry,
                    scaling,
                    Origins::of(&a, &b, &c),
                )
            {
                return Ok(());
            }
            cold_path();
            self.run_any(&Operands::new(A::FAMILY, &a, &b, &c), Origins::of(&a, &b, &c))
        }
    }

    /// # Safety
    /// `origins` are those of `operands`, as [`run()`] requires.
    unsafe fn run_any(&self, operands: &Operands, origins: Origins) -> Result<(), Error> {
        let stopwatch = verbose::Stopwatch::start();
        with_plan(&self.0, operands, |tier, batch, path| {
            // SAFETY: the path is chosen for these operands.
            unsafe { run(batch, path, origins, None) }?;
            stopwatch.log(operands, tier, || path.summary());
            Ok(())
        })
    }

    /// Multiplies each row of `x` by the matrices that its indices name, as a mixture-of-experts layer does.
    ///
    /// | Operand | Shape | With one expert for each row |
    /// |---|---|---|
    /// | `x` | `[m, k]`, or `[m, used, k]` to give each choice its own | `[m, k]` |
    /// | `w` | `[experts, k, n]` | the same |
    /// | `indices` | `[m, used]` | `[m]` |
    /// | `y` | `[m, used, n]` | `[m, n]` |
    ///
    /// Rows are grouped by expert, so that each expert's weights are read once. No option may have a value per row.
    ///
    /// ```
    /// # use tiermul::{Matmul, View, ViewMut};
    /// let (x, experts) = (View::new(&[1.0_f32], &[1, 1])?, View::new(&[2.0_f32, 3.0], &[2, 1, 1])?);
    /// let mut y = [0.0_f32; 3];
    /// let indices = View::new(&[0, 0, 1], &[1, 3])?;
    /// Matmul::new().run_indexed(x, experts.t(), indices, ViewMut::new(&mut y, &[1, 3, 1])?)?;
    /// assert_eq!(y, [2.0, 2.0, 3.0]);
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an index is out of range, and as for [`run`](Self::run).
    pub fn run_indexed<'x, X, W, Y>(
        &self,
        x: View<'x, X>,
        w: W,
        indices: View<'_, i32>,
        y: ViewMut<'_, Y>,
    ) -> Result<(), Error>
    where
        View<'x, X>: Product<W, Y>,
        W: Operand,
        Y: Element,
    {
        // SAFETY: as in `run`.
        unsafe {
            self.run_any_indexed(&Operands::new(<View<'x, X>>::FAMILY, &x, &w, &y), indices, Origins::of(&x, &w, &y))
        }
    }

    /// # Safety
    /// As for [`run_any`](Self::run_any).
    unsafe fn run_any_indexed(
        &self,
        operands: &Operands,
        indices: View<'_, i32>,
        origins: Origins,
    ) -> Result<(), Error> {
        let (stopwatch, indexed) = (verbose::Stopwatch::start(), Indexed::new(&self.0, operands, indices)?);
        // SAFETY: the plan is made for these operands.
        Workspace::borrowed(|workspace| unsafe { run_indexed(&indexed, origins, workspace) })?;
        stopwatch.log(operands, indexed.request.tier, || ("indexed", self.0.threads.count));
        Ok(())
    }
}

/// `c = a · b`, with the default [options](Matmul).
///
/// # Errors
/// As for [`Matmul::run`].
#[inline(always)]
pub fn matmul<A, B, C>(a: A, b: B, c: ViewMut<'_, C>) -> Result<(), Error>
where
    A: Product<B, C>,
    B: Operand,
    C: Element,
{
    const { &Matmul::new() }.run(a, b, c)
}

/// `y[n] = w[n, k] · x[k]`. For threads and other options, give [`Matmul::run`] views of rank 1.
///
/// ```
/// # use tiermul::View;
/// let mut y = [0_i32; 2];
/// tiermul::matvec(View::new(&[255_u8, 255, 1, 2], &[2, 2])?, &[127_i8, -128], &mut y)?;
/// assert_eq!(y, [-255, -129]);
/// # Ok::<(), tiermul::Error>(())
/// ```
///
/// # Errors
/// Unless `w` has rank 2 and the slices have exactly those lengths, and as for [`Matmul::run`].
#[inline(always)]
pub fn matvec<'x, W, X, Y>(w: W, x: &'x [X], y: &mut [Y]) -> Result<(), Error>
where
    W: Product<View<'x, X>, Y>,
    X: Element,
    Y: Element,
{
    let Layout { shape, .. } = w.stored().layout;
    if shape.rank() != 2 {
        return Err(Cause::OperandRank { of: "w", rank: shape.rank(), allowed: "rank 2" }.into());
    }
    let [n, k] = shape.matrix();
    for (of, needed, len) in [("x", k, x.len()), ("y", n, y.len())] {
        if len != needed {
            return Err(Cause::VectorLength { of, w: shape, needed, len }.into());
        }
    }
    matmul(w, View::new(x, &[k])?, ViewMut::new(y, &[n])?)
}
