//! Borrowed weights in a GGUF block format.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::apart::Apart;
use super::element::Kind;
use super::layout::Layout;
use super::planes::Planes;
use super::stored::{Operand, SealedOperand, Stored};
use crate::error::{Cause, Error};
use crate::format::Format;
use crate::format::weight::Weight;
use crate::support::{Axes, MAX_RANK};

const NAME: &str = "block tensor";

/// Quantized weights as a GGUF file stores them, borrowed at any alignment.
///
/// ```
/// # use tiermul::{Blocks, Format};
/// // One Q8_0 block: a scale of 1.0 as f16, and 32 codes.
/// let mut bytes = [2_u8; 34];
/// bytes[..2].copy_from_slice(&[0x00, 0x3c]);
/// let mut y = [0.0];
/// tiermul::matvec(Blocks::new(Format::Q8_0, &bytes, &[1, 32])?, &[127.0; 32], &mut y)?;
/// assert_eq!(y, [8128.0]);
/// # Ok::<(), tiermul::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    /// Every block that the layout reaches from here is readable for `'a`.
    pub(crate) origin: *const u8,
    /// In weights. The blocked axis has stride 1, and the other strides are whole blocks.
    pub(crate) layout: Layout,
    pub(crate) format: Format,
    /// Whether the blocked axis is the second last, not the last.
    pub(crate) transposed: bool,
    planes: Option<Planes>,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: it stands for a `&[u8]`.
unsafe impl Send for Blocks<'_> {}
// SAFETY: as above.
unsafe impl Sync for Blocks<'_> {}

impl<'a> Blocks<'a> {
    /// Row-major weights whose last axis is cut into blocks. GGUF lists a tensor's axes in the reverse order.
    ///
    /// # Errors
    /// Unless the last axis is whole blocks and `bytes` has exactly their length.
    pub fn new(format: Format, bytes: &'a [u8], shape: &[usize]) -> Result<Self, Error> {
        let layout = Layout::row_major(NAME, shape)?;
        format.check_size(layout.shape, format.block_bytes(), bytes.len())?;
        Ok(Self { origin: bytes.as_ptr(), layout, format, transposed: false, planes: None, borrow: PhantomData })
    }

    /// Weights whose rows lie anywhere from the start of `bytes` on, such as the part of a key cache that is in use.
    ///
    /// `strides` has one for each axis but the last, in bytes, as ggml's `nb` does.
    ///
    /// ```
    /// # use tiermul::{Blocks, Format};
    /// // A cache of 512 positions, each with 4 heads of 64. Heads come first in the view, which has 100 positions.
    /// let (head, cache) = (2 * 34, vec![0; 512 * 4 * 2 * 34]);
    /// let keys = Blocks::strided(Format::Q8_0, &cache, &[4, 100, 64], &[head, 4 * head])?;
    /// # Ok::<(), tiermul::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless the last axis and every stride are whole blocks, and all of those are within `bytes`.
    pub fn strided(format: Format, bytes: &'a [u8], shape: &[usize], strides: &[usize]) -> Result<Self, Error> {
        let (dense, len, size) = (Layout::row_major(NAME, shape)?, format.block_len(), format.block_bytes());
        format.check_size(dense.shape, 0, 0)?;
        if strides.len() + 1 != shape.len() {
            return Err(Cause::RowStrideCount { rank: shape.len(), strides: strides.len() }.into());
        }
        let (mut in_weights, mut reach) = ([1; MAX_RANK], (dense.shape.matrix()[1] / len).saturating_mul(size));
        for (axis, &stride) in strides.iter().enumerate().filter(|&(axis, _)| shape[axis] > 1 && !dense.is_empty()) {
            if !stride.is_multiple_of(size) {
                return Err(Cause::Axis { shape: dense.shape, axis, why: "needs a stride of whole blocks" }.into());
            }
            reach = reach.saturating_add(stride.saturating_mul(shape[axis] - 1));
            in_weights[axis] = (stride / size).wrapping_mul(len) as isize;
        }
        if reach > bytes.len() && !dense.is_empty() {
            let (format, shape) = (format.name(), dense.shape);
            return Err(Cause::BlockBytes { format, shape, needed: reach, len: bytes.len() }.into());
        } else if reach / size > isize::MAX as usize / len && !dense.is_empty() {
            return Err(Cause::Size { of: NAME, shape: dense.shape }.into());
        }
        let layout = Layout::unbounded(NAME, shape, &in_weights[..shape.len()])?;
        Ok(Self { origin: bytes.as_ptr(), layout, format, transposed: false, planes: None, borrow: PhantomData })
    }

