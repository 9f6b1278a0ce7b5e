//! Chooses the loops, and which operand goes on the right, by what each choice would cost.

use super::{Geometry, Strides};
use crate::Tier;
use crate::element::Kind;
use crate::family::Family;
use crate::kernel::quantized::table::BlockKernels;
use crate::kernel::table::{OuterKernels, Packers, RightKernels};
use crate::tier::cache::Caches;

/// How the right operand is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// In place, along its depth, by tiles of dot products.
    Dots,
    /// In place, along its columns, by outer-product tiles.
    Streaming,
    /// Through panels packed into the second-level cache.
    Blocked,
    /// From panels that were packed beforehand.
    Packed,
    /// As blocks of integers, against activations quantized to bytes.
    Quantized,
}

impl Path {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dots => "dots",
            Self::Streaming => "streaming",
            Self::Blocked => "blocked",
            Self::Packed => "packed",
            Self::Quantized => "quantized",
        }
    }
}

/// How the weights are stored. Unless that is plainly, they go on the right.
#[derive(Clone, Copy)]
pub enum Form {
    Plain,
    /// Packed, with this many elements in a lane.
    Panels {
        group: usize,
    },
    Blocks {
        kernels: &'static BlockKernels,
        quantizes: bool,
    },
}

/// What a route is chosen for.
pub struct Request {
    pub family: &'static Family,
    pub tier: Tier,
    pub geometry: Geometry,
    pub form: Form,
    pub caches: Caches,
    /// Whether `a` has any, and `b`.
    pub zero_points: [bool; 2],
    pub picked: bool,
    pub has_epilogue: bool,
    /// Whether the epilogue applies alpha and beta, so that the output must be kept until then.
    pub scales_late: bool,
    pub piece: usize,
    pub has_totals: bool,
}

/// A product turned the way that it will run.
#[derive(Clone, Copy)]
pub struct Route {
    pub path: Path,
    pub form: Form,
    /// Whether `b` is on the left.
    pub swapped: bool,
    pub geometry: Geometry,
    pub left_kind: Kind,
    pub right_kind: Kind,
    pub left: &'static Packers,
    pub right: &'static RightKernels,
    /// What the integer kernels add to each element of the left operand and of the right one.
    pub offsets: [i32; 2],
    /// Whether the left operand goes through scratch.
    pub packs_left: bool,
    /// Whether the sums do.
    pub stages_sums: bool,
    /// The depth that the kernels sum before the epilogue takes over.
    pub piece: usize,
    /// Whether the epilogue adds those sums to totals of 64 bits.
    pub has_totals: bool,
    /// Whether the epilogue needs the sum of each row of the left operand.
    pub sums_rows: bool,
    /// Whether it needs those of the right one's columns, which an extra row of ones on the left gives.
    pub sums_columns: bool,
    /// Whether the right operand fits the first-level cache, and so can be read in any order.
    pub right_is_small: bool,
}

impl Geometry {
    #[inline]
    pub(super) fn right_bytes(&self, kernels: &RightKernels) -> usize {
        self.columns.saturating_mul(self.depth).saturating_mul(kernels.packers.element_bytes)
    }
}

impl Route {
    /// The cheapest that can read the operands.
    pub fn choose(request: &Request, weights_first: bool) -> Self {
        let path = match request.form {
            Form::Plain => return Self::cheapest(request),
            Form::Blocks { quantizes: true, .. } => Path::Quantized,
            Form::Blocks { .. } => Path::Blocked,
            Form::Panels { .. } => Path::Packed,
        };
        let route = Self::new(request, path, weights_first);
        let widens = |tiles: &OuterKernels| route.right_step_len() == 1 && route.geometry.rows <= tiles.rows;
        let readable = route.right.packers.native || route.right.group > 1 || route.right.in_place.is_some_and(widens);
        if path == Path::Packed && !readable { Self::new(request, Path::Blocked, weights_first) } else { route }
    }

    fn cheapest(request: &Request) -> Self {
        let mut best = (u64::MAX, Path::Blocked, false);
        Self::try_side(request, false, &mut best);
        if !request.picked {
            Self::try_side(request, true, &mut best);
        }
        Self::new(request, best.1, best.2)
    }

    /// Written out, with each path a constant, most of the work folds away or is shared.
    #[inline(always)]
    fn try_side(request: &Request, swapped: bool, best: &mut (u64, Path, bool)) {
        let Request { family, geometry, .. } = request;
        let (right, kind) = if swapped { (geometry.left, family.a) } else { (geometry.right, family.b) };
        // Among floats, zero points are subtracted from panels.
        let in_place = family.sum == Kind::I32 || !request.zero_points[usize::from(!swapped)];
        let contiguous = |stride: isize| in_place && stride == kind.bytes() as isize;
        if contiguous(right.step) {
            Self::try_path(request, Path::Dots, swapped, best);
        }
        if contiguous(right.stride) {
            Self::try_path(request, Path::Streaming, swapped, best);
        }
        Self::try_path(request, Path::Blocked, swapped, best);
    }

