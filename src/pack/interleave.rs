//! Packs blocks once, and reads them back. A panel is a vector's worth of rows with their blocks' fields interleaved,
//! which adds no byte.

use core::ops::Range;

use super::panels::{Contents, PanelShape, Share, make_panels};
use super::weights::Source;
use crate::error::Error;
use crate::kernel::quantized::MAX_BLOCK_BYTES;
use crate::operand::{Kind, Matrix, Stored};
use crate::support::runs;
use crate::tables::BlockKernels;
use crate::tier::Tier;

/// Where one kind of block has its fields.
pub struct Interleaver {
    /// Offsets and widths.
    fields: [[u8; 2]; MAX_BLOCK_BYTES],
    count: usize,
    lanes: usize,
}

impl Interleaver {
    pub fn new(kernels: &BlockKernels) -> Self {
        let mut new = Self { fields: [[0; 2]; MAX_BLOCK_BYTES], count: 0, lanes: kernels.lanes };
        for (offset, width) in (kernels.field_widths)().into_iter().enumerate().filter(|&(_, width)| width > 0) {
            (new.fields[new.count], new.count) = ([offset as u8, width], new.count + 1);
        }
        new
    }

    /// Each field's offset in a block, its place for that lane in an interleaved one, and its width.
    #[inline(always)]
    fn places(&self, lane: usize) -> impl Iterator<Item = [usize; 3]> {
        let fields = self.fields[..self.count].iter().map(|field| field.map(usize::from));
        fields.map(move |[offset, width]| [offset, offset * self.lanes + lane * width, width])
    }

    /// Interleaves the blocks that start the first `rows` of `from`.
    ///
    /// # Safety
    /// Those are readable, and at most a vector's worth. An interleaved block is writable at `to`.
    #[inline]
    pub unsafe fn put(&self, from: Matrix, rows: usize, to: *mut u8) {
        for [offset, place, width] in self.places(0) {
            let (field, to) = (|row| from.at(row, 0).start.wrapping_add(offset), to.wrapping_add(place));
            // SAFETY: the field is inside each block, and their lanes inside the interleaved one.
            unsafe {
                match width {
                    4 => (0..rows).for_each(|row| {
                        to.cast::<u32>().add(row).write_unaligned(u32::from_le_bytes(*field(row).cast()))
                    }),
                    2 => (0..rows).for_each(|row| {
                        to.cast::<u16>().add(row).write_unaligned(u16::from_le_bytes(*field(row).cast()))
                    }),
                    _ => (0..rows).for_each(|row| *to.add(row) = *field(row)),
                }
            }
        }
    }

    /// The block in one lane.
    ///
    /// # Safety
    /// An interleaved block is readable at `from`, and has that lane.
    pub unsafe fn take(&self, from: *const u8, lane: usize) -> [u8; MAX_BLOCK_BYTES] {
        let mut block = [0; MAX_BLOCK_BYTES];
        for [offset, place, width] in self.places(lane) {
            let field = &mut block[offset..offset + width];
            // SAFETY: the field is inside the interleaved block.
            field.copy_from_slice(unsafe { core::slice::from_raw_parts(from.add(place), width) });
            if cfg!(target_endian = "big") {
                field.reverse();
            }
        }
        block
    }
}

pub fn block_panels(kernels: &BlockKernels) -> PanelShape {
    PanelShape::new(kernels.lanes, kernels.block_bytes, kernels.record.len)
}

/// # Safety
/// `source` is readable blocks that these kernels take once packed. `share` is as [`make_panels`] requires.
pub unsafe fn pack_blocks(
    kernels: &BlockKernels,
    source: &Source,
    tier: Tier,
    share: Share<'_>,
) -> Result<Contents, Error> {
    let (shape, interleaver) = (source.stored.layout.shape, Interleaver::new(kernels));
    let fill = |entry, rows: Range<usize>, target: Matrix| {
        let blocks = source.matrix(entry, Kind::F32).at(rows.start, 0);
        for panel in runs(rows.len(), kernels.lanes) {
            for block in 0..shape.matrix()[1] / kernels.record.len {
                let (from, to) = (blocks.at(panel.start, block), target.at(panel.start, block).start);
                // SAFETY: these blocks are the source's, and the target has their panel.
                unsafe {
                    match source.origins.apart.planes {
                        Some(planes) => interleaver.put(planes.join_rows(from, panel.len()).matrix(), panel.len(), to),
                        None => interleaver.put(from, panel.len(), to),
                    }
                }
            }
        }
    };
    source.stored.check("w", false)?;
    // SAFETY: the contracts agree.
    let contents = unsafe { make_panels(shape, block_panels(kernels), tier, share, &fill) }?;
    Ok(Contents { stored: Stored { blocks: source.stored.blocks, ..contents.stored }, ..contents })
}

/// Visits the blocks of a row of `len` weights in turn, as they were before they were packed.
///
/// # Safety
/// The contents were packed for these kernels.
pub unsafe fn visit_blocks(
    kernels: &BlockKernels,
    contents: &Contents,
    [row, len]: [usize; 2],
    mut visit: impl FnMut(usize, &[u8]),
) -> Result<(), Error> {
    let ((panel, lane), interleaver) = (contents.panel_of(row, len)?, Interleaver::new(kernels));
    for block in 0..len.div_ceil(kernels.record.len) {
        // SAFETY: the panel has this block and this lane.
        visit(block, &unsafe { interleaver.take(panel.at(0, block).start, lane) }[..kernels.block_bytes]);
    }
    Ok(())
}
