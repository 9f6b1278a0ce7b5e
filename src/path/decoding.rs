//! `blocked` for encoded weights, which are decoded into its panels of floats.

use super::blocked::Blocked;
use super::blocking::Blocking;
use super::cost::Bid;
use super::request::{Form, Request};
use super::route::Route;
use super::schedule::{JobPath, Schedule, Slab, Subproduct};
use super::scratch::Needs;
use crate::kernel::fp8::Fp8WidenArgs;
use crate::kernel::quantized::MAX_BLOCK_LEN;
use crate::operand::Matrix;
use crate::pack::activations::Row;
use crate::pack::blocks::dequantize;
use crate::support::runs;
use crate::tier::Caches;

pub struct Decoding(Blocked);

pub const BLOCKS: Decoding = Decoding(Blocked { pack_right: decode_blocks });
pub const FP8: Decoding = Decoding(Blocked { pack_right: widen_fp8 });

/// The weights can only be split at multiples of these columns.
fn width(route: &Route) -> usize {
    if let Form::Fp8(kernels) = route.form { kernels.panel_columns } else { route.form.blocks().lanes }
}

impl JobPath for Decoding {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    /// Blocks may meet the activations in another order, which only a call knows.
    fn bid(&self, _: &Request<'_>, route: &Route) -> Option<Bid> {
        Some(Bid { packs_left: route.packs_left || matches!(route.form, Form::Blocks { .. }), ..Bid::free(route) })
    }

    fn tile(&self, route: &Route) -> [usize; 2] {
        let [rows, columns] = self.0.tile(route);
        [rows, columns.next_multiple_of(width(route))]
    }

    fn blocking(&self, route: &Route, caches: Caches) -> Blocking {
        let blocking = self.0.blocking(route, caches);
        let [job_columns, nc] = [blocking.job_columns, blocking.nc].map(|size| size.next_multiple_of(width(route)));
        Blocking { job_columns, nc, ..blocking }
    }

    fn needs(&self, route: &Route, blocking: &Blocking) -> Needs {
        self.0.needs(route, blocking)
    }

    unsafe fn pack_left(&self, schedule: &Schedule<'_>, scratch: *mut u8, slab: &Slab<'_>) -> Matrix {
        let (&Slab { left, ref rows, ref steps, apart }, packers) = (slab, schedule.route.left);
        if apart.order.is_null() {
            // SAFETY: the contracts agree.
            return unsafe { self.0.pack_left(schedule, scratch, slab) };
        }
        let packed = schedule.scratch.left.within(scratch, [rows.end, steps.len()], size_of::<f32>());
        for (from, to) in rows.clone().enumerate() {
            let row = Row { start: left.at(from, 0), packers, order: apart.order };
            for run in runs(steps.len(), MAX_BLOCK_LEN) {
                // SAFETY: the run is inside the row, and a packed row has room for whole vectors.
                unsafe {
                    row.gather(steps.start + run.start..steps.start + run.end, packed.at(to, run.start).start.cast())
                };
            }
        }
        packed
    }

    unsafe fn multiply(&self, schedule: &Schedule<'_>, scratch: *mut u8, part: &Subproduct) {
        // SAFETY: the contracts agree.
        unsafe { self.0.multiply(schedule, scratch, part) }
    }
}

unsafe fn decode_blocks(Schedule { route, .. }: &Schedule<'_>, part: &Subproduct, panels: Matrix) {
    let (sizes, layout) = ([part.columns, part.depth], &route.right.packers.layout);
    // SAFETY: the contracts agree, and the panels are whole blocks deep.
    unsafe { dequantize(route.form.blocks(), part.right, part.planes, sizes, layout, panels) }
}

unsafe fn widen_fp8(Schedule { route, .. }: &Schedule<'_>, part: &Subproduct, panels: Matrix) {
    let (kernels, layout) = (route.form.fp8(), &route.right.packers.layout);
    for first in (0..part.columns).step_by(kernels.panel_columns) {
        let vectors = [first, first + kernels.panel_columns / 2];
        let floats = vectors.map(|column| panels.start.wrapping_add(layout.offset(column, 0, panels.stride as usize)));
        let (panel, depth, step) = (part.right.at(first, 0).start, part.depth, layout.step());
        // SAFETY: the weights' panel is the part's, and the blocking has room for whole ones, whole blocks deep.
        unsafe { (kernels.widen)(&Fp8WidenArgs { panel, depth, floats, step }) };
    }
}
