//! How a micro-kernel wants an operand packed.
//!
//! ```text
//!   panel 0: `lines` side by side      panel 1        A line is a row of the left operand or a column of the
//!  ┌──────┬──────┬──────┐        ┌──────┬─────        right one. A panel of one line is a plain row.
//!  │ 0 1  │ 0 1  │ 0 1  │        │ 0 1  │ 0 1
//!  │ 2 3  │ 2 3  │ 2 3  │        │ 2 3  │ 2 3         The numbers are steps of depth, here in groups of two.
//!  └──────┴──────┴──────┘        └──────┴─────
//! ```

use crate::simd::LaneGroup;

#[derive(Clone, Copy)]
pub struct PanelLayout {
    pub lines: usize,
    pub group: LaneGroup,
    pub group_bytes: usize,
}

impl PanelLayout {
    /// From one group of a line to its next.
    #[inline]
    pub const fn step(&self) -> usize {
        self.lines * self.group_bytes
    }

    /// The size of a panel of that depth.
    #[inline]
    pub const fn panel_bytes(&self, depth: usize) -> usize {
        depth.div_ceil(self.group.elements()).saturating_mul(self.step())
    }

    /// Where the group that holds an element lies.
    #[inline]
    pub const fn offset(&self, line: usize, depth: usize, panel_stride: usize) -> usize {
        line / self.lines * panel_stride
            + depth / self.group.elements() * self.step()
            + line % self.lines * self.group_bytes
    }
}
