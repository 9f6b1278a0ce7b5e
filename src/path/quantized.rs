//! `quantized`: multiplies blocks as integers, by activations that are quantized to bytes.

use super::blocking::{Blocking, even_part, job_rows, l1_lanes, unit};
use super::cost::Bid;
use super::request::{Form, Request};
use super::route::Route;
use super::schedule::{JobPath, Schedule, Slab, Subproduct};
use super::scratch::{Extent, Needs};
use crate::kernel::quantized::{
    BlockMatrixArgs, BlockTileArgs, MatvecArgs, Outlier, OutlierArgs, Progress, UnpackArgs,
};
use crate::layer::scale;
use crate::operand::{Kind, Matrix};
use crate::pack::activations::Row;
use crate::pack::blocks::{unpack, weights};
use crate::support::{runs, strips};
use crate::tables::{BlockKernels, BlockMatrix};
use crate::tier::Caches;

/// The most scratch for the activations. The sums and panels are small.
const MAX_ACTIVATION_BYTES: usize = 5 << 20;

pub struct Quantized;

/// A token's records, and its progress with its list of outliers.
pub fn token_bytes(BlockKernels { record, .. }: &BlockKernels, depth: usize) -> [usize; 2] {
    let groups = depth.div_ceil(record.len);
    [groups * record.bytes, Progress::bytes_with_list(record, groups * record.len)]
}

fn list(progress: Matrix, row: usize) -> *mut Outlier {
    progress.at(row, 0).start.wrapping_add(size_of::<Progress>()).cast()
}

/// The matrix instructions that the route has, if they suit that many rows.
fn matrix_for(route: &Route, rows: usize) -> Option<&'static BlockMatrix> {
    let Form::Blocks { matrix, .. } = route.form else { return None };
    matrix.filter(|matrix| rows >= matrix.least_tokens)
}

impl JobPath for Quantized {
    fn name(&self) -> &'static str {
        "quantized"
    }

    fn bid(&self, _: &Request<'_>, route: &Route) -> Option<Bid> {
        matches!(route.form, Form::Blocks { quantizes: true, .. }).then(|| Bid { packs_left: true, ..Bid::free(route) })
    }

    fn work(&self, route: &Route) -> u64 {
        route.work(2)
    }

    fn tile(&self, route: &Route) -> [usize; 2] {
        let kernels = route.form.blocks();
        [
            matrix_for(route, route.geometry.rows).map_or(kernels.tile_tokens, |matrix| matrix.tokens),
            kernels.tile_columns,
        ]
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let (kernels, rows, unit) = (route.form.blocks(), route.geometry.rows, unit(route, caches));
        // Every tile of columns reads a job's rows again, so they should stay in the second-level cache.
        let most_rows = (caches.l2 / 4 * 3 / token_bytes(kernels, route.piece)[0].max(1)).clamp(unit.div_ceil(4), unit);
        // Few rows wait for memory, and short panels keep its prefetches flowing.
        // Matrix instructions need room beside the panel.
        let quarters = if matrix_for(route, rows).is_some() {
            2
        } else if rows <= 4 * kernels.tile_tokens {
            1
        } else {
            3
        };
        let panel = caches.l1 / 4 * quarters;
        let panel_blocks = panel / (kernels.decoded_bytes * kernels.tile_columns / kernels.lanes);
        let kc = even_part(route.piece, panel_blocks * kernels.record.len, kernels.record.len);
        let limit = (2 * l1_lanes(route, caches) / rows.clamp(1, most_rows)).min(4 * unit);
        let nc = even_part(route.geometry.columns, limit, kernels.tile_columns);
        // A row's outliers are summed apart over a whole piece. The room for them is seldom touched.
        let slab = route.piece.div_ceil(kc).max(1) * kc;
        let most_rows = most_rows.min(MAX_ACTIVATION_BYTES / token_bytes(kernels, slab).iter().sum::<usize>()).max(1);
        Blocking { mc: job_rows(route, caches, nc, most_rows, self.tile(route)[0]), job_columns: nc, slab, kc, nc }
    }

    fn needs(&self, route: &Route, &Blocking { mc, slab, kc, .. }: &Blocking) -> Needs {
        let kernels = route.form.blocks();
        let [left, beside_left] = token_bytes(kernels, slab).map(|bytes| Extent { rows: mc, bytes });
        let bytes = kc / kernels.record.len * kernels.decoded_bytes;
        let panels = 1 + usize::from(matrix_for(route, mc).is_some());
        Needs { left, panels: Extent { rows: panels * kernels.tile_columns / kernels.lanes, bytes }, beside_left }
    }

    unsafe fn pack_left(&self, schedule: &Schedule<'_>, scratch: *mut u8, slab: &Slab<'_>) -> Matrix {
        let (kernels, map, depth) = (schedule.route.form.blocks(), &schedule.scratch, slab.steps.len());
        let [record_bytes, list_bytes] = token_bytes(kernels, depth);
        let records = map.left.within(scratch, [slab.rows.end, record_bytes], 1);
        let progress = map.beside_left.within(scratch, [slab.rows.end, list_bytes], 1);
        // SAFETY: the rows are the caller's, a slab is one piece, and both buffers have room. Rows that were quantized
        // beforehand are those of the left operand, and each has a list that ends.
        unsafe {
            let ready = slab.apart.quantized.as_ref().filter(|ready| ready.depth == depth);
            for (from, to) in slab.rows.clone().enumerate() {
                let (start, records, outliers) = (slab.left.at(from, 0), records.at(to, 0).start, list(progress, to));
                if let Some(found) = ready.and_then(|ready| ready.find(start, &kernels.record, kernels.centre)) {
                    let list = found.add(record_bytes).cast::<Outlier>();
                    records.copy_from_nonoverlapping(found, record_bytes);
                    outliers.copy_from_nonoverlapping(
                        list,
                        1 + (0..).take_while(|&at| !(*list.add(at)).ends_list()).count(),
                    );
                } else {
                    let row = Row { start, packers: schedule.route.left, order: slab.apart.order };
                    row.quantize(kernels, slab.steps.clone(), records, outliers);
                }
            }
        }
        records
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, scratch: *mut u8, part: &Subproduct) {
        // SAFETY: the contracts agree, and the OS has granted the route's tier.
        unsafe {
            match matrix_for(&schedule.route, part.rows) {
                Some(matrix) => (matrix.around)(&mut || Self::add_panels(schedule, scratch, part, Some(matrix))),
                None => Self::add_panels(schedule, scratch, part, None),
            }
        }
    }
}

