//! A product turned the way that it will run, with its kernels.

use super::request::{Form, Request};
use crate::kernel::fp8::FP8_BLOCK_LEN;
use crate::layer::Correction;
use crate::operand::{Diagonal, Geometry, Kind, Kinds, Strides};
use crate::tables::{MatrixKernels, Packers, RightKernels};

/// The most pieces of depth that threads sum at a time.
pub const MAX_SLOTS: usize = 16;

#[derive(Clone, Copy)]
pub struct Route {
    pub form: Form,
    /// Whether `b` is on the left.
    pub swapped: bool,
    pub geometry: Geometry,
    pub diagonal: Option<Diagonal>,
    pub left_kind: Kind,
    pub right_kind: Kind,
    pub left: &'static Packers,
    pub right: &'static RightKernels,
    /// If it runs on matrix instructions.
    pub matrix: Option<&'static MatrixKernels>,
    pub correction: Correction,
    /// Whether the left operand is rounded to bf16 as it is packed.
    pub rounds_left: bool,
    /// Whether the left operand goes through scratch.
    pub packs_left: bool,
    /// Whether the sums do.
    pub stages_sums: bool,
    /// Whether they would even for kernels that write at any step, and not only in contiguous rows. Those
    /// write both sides of a diagonal.
    pub must_stage: bool,
    /// The depth that the kernels sum before the epilogue takes over.
    pub piece: usize,
    /// Whether the epilogue adds those sums to totals of 64 bits.
    pub has_totals: bool,
}

impl Route {
    /// With the staging that most paths need. A bid may change that.
    #[inline(always)]
    pub fn new(request: &Request<'_>, swapped: bool) -> Self {
        Self::on(request, swapped, None)
    }

    /// The same on any matrix instructions, which take every signedness, and round for themselves.
    pub fn on(request: &Request<'_>, swapped: bool, matrix: Option<&'static MatrixKernels>) -> Self {
        let &Request { family, tier, geometry, form, indexed, ref epilogue, .. } = request;
        let (Kinds { a, b, sum, output }, tier) = (family.kinds, tier.index());
        let (mut pairing, geometry, left_kind, right_kind) =
            if swapped { (family.swapped, geometry.swapped(), b, a) } else { (family.unswapped, geometry, a, b) };
        let offset = if geometry.depth > 0 && matrix.is_none() { pairing.right[tier].offset } else { 0 };
        // Packed weights can't take an offset.
        let flips_left = offset != 0 && matches!(form, Form::Panels(_));
        if flips_left {
            pairing = family.flipped[usize::from(swapped)];
        }
        let has_zero_points =
            |of_b: bool| sum == Kind::I32 && geometry.depth > 0 && epilogue.zero_points[usize::from(of_b)].is_some();
        let correction = Correction::new(
            offset,
            flips_left.then_some(left_kind),
            [has_zero_points(swapped), has_zero_points(!swapped)],
        );

        let (left, right, lane) = (&pairing.left[tier], &pairing.right[tier], sum.bytes() as isize);
        let right = right.shifted.filter(|_| epilogue.zero_points[usize::from(!swapped)].is_some()).unwrap_or(right);
        let (piece, has_totals) = (epilogue.piece(geometry.depth), epilogue.has_totals(geometry.depth));
        let rounds_left = request.bf16_activations && left_kind == Kind::F32 && matrix.is_none();
        let packs_left = !left.native || geometry.left.step != lane || indexed || rounds_left;
        let has_rows = geometry.output.step == lane;
        let changes_type = output != sum || request.scales_late() || has_totals;
        let must_stage = changes_type
            || correction.sums_columns
            || indexed
            || (!has_rows && (correction.sums_rows || !epilogue.is_empty()));
        let mut route = Self {
            form,
            swapped,
            geometry,
            diagonal: request
                .triangle
                .map(|triangle| Diagonal::new(if swapped { triangle.transposed() } else { triangle }, 1)),
            left_kind,
            right_kind,
            left,
            right,
            matrix,
            correction,
            rounds_left,
            packs_left,
            stages_sums: must_stage || !has_rows,
            must_stage: must_stage || request.triangle.is_some(),
            piece,
            has_totals,
        };
        if geometry.depth >= 1024 && sum != Kind::I32 && !indexed {
            route.cut_more_pieces();
        }
        route
    }

