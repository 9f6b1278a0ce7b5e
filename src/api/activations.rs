//! Activations that are quantized once, for several products.

use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::{AtomicPtr, Ordering};

use super::encoded::packed_kernels;
use super::matmul::Matmul;
use super::product::Product;
use crate::error::{Cause, Error};
use crate::format::Format;
use crate::layer::MAX_PIECE;
use crate::operand::{
    Apart, Blocks, Element, Kind, Matrix, Operand, PackedView, QuantizedRows, RecordSet, SealedOperand, Stored,
    Strides, View,
};
use crate::pack::activations::Row;
use crate::path::quantized::token_bytes;
use crate::support::{CACHE_LINE, CacheLine, reserve};
use crate::tables::{BlockKernels, Family, FloatOperand};
use crate::threads::Threads;
use crate::tier::Tier;

/// Activations that [`Matmul::quantize`] has made ready for some block formats. A reference goes on the left of a product.
///
/// Products have the same bits as those of the view, which this still borrows. Against any other format, or at a depth
/// over 32 768, they quantize the view as usual.
pub struct Activations<'a> {
    view: View<'a, f32>,
    rows: QuantizedRows,
}

impl Matmul<'_> {
    /// Quantizes a vector or a matrix `[m, k]` for weights in those formats, with this tier and these threads.
    ///
    /// ```
    /// # use tiermul::{Blocks, Format, Matmul, View, ViewMut};
    /// let (x, bytes, mut y) = ([1.0; 64], [0; 34], [0.0_f32; 2]);
    /// let (q, k) = (Blocks::new(Format::Q8_0, &bytes, &[1, 32])?, Blocks::new(Format::Q4_0, &bytes[..18], &[1, 32])?);
    /// let x = Matmul::new().quantize(View::new(&x, &[2, 32])?, [q.format(), k.format()])?;
    /// for w in [q, k] {
    ///     tiermul::matmul(&x, w.t(), ViewMut::new(&mut y, &[2, 1])?)?;
    /// }
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `x` has another rank or its rows are not whole blocks, the tier or the threads are wrong, or memory is short.
    pub fn quantize<'x>(
        &self,
        x: View<'x, f32>,
        formats: impl IntoIterator<Item = Format>,
    ) -> Result<Activations<'x>, Error> {
        let ((tier, threads), mut activations) = (self.0.tier_and_threads()?, Activations::new(x)?);
        formats.into_iter().try_for_each(|format| activations.add(format, tier, threads))?;
        Ok(activations)
    }
}

impl<'a> Activations<'a> {
    fn new(view: View<'a, f32>) -> Result<Self, Error> {
        let (shape, stride) = (view.layout.shape, view.layout.strides.matrix()[0] * size_of::<f32>() as isize);
        if !matches!(shape.rank(), 1 | 2) {
            return Err(Cause::OperandRank { of: "x", rank: shape.rank(), allowed: "rank 1 or 2" }.into());
        }
        Ok(Self {
            view,
            rows: QuantizedRows { origin: view.origin.addr(), stride, depth: shape.matrix()[1], sets: Vec::new() },
        })
    }

    fn add(&mut self, format: Format, tier: Tier, threads: Threads<'_>) -> Result<(), Error> {
        let (view, kernels @ &BlockKernels { record, centre, .. }) = (self.view, packed_kernels(format, tier));
        let sizes @ [rows, depth] = view.layout.shape.matrix();
        format.check_size(view.layout.shape, 0, 0)?;
        let floats = Strides::new(sizes, view.layout.strides.matrix(), Kind::F32);
        let row = |row| Matrix::new(view.origin.cast(), floats).at(row, 0);
        if view.layout.is_empty() || depth > MAX_PIECE || self.rows.find(row(0), &record, centre).is_some() {
            return Ok(());
        }
        let ([record_bytes, list_bytes], mut lines) = (token_bytes(kernels, depth), Vec::<CacheLine>::new());
        let row_bytes = (record_bytes + list_bytes).next_multiple_of(CACHE_LINE);
        reserve(&mut lines, rows.saturating_mul(row_bytes / CACHE_LINE)).map_err(Error::memory)?;
        self.rows.sets.try_reserve(1).map_err(|_| Error::memory(size_of::<RecordSet>()))?;
        let (start, packers, view) = (AtomicPtr::new(lines.as_mut_ptr()), &f32::KERNELS.left[tier.index()], &view);
        threads.for_work(2 * (rows * depth) as u64).share_ranges(rows, &|range| {
            for index in range {
                let row = Row {
                    start: Matrix::new(view.origin.cast(), floats).at(index, 0),
                    packers,
                    order: core::ptr::null(),
                };
                let records = start.load(Ordering::Relaxed).cast::<u8>().wrapping_add(index * row_bytes);
                // SAFETY: the row is the view's, and its own part of the lines has room for its records and its list.
                unsafe { row.quantize(kernels, 0..depth, records, records.add(record_bytes).cast()) };
            }
        });
        self.rows.sets.push(RecordSet { record, centre, row_bytes, lines });
        Ok(())
    }

    /// The activations as they were.
    pub fn view(&self) -> View<'a, f32> {
        self.view
    }
}

impl fmt::Debug for Activations<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Activations {{ shape: {:?} }}", self.view.shape())
    }
}

impl Operand for &Activations<'_> {}

impl SealedOperand for &Activations<'_> {
    fn origin(&self) -> *const u8 {
        self.view.origin()
    }

    fn stored(&self) -> Stored {
        self.view.stored()
    }

    fn apart(&self) -> Apart {
        Apart { quantized: &self.rows, ..Apart::NOTHING }
    }

    fn parts(&self, index: &[usize]) -> Option<[f64; 2]> {
        self.view.parts(index)
    }
}

macro_rules! products {
    ($($weights:ty),*) => {$(
        impl<'a, 'w, C: Element> Product<$weights, C> for &Activations<'a>
        where
            View<'a, f32>: Product<$weights, C>,
        {
            const FAMILY: &'static Family = <View<'a, f32> as Product<$weights, C>>::FAMILY;
        }
    )*};
}

products!(Blocks<'w>, PackedView<'w, Format>);