    /// Row-major weights with each block's float scale, and float minimum if it has one, in `scales`, and its other bytes in
    /// `codes`. Products are much quicker once these are [packed](crate::Packed).
    ///
    /// # Errors
    /// Unless the last axis is whole blocks and both slices have exactly their length.
    pub fn with_scales_apart(
        format: Format,
        codes: &'a [u8],
        scales: &'a [u8],
        shape: &[usize],
    ) -> Result<Self, Error> {
        let layout = Layout::row_major(NAME, shape)?;
        format.check_size(layout.shape, format.code_bytes(true), codes.len())?;
        format.check_size(layout.shape, format.scales().len(), scales.len())?;
        let planes = Some(Planes { format, codes: codes.as_ptr(), scales: scales.as_ptr() });
        Ok(Self { origin: codes.as_ptr(), layout, format, transposed: false, planes, borrow: PhantomData })
    }

    /// The format of the blocks.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The size of each axis, in weights.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// Swaps the last two axes. Below rank 2 it does nothing. A product needs the blocks to run along its depth.
    #[must_use]
    #[inline]
    pub fn t(self) -> Self {
        let transposed = self.transposed != (self.layout.shape.rank() >= 2);
        Self { layout: self.layout.transposed(), transposed, ..self }
    }

    /// Keeps a range of one axis, such as some rows of an embedding table.
    ///
    /// # Errors
    /// If there is no such axis, the range is not within it, or it cuts a block.
    pub fn slice(self, axis: usize, range: Range<usize>) -> Result<Self, Error> {
        let (layout, offset) = self.layout.sliced(NAME, axis, range.clone())?;
        let len = self.format.block_len();
        let is_blocked = axis + 1 + usize::from(self.transposed) == self.shape().len();
        if is_blocked && !(range.start.is_multiple_of(len) && range.end.is_multiple_of(len)) {
            return Err(Cause::Axis { shape: self.layout.shape, axis, why: "can only be sliced between blocks" }.into());
        }
        Ok(Self { origin: self.codes_at(offset), layout, ..self })
    }

    /// Decodes every weight into `floats`, in the row-major order of [`shape`](Self::shape).
    ///
    /// # Errors
    /// Unless `floats` has exactly that many elements.
    pub fn dequantize(&self, floats: &mut [f32]) -> Result<(), Error> {
        let Layout { shape, .. } = Layout::dense("output", self.shape(), floats.len())?;
        let [_, row_len] = shape.matrix();
        let mut index = Axes::new(&[0; MAX_RANK][..shape.rank()], 0);
        for row in floats.chunks_exact_mut(row_len.max(1)) {
            if self.transposed {
                for (column, float) in row.iter_mut().enumerate() {
                    index.padded[MAX_RANK - 1] = column;
                    *float = self.weight(&index).expect("the index is inside the shape").value();
                }
            } else if let Some(offset) = self.layout.offset_of(&index) {
                for (block, floats) in row.chunks_exact_mut(self.format.block_len()).enumerate() {
                    let offset = offset + (block * floats.len()) as isize;
                    // SAFETY: the row starts at the first offset and runs along the blocked axis.
                    unsafe { self.with_block(offset, |block| self.format.dequantize(block, floats)) };
                }
            }
            index.advance(&shape, MAX_RANK - 1);
        }
        Ok(())
    }

    pub(crate) fn weight(&self, index: &[usize]) -> Option<Weight> {
        let (offset, len) = (self.layout.offset_of(index)?, self.format.block_len());
        // SAFETY: the offset is that of a weight, and so lies in a block.
        Some(unsafe { self.with_block(offset, |block| self.format.weight(block, offset as usize % len)) })
    }

    fn codes_at(&self, offset: isize) -> *const u8 {
        self.origin.wrapping_offset(self.stored().bytes(offset, Kind::F32))
    }

    /// Reads the block that holds the weight at `offset`.
    ///
    /// # Safety
    /// The layout reaches that weight.
    unsafe fn with_block<T>(&self, offset: isize, read: impl FnOnce(&[u8]) -> T) -> T {
        let (codes, len) = (self.codes_at(offset), self.format.block_bytes());
        // SAFETY: the block is borrowed, by the caller's promise.
        unsafe {
            match self.planes {
                Some(planes) => read(&planes.join(codes)[..len]),
                None => read(core::slice::from_raw_parts(codes, len)),
            }
        }
    }
}

impl fmt::Debug for Blocks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blocks<{}> {{ shape: {:?} }}", self.format, self.shape())
    }
}

impl Operand for Blocks<'_> {}

impl SealedOperand for Blocks<'_> {
    #[inline(always)]
    fn origin(&self) -> *const u8 {
        self.origin
    }

    #[inline(always)]
    fn stored(&self) -> Stored {
        Stored {
            layout: self.layout,
            blocks: Some((self.format, self.transposed)),
            panels: None,
            scales_apart: self.planes.is_some(),
            conjugated: false,
        }
    }

    #[inline(always)]
    fn apart(&self) -> Apart {
        Apart { planes: self.planes, ..Apart::NOTHING }
    }

    fn parts(&self, index: &[usize]) -> Option<[f64; 2]> {
        self.weight(index).map(|weight| [f64::from(weight.scale) * f64::from(weight.code), f64::from(weight.min)])
    }
}
