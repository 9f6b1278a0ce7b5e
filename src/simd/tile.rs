//! The sizes of the tiles that a tier keeps in registers.

use super::vector::MAX_LANES;

pub const MAX_ROWS: usize = 6;
pub const MAX_DOT_ROWS: usize = 4;
pub const MAX_DOT_COLUMNS: usize = 8;
pub const MAX_ACCUMULATORS: usize = 24;
pub const MAX_PANEL_COLUMNS: usize = 64;

/// How a tier spends its registers.
#[derive(Clone, Copy)]
pub struct Tile {
    pub registers: usize,
    /// Rows of the outer-product tile: MR.
    pub rows: usize,
    /// Vectors across that tile, and so across a panel of NR columns. A power of two.
    pub vectors: usize,
    /// Independent sums that keep the multipliers busy.
    pub chains: usize,
    /// Columns of the dot-product tile, for one row, two rows and so on.
    pub dot_columns: &'static [usize],
    /// Vectors of weight rows in the tile for block formats.
    pub code_vectors: usize,
    /// Whether the tier is fast enough for unrolled and specialised kernels to be worth their code.
    pub tuned: bool,
}

impl Tile {
    /// What the kernels and paths assume of a tile, for vectors of that many lanes.
    pub const fn is_sound(&self, lanes: usize) -> bool {
        let (mut rows, mut widest) = (1, MAX_DOT_COLUMNS);
        while rows <= self.dot_columns.len() {
            // A shorter strip must cover at least the columns of a taller one.
            let columns = self.dot_columns[rows - 1];
            if columns > widest || rows * columns > MAX_ACCUMULATORS || rows > MAX_DOT_ROWS {
                return false;
            }
            (rows, widest) = (rows + 1, columns);
        }
        let fits = 3 <= self.rows && self.rows <= MAX_ROWS && self.rows * self.vectors <= MAX_ACCUMULATORS;
        let panel = self.vectors * lanes;
        fits && lanes <= MAX_LANES && panel.is_power_of_two() && panel <= MAX_PANEL_COLUMNS
    }

    /// Columns of the dot-product tile for that many rows, or for the most that it can have.
    #[inline]
    pub const fn dot_columns(&self, rows: usize) -> usize {
        let most = self.dot_columns.len();
        self.dot_columns[if rows < most { rows.saturating_sub(1) } else { most - 1 }]
    }

    /// Panels that a tile of few rows spans, so that it still has enough chains.
    #[inline]
    pub const fn panels(&self, rows: usize) -> usize {
        self.chains.div_ceil(rows * self.vectors).next_power_of_two()
    }
}
