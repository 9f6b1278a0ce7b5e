//! Tiles of dot products.

use core::marker::PhantomData;

use super::args::DirectArgs;
use crate::kernel::scaling::Scaling;
use crate::simd::{CornerKernel, Lane, MAX_LANES, Vector, hidden, opaque, totals};

/// The most rows and columns of a tile that is not a single row.
pub const MAX_DOT_SIDE: usize = 4;
/// The columns of the tile for a matvec.
pub const MATVEC_COLUMNS: usize = 8;

/// Both operands run along the depth. The sums may have any strides.
pub struct DotTile<V, const ROWS: usize, const COLUMNS: usize>(PhantomData<V>);

type Lines<const ROWS: usize, const COLUMNS: usize> = ([*const u8; ROWS], [*const u8; COLUMNS]);

impl<V: Vector, const ROWS: usize, const COLUMNS: usize> DotTile<V, ROWS, COLUMNS> {
    /// Sets of sums that take steps in turn, where one would wait for itself.
    const CHAINS: usize = 4_usize.div_ceil(ROWS * COLUMNS);

    /// Adds the vectors at `offset`, or that many `lanes` of them.
    #[inline(always)]
    unsafe fn step(
        sums: &mut [[V; COLUMNS]; ROWS],
        (rows, columns): &Lines<ROWS, COLUMNS>,
        offset: usize,
        lanes: Option<usize>,
    ) {
        let mut held = [V::zero(); ROWS];
        for row in 0..ROWS {
            held[row] = Self::load(rows[row].add(offset), lanes);
        }
        for column in 0..COLUMNS {
            let right = Self::load(columns[column].add(offset), lanes);
            for row in 0..ROWS {
                sums[row][column] = right.mul_add(held[row], sums[row][column]);
            }
        }
    }

    #[inline(always)]
    unsafe fn load(from: *const u8, lanes: Option<usize>) -> V {
        if let Some(lanes) = lanes { V::load_part(from, lanes) } else { V::load(from) }
    }

    #[inline(always)]
    unsafe fn multiply(lines: &Lines<ROWS, COLUMNS>, depth: usize) -> [[V; COLUMNS]; ROWS] {
        let (whole, vector) = ((depth - 1) / V::LANES, size_of::<V>());
        let (mut sums, mut offset, end) = ([[V::zero(); COLUMNS]; ROWS], 0, whole * vector);
        Self::step(&mut sums, lines, end, Some(depth - whole * V::LANES));
        if Self::CHAINS > 1 && whole >= 2 * Self::CHAINS {
            let mut each = [[[V::zero(); COLUMNS]; ROWS]; 4];
            each[0] = sums;
            while offset + Self::CHAINS * vector <= end {
                for chain in 0..Self::CHAINS {
                    Self::step(&mut each[chain], lines, offset + chain * vector, None);
                }
                offset = opaque(offset + Self::CHAINS * vector);
            }
            sums = each[0];
            for index in ROWS * COLUMNS..Self::CHAINS * ROWS * COLUMNS {
                let (chain, row, column) = (index / COLUMNS / ROWS, index / COLUMNS % ROWS, index % COLUMNS);
                sums[row][column] = sums[row][column].add(each[chain][row][column]);
            }
        }
        while offset < end {
            Self::step(&mut sums, lines, offset, None);
            offset = opaque(offset + vector);
        }
        sums
    }

    #[inline(always)]
    unsafe fn store(sums: &[[V; COLUMNS]; ROWS], to: *mut u8, args: &DirectArgs) {
        let (mut values, count) = ([V::zero(); MAX_LANES], ROWS * COLUMNS);
        for group in 0..count.div_ceil(V::LANES) {
            let (mut vectors, first) = ([V::zero(); MAX_LANES], group * V::LANES);
            for lane in 0..V::LANES {
                if first + lane < count {
                    vectors[lane] = sums[(first + lane) / COLUMNS][(first + lane) % COLUMNS];
                }
            }
            values[group] = totals(vectors, V::LANES.min(count - first));
        }
        // Through memory, which leaves the shuffles' port to the totals.
        let mut kept = core::mem::MaybeUninit::<[V; MAX_LANES]>::uninit();
        kept.as_mut_ptr().cast::<V>().copy_from_nonoverlapping(values.as_ptr(), count.div_ceil(V::LANES));
        let values = if count > 2 { hidden(kept.as_ptr()) } else { kept.as_ptr() }.cast::<V::Lane>();
        if let Some(scaling) = args.scaling() {
            return store_scaled(values, [ROWS, COLUMNS], to, args, scaling);
        }
        for row in 0..ROWS {
            let to = hidden(to.offset(row as isize * args.sums_stride)).cast_mut();
            for column in 0..COLUMNS {
                to.offset(column as isize * args.sums_step)
                    .cast::<V::Lane>()
                    .write(*values.add(row * COLUMNS + column));
            }
        }
    }
}

#[inline(never)]
unsafe fn store_scaled<T: Lane>(
    values: *const T,
    [rows, columns]: [usize; 2],
    to: *mut u8,
    args: &DirectArgs,
    scaling: Scaling,
) {
    let (alpha, beta) = (T::from_f64(scaling.alpha), scaling.nonzero_beta());
    for row in 0..rows {
        for column in 0..columns {
            let to = to.offset(row as isize * args.sums_stride + column as isize * args.sums_step).cast::<T>();
            let value = (*values.add(row * columns + column)).times(alpha);
            value.update(to, beta);
        }
    }
}

impl<V: Vector, const ROWS: usize, const COLUMNS: usize> CornerKernel for DotTile<V, ROWS, COLUMNS> {
    type Args = DirectArgs;

    #[inline(always)]
    unsafe fn run(mut args: &DirectArgs, mut left: *const u8, mut right: *const u8, mut to: *mut u8) {
        let mut count = args.repeats.count;
        loop {
            let mut lines = ([left; ROWS], [right; COLUMNS]);
            for row in 1..ROWS {
                lines.0[row] = hidden(lines.0[row - 1].offset(args.left_stride));
            }
            for column in 1..COLUMNS {
                lines.1[column] = hidden(lines.1[column - 1].offset(args.right_stride));
            }
            let sums = Self::multiply(&lines, args.depth);
            args = &*hidden(args);
            Self::store(&sums, to, args);
            count -= 1;
            if count == 0 {
                return;
            }
            (left, right, to) =
                (left.offset(args.repeats.left), right.offset(args.repeats.right), to.offset(args.repeats.sums));
        }
    }
}
