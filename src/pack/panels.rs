//! The memory of packed weights, and how its filling is shared out.

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::error::{Cause, Error};
use crate::operand::{Layout, Matrix, Panels, Stored, Strides};
use crate::simd::{LaneGroup, MAX_PANEL_COLUMNS};
use crate::support::{Axes, CACHE_LINE, CacheLine, prefer_huge_pages, reserve};
use crate::tier::Tier;

/// Panels of `width` rows of weights. Each row has `step_bytes` in every step, which covers `step_len` of its depth.
#[derive(Clone, Copy)]
pub struct PanelShape {
    pub width: usize,
    pub step_bytes: usize,
    pub step_len: usize,
    /// The steps are padded to a multiple of this.
    pub steps_unit: usize,
    pub group: Option<LaneGroup>,
    pub encoding: Option<u8>,
}

impl PanelShape {
    #[inline]
    pub fn new(width: usize, step_bytes: usize, step_len: usize) -> Self {
        Self { width, step_bytes, step_len, steps_unit: 1, group: None, encoding: None }
    }

    /// `None` if a size overflows.
    fn panels(self, tier: Tier, [columns, depth]: [usize; 2]) -> Option<Panels> {
        let Self { width, step_bytes, group, encoding, .. } = self;
        let stride =
            depth.div_ceil(self.step_len).checked_next_multiple_of(self.steps_unit)?.checked_mul(step_bytes)?;
        let matrix_bytes = columns.next_multiple_of(width).checked_mul(stride)?.checked_next_multiple_of(CACHE_LINE)?;
        let strides = Strides { stride: stride.try_into().ok()?, step: (width * step_bytes) as isize };
        let (width, matrix_len) = (width as u8, columns.checked_mul(depth)?.max(1));
        Some(Panels { tier, transposed: false, strides, group, width, encoding, matrix_len, matrix_bytes })
    }
}

/// Has that many items done, of that many bytes in all, a range at a time.
pub type Share<'a> = &'a dyn Fn(usize, usize, &(dyn Fn(Range<usize>) + Sync));

/// Writes some rows of one batch entry into zeroed panels, the first of which starts with them.
pub type Fill<'a> = &'a (dyn Fn(usize, Range<usize>, Matrix) + Sync);

/// What [`Packed`](crate::Packed) owns.
pub struct Contents {
    pub lines: Vec<CacheLine>,
    pub stored: Stored,
    /// Empty, or as in [`Apart`](crate::operand::Apart).
    pub order: Vec<u32>,
}

/// Makes the panels for weights of that shape, which is a layout's.
///
/// # Safety
/// `share` has each item done exactly once before it returns.
pub unsafe fn make_panels(
    shape: Axes<usize>,
    of_panels: PanelShape,
    tier: Tier,
    share: Share<'_>,
    fill: Fill<'_>,
) -> Result<Contents, Error> {
    let (layout, too_large) = (Layout::row_major("w", &shape)?, || Cause::Size { of: "w", shape });
    let sizes @ [columns, _] = if layout.is_empty() { [0; 2] } else { shape.matrix() };
    let panels = of_panels.panels(tier, sizes).ok_or_else(too_large)?;
    let (entries, mut lines) = (layout.len() / panels.matrix_len, Vec::<CacheLine>::new());
    let bytes = entries.checked_mul(panels.matrix_bytes).ok_or_else(too_large)?;
    reserve(&mut lines, bytes / CACHE_LINE).map_err(Error::memory)?;
    prefer_huge_pages(lines.spare_capacity_mut());
    let (start, strips) = (AtomicPtr::new(lines.as_mut_ptr().cast::<u8>()), columns.div_ceil(MAX_PANEL_COLUMNS));
    share(entries * strips, bytes, &|items| {
        for (entry, first) in items.map(|item| (item / strips, item % strips * MAX_PANEL_COLUMNS)) {
            let (end, stride) = (columns.min(first + MAX_PANEL_COLUMNS), panels.strides.stride as usize);
            let to = start.load(Ordering::Relaxed).wrapping_add(entry * panels.matrix_bytes + first * stride);
            // SAFETY: these are whole panels of the entry, or the rest of it, and no other item has them.
            unsafe {
                to.write_bytes(0, if end == columns { panels.matrix_bytes } else { end * stride } - first * stride)
            };
            fill(entry, first..end, Matrix::new(to, panels.strides));
        }
    });
    // SAFETY: the items have written every byte.
    unsafe { lines.set_len(bytes / CACHE_LINE) };
    Ok(Contents { lines, stored: Stored { panels: Some(panels), ..Stored::view(layout) }, order: Vec::new() })
}

impl Contents {
    /// The panel that holds a row, counted over all batch entries; and the row's place in it.
    pub fn panel_of(&self, row: usize, len: usize) -> Result<(Matrix, usize), Error> {
        let (shape, panels) = (self.stored.layout.shape, self.stored.panels.expect("they are packed"));
        let ([columns, depth], width) = (shape.matrix(), usize::from(panels.width));
        let rows = self.stored.layout.entries().saturating_mul(columns);
        if row >= rows {
            return Err(Cause::Row { row, rows }.into());
        } else if len != depth {
            return Err(Cause::VectorLength { of: "the row", w: shape, needed: depth, len }.into());
        }
        let entry = self.lines.as_ptr().cast::<u8>().wrapping_add(row / columns * panels.matrix_bytes);
        Ok((Matrix::new(entry, panels.strides).at(row % columns / width * width, 0), row % columns % width))
    }
}
