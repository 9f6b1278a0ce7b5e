//! Block sizes, from the cache sizes and the tile.
//!
//! ```text
//! for each job: `mc` × `job_columns` of the output             its sums stay in one place until they are whole
//!   for each `slab` of depth, in each piece                    the left operand is packed, unless it still is
//!     for each `kc` × `nc` of the right operand                which stays in the second-level cache
//!       for each strip of MR rows                              which stays in the first
//!         for each tile of NR columns                          which stays in registers
//! ```

use super::route::{MAX_SLOTS, Route};
use crate::layer::TOTAL_BYTES;
use crate::operand::Geometry;
use crate::support::CACHE_LINE;
use crate::tier::Caches;

/// The most scratch for the left operand, before a quarter more for padding. The sums take up to two thirds as
/// much again, and panels 1 MiB.
const MAX_BUFFER: usize = 3 << 20;

/// Sizes in elements, each at least 1. Only `kc` affects rounding, but for paths whose jobs are never cut again.
#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    pub mc: usize,
    pub job_columns: usize,
    /// A multiple of `kc`.
    pub slab: usize,
    /// Whole vectors' worth of elements, where the path packs panels or takes dot products.
    pub kc: usize,
    pub nc: usize,
}

/// The size of the fewest equal parts of `total` that are multiples of `unit` and at most `limit` or one unit.
pub fn even_part(total: usize, limit: usize, unit: usize) -> usize {
    if total.saturating_add(unit) <= limit {
        return total.max(1).next_multiple_of(unit);
    }
    let limit = (limit / unit).max(1) * unit;
    total.max(1).div_ceil(total.max(1).div_ceil(limit)).next_multiple_of(unit)
}

/// The lanes that the first-level cache holds.
#[inline]
pub fn l1_lanes(route: &Route, caches: Caches) -> usize {
    caches.common().l1 / route.right.packed.lane_bytes
}

/// The depth at which a strip of six rows fills under half of the first-level cache: the unit of all sizes.
#[inline]
pub fn unit(route: &Route, caches: Caches) -> usize {
    (l1_lanes(route, caches) / 16).max(1)
}

/// The most sums of a job that go through scratch.
fn most_sums(route: &Route, caches: Caches) -> usize {
    MAX_BUFFER.min(8 * caches.l2) / 3 * 2
        / (route.right.packed.lane_bytes + if route.has_totals { TOTAL_BYTES } else { 0 })
}

/// The rows of a job of those columns: at most `most`, in whole tiles of `mr`.
pub fn job_rows(route: &Route, caches: Caches, columns: usize, most: usize, mr: usize) -> usize {
    let most = if route.stages_sums { most.min(most_sums(route, caches) / columns) } else { most };
    let rows = route.geometry.rows;
    if rows <= most { rows.max(1) } else { even_part(rows, most, mr.min(most).max(1)) }
}

impl Blocking {
    /// The jobs and slabs around those blocks of the right operand.
    pub fn around(route: &Route, caches: Caches, kc: usize, nc: usize) -> Self {
        let (Geometry { rows, columns, depth, .. }, unit) = (route.geometry, unit(route, caches));
        let (buffer, blocks) = (MAX_BUFFER.min(8 * caches.l2), route.piece.div_ceil(kc).max(1));
        let row_bytes = route.left.layout.panel_bytes(kc);
        // Every job packs its own panels, so it should be tall.
        let (mut most_rows, mut job_columns, mut slab_blocks) = (4 * unit, nc, blocks);
        if route.packs_left {
            // Rows that fit at their whole depth are packed once for all their jobs.
            let single_block_rows = buffer / row_bytes;
            if route.piece == depth && single_block_rows / blocks >= rows.min(unit / 4).max(1) {
                most_rows = most_rows.min(single_block_rows / blocks);
            } else {
                // Otherwise every job packs its own, and has to be wide to repay that.
                most_rows = unit.min(single_block_rows).min(rows).max(1);
                slab_blocks = (single_block_rows / most_rows).clamp(1, blocks);
                job_columns = even_part(columns, (most_sums(route, caches) / most_rows).min(4 * unit), nc);
            }
        }
        let mc = job_rows(route, caches, job_columns, most_rows, route.right.packed.mr);
        if route.packs_left {
            // The padding of a few rows can outweigh them.
            slab_blocks = slab_blocks.min(buffer / 4 * 5 / (route.packed_left_rows(mc) * row_bytes)).max(1);
        }
        Self { mc, job_columns, slab: slab_blocks * kc, kc, nc }
    }

    /// Whether there is one job, of several pieces, whose sums are few enough to keep for many of those.
    pub fn suits_slots(
        &self,
        &Route { geometry: Geometry { rows, columns, depth, .. }, piece, right, .. }: &Route,
    ) -> bool {
        let row_bytes = self.job_columns.saturating_mul(right.packed.lane_bytes).saturating_add(CACHE_LINE);
        let bytes = self.mc.saturating_mul(row_bytes);
        piece < depth && rows <= self.mc && columns <= self.job_columns && bytes <= MAX_BUFFER / 2 / MAX_SLOTS
    }

    /// Makes about `each` jobs for each of the `threads` out of a batch of `entries`, cut between tiles.
    pub fn share(&mut self, geometry: &Geometry, [mr, nr]: [usize; 2], entries: usize, threads: usize, each: usize) {
        let Geometry { rows, columns, .. } = *geometry;
        let wanted = threads.saturating_mul(each).div_ceil(entries);
        let cut = |total: usize, size: usize, other_jobs: usize, unit: usize| {
            let parts = wanted.div_ceil(other_jobs).max(total.div_ceil(size));
            let parts = if entries == 1 && other_jobs == 1 { parts.next_multiple_of(threads) } else { parts };
            size.min(total.div_ceil(parts).next_multiple_of(unit))
        };
        // Cutting one operand makes every job read all of the other, so the longer side is cut first. Cutting
        // rows may also repeat the packing of the right operand, which only tall jobs repay.
        let tall = if rows > columns { mr } else { 32 * mr };
        if rows > columns {
            self.mc = cut(rows, self.mc, columns.div_ceil(self.job_columns), tall);
        }
        self.job_columns = cut(columns, self.job_columns, rows.div_ceil(self.mc), nr);
        self.mc = cut(rows, self.mc, columns.div_ceil(self.job_columns), tall);
    }
}