impl Quantized {
    /// # Safety
    /// As for [`JobPath::multiply`], within the `around` of any matrix instructions.
    unsafe fn add_panels(schedule: &Schedule<'_>, scratch: *mut u8, part: &Subproduct, matrix: Option<&BlockMatrix>) {
        let (kernels, map) = (schedule.route.form.blocks(), &schedule.scratch);
        let (len, vectors, kc) = (kernels.record.len, kernels.tile_columns / kernels.lanes, schedule.blocking.kc);
        let with_spare = vectors * (1 + usize::from(matrix.is_some()));
        let panels = map.panels.within(scratch, [with_spare, kc / len], kernels.decoded_bytes);
        let (panel, vector_stride, all_blocks) = (panels.start, panels.stride as usize, part.depth.div_ceil(len));
        let progress = map.beside_left.within(scratch, [part.rows, 1], size_of::<Progress>());
        invariant!(schedule.route.stages_sums && part.scaling.alpha == 1.0 && part.scaling.beta == 0.0);
        // SAFETY: the sums are staged, and a job's buffer has whole tiles of columns.
        unsafe { scale(part.sums, part.rows, part.columns.next_multiple_of(kernels.tile_columns), Kind::F32, 0.0) };
        if let (1, Some(matvec), None) = (part.rows, kernels.matvec, part.planes) {
            let weights = weights(kernels, part.right, part.columns, &(0..all_blocks), kernels.lanes);
            let (records, outliers, sums) = (part.left.start, list(progress, 0), part.sums.start);
            // SAFETY: these are the part's own operands and sums.
            return unsafe { matvec(&MatvecArgs { weights, records, outliers, panel, sums }) };
        }
        // SAFETY: every row has a list, if only its end.
        let has_outliers = (0..part.rows).any(|row| !unsafe { *list(progress, row) }.ends_list());
        for columns in runs(part.columns, kernels.tile_columns) {
            for blocks in runs(all_blocks, kc / len) {
                for vector in 0..vectors {
                    // A vector wholly beyond the last column repeats the one before, so that the tile reads nothing stale.
                    let first = (columns.start + vector * kernels.lanes).min((columns.end - 1) & !(kernels.lanes - 1));
                    let weights =
                        weights(kernels, part.right.at(first, 0), columns.end - first, &blocks, kernels.tile_columns);
                    let (adjustment, panel) = (kernels.adjustment, panels.at(vector, 0).start);
                    // SAFETY: the weights are inside the part, and the panel has a stride's room for each vector.
                    unsafe { unpack(kernels, &UnpackArgs { weights, adjustment, panel }, part.planes) };
                }
                let first = BlockTileArgs {
                    records: part.left.start.wrapping_add(blocks.start * kernels.record.bytes),
                    records_stride: part.left.stride,
                    panel,
                    vector_stride,
                    blocks: blocks.len(),
                    sums: part.sums.at(0, columns.start).start,
                    sums_stride: part.sums.stride,
                };
                // SAFETY: the panel was just filled and has a spare after it, and the tokens' records and sums are the block's.
                unsafe {
                    let done = matrix.map_or(0, |matrix| {
                        let (strips, spare) = (part.rows / matrix.tokens, panels.at(vectors, 0).start);
                        (matrix.strips)(&BlockMatrixArgs { first, strips, spare, centre: kernels.centre });
                        strips * matrix.tokens
                    });
                    for rows in strips(part.rows - done, kernels.tile_tokens) {
                        kernels.tiles[rows.len() - 1](&first.below(done + rows.start));
                    }
                }
                if has_outliers {
                    let lists = OutlierArgs {
                        progress: progress.start,
                        stride: progress.stride,
                        tokens: part.rows,
                        panel,
                        vector_stride,
                        last: blocks.end == all_blocks,
                        blocks,
                        sums: part.sums.at(0, columns.start).start,
                        sums_stride: part.sums.stride,
                    };
                    // SAFETY: the panel still holds these blocks, which have come in order, and their tiles have run.
                    unsafe { (kernels.outliers)(&lists) };
                }
            }
        }
    }
}