    /// Gives plain floats with few outputs and a great depth enough pieces for threads to share. That follows from the
    /// shape alone.
    fn cut_more_pieces(&mut self) {
        /// In vector multiplications: about 30 µs.
        const LEAST_WORK: u64 = 180_000;
        let Geometry { rows, columns, depth, left, right, .. } = self.geometry;
        // Threads that share the lines of an operand that runs along them would cut its streams short.
        let most = |strides: Strides, kind: Kind| if strides.step == kind.bytes() as isize { 128 } else { 4096 };
        let are_few = rows <= most(left, self.left_kind) && columns <= most(right, self.right_kind);
        if !matches!(self.form, Form::Plain) || !are_few || rows.min(columns) > 64 || rows * columns > 4096 {
            return;
        }
        // A power of two suits most numbers of threads. Each piece must repay adding its sums to the totals.
        let pieces = (self.work_in_place() / LEAST_WORK).min(depth as u64 / 512).clamp(1, MAX_SLOTS as u64);
        let piece = depth.div_ceil(1 << pieces.ilog2()).next_multiple_of(64).min(self.piece);
        (self.piece, self.has_totals) = (piece, piece < depth);
        self.stages_sums |= self.has_totals;
        self.must_stage |= self.has_totals;
    }

    /// Whether the right operand's elements follow each other in the direction that has this stride.
    #[inline(always)]
    pub fn reads_in_place(&self, stride: isize) -> bool {
        stride == self.right_kind.bytes() as isize
    }

    /// Elements in one step along the right operand's depth.
    #[inline]
    pub fn right_step_len(&self) -> usize {
        match self.form {
            Form::Plain => 1,
            Form::Panels(group) => group.elements(),
            Form::Blocks { kernels, .. } => kernels.record.len,
            Form::Fp8(_) => FP8_BLOCK_LEN,
        }
    }

    /// About how many multiplications of vectors it is worth, with that many terms in each lane. Handling the right
    /// operand counts as two rows, and waiting for it as one for every two bytes, since weights come from memory.
    #[inline(never)]
    pub fn work(&self, terms: usize) -> u64 {
        let Geometry { rows, columns, depth, .. } = self.geometry;
        let element_bytes =
            if matches!(self.form, Form::Blocks { .. } | Form::Fp8(_)) { 1 } else { self.right_kind.bytes() };
        let elements = (columns as u64).saturating_mul(depth as u64);
        let waiting = elements.saturating_mul(element_bytes as u64) / 2;
        (rows as u64 + 2).saturating_mul(elements / (self.right.packed.lanes * terms) as u64).saturating_add(waiting)
    }

    /// The same where either operand may be the large one, or the output.
    pub fn work_in_place(&self) -> u64 {
        let (Geometry { rows, columns, depth, .. }, kernels) = (self.geometry, self.right.packed);
        let [m, n, k] = [rows, columns, depth].map(|size| size as u64);
        let elements = m.saturating_mul(n).saturating_add((m + n).saturating_mul(k));
        let multiplying = m.saturating_mul(n).saturating_mul(k) >> kernels.lanes.ilog2();
        multiplying.saturating_add(elements.saturating_mul(kernels.lane_bytes as u64) / 2)
    }

    /// The rows that a job of `rows` packs of the left operand: transposing writes whole squares.
    #[inline]
    pub fn packed_left_rows(&self, rows: usize) -> usize {
        let (Strides { stride, step }, element) = (self.geometry.left, self.left.element_bytes as isize);
        let rows = rows + usize::from(self.correction.sums_columns);
        if rows > 1 && step != element && stride == element {
            rows.next_multiple_of(self.right.packed.lanes)
        } else {
            rows
        }
    }
}