    #[inline(always)]
    fn try_path(request: &Request, path: Path, swapped: bool, best: &mut (u64, Path, bool)) {
        if let Some(cost) = Self::new(request, path, swapped).cost(request.caches).filter(|cost| *cost < best.0) {
            *best = (cost, path, swapped);
        }
    }

    #[inline(always)]
    fn new(request: &Request, path: Path, swapped: bool) -> Self {
        let &Request { family, tier, geometry, form, caches, zero_points: [a_zero, b_zero], picked, .. } = request;
        let (mut pairing, geometry, [left_kind, right_kind], [left_zero, right_zero]) = match swapped {
            true => (family.swapped, geometry.swapped(), [family.b, family.a], [b_zero, a_zero]),
            false => (family.direct, geometry, [family.a, family.b], [a_zero, b_zero]),
        };
        let mut offsets = [0, pairing.right[tier.index()].offset];
        if offsets[1] != 0 && matches!(form, Form::Panels { .. }) {
            (pairing, offsets) =
                (family.flipped[usize::from(swapped)], [if left_kind == Kind::I8 { 128 } else { -128 }, 0]);
        }
        let (left, right) = (&pairing.left[tier.index()], &pairing.right[tier.index()]);
        let integers = family.sum == Kind::I32 && geometry.depth > 0;
        let (sums_rows, sums_columns) =
            (integers && (right_zero || offsets[1] != 0), integers && (left_zero || offsets[0] != 0));

        let lane = family.sum.bytes() as isize;
        // Dot tiles load the left operand in vectors, again and again: worth a copy that is aligned.
        let realigns = path == Path::Dots && geometry.columns > 16 * right.tile.dot_columns(1);
        let packs_left = !left.native || geometry.left.step != lane || realigns || picked || path == Path::Quantized;
        let needs_rows = path != Path::Dots || request.has_epilogue || sums_rows;
        let must_stage =
            family.output != family.sum || request.scales_late || request.has_totals || sums_columns || picked;
        let stages_sums = must_stage || (needs_rows && geometry.output.step != lane);
        let right_is_small = geometry.right_bytes(right) <= caches.l1 / 2;
        Self {
            path,
            form,
            swapped,
            geometry,
            left_kind,
            right_kind,
            left,
            right,
            offsets,
            packs_left,
            stages_sums,
            piece: request.piece,
            has_totals: request.has_totals,
            sums_rows,
            sums_columns,
            right_is_small,
        }
    }

    /// The kernels for blocks, if the activations are quantized.
    #[inline]
    pub fn quantized(&self) -> Option<&'static BlockKernels> {
        if let Form::Blocks { kernels, quantizes: true } = self.form { Some(kernels) } else { None }
    }

    /// Elements in one step along the right operand's depth.
    #[inline]
    pub fn right_step_len(&self) -> usize {
        match self.form {
            Form::Plain => 1,
            Form::Panels { group } => group,
            Form::Blocks { kernels, .. } => kernels.record.len,
        }
    }

    /// About how many multiplications of vectors it is worth. Handling the right operand counts as two rows, and
    /// waiting for it as one for every two bytes, since a model's weights come from memory.
    pub fn work(&self) -> u64 {
        let Geometry { rows, columns, depth, .. } = self.geometry;
        let per_vector = self.right.packed.lanes * if self.quantized().is_some() { 2 } else { self.right.group };
        let element_bytes = if matches!(self.form, Form::Blocks { .. }) { 1 } else { self.right_kind.bytes() };
        let elements = (columns as u64).saturating_mul(depth as u64);
        let waiting = elements.saturating_mul(element_bytes as u64) / 2;
        (rows as u64 + 2).saturating_mul(elements / per_vector as u64).saturating_add(waiting)
    }

    /// The rows that `rows` of the left operand take in scratch: transposing writes whole squares.
    #[inline]
    pub fn packed_left_rows(&self, rows: usize) -> usize {
        let (Strides { stride, step }, element) = (self.geometry.left, self.left.element_bytes as isize);
        let transposes = rows > 1 && step != element && stride == element && self.path != Path::Quantized;
        if transposes { rows.next_multiple_of(self.right.packed.lanes) } else { rows }
    }

    /// The size of `depth` elements of the left operand in scratch.
    #[inline]
    pub fn packed_left_bytes(&self, depth: usize) -> usize {
        match self.quantized() {
            Some(kernels) => kernels.record.row_bytes(depth),
            None => depth.div_ceil(self.right.group).saturating_mul(self.right.packed.lane_bytes),
        }
    }
}
