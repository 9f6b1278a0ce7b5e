//! Tiles of squares: two rows by two columns in each register.
//!
//! ```text
//!  two rows of the left operand     two steps of a panel          Both operands are zipped first, so that
//!  a0 a1 a2 a3  ─►  a0 a1 b0 b1     w0 x0 y0 z0  ─►  w0 w1 x0 x1   half of a register is one line, two lanes
//!  b0 b1 b2 b3      a2 a3 b2 b3     w1 x1 y1 z1      y0 y1 z0 z1   deep. The numbers are steps of depth.
//! ```

use core::marker::PhantomData;

use crate::kernel::{OuterArgs, PackArgs};
use crate::simd::{Kernel, MAX_ROWS, SquareMultiply, Vector, Zip, hidden, opaque};

/// Zips each even row with the next, by lanes or by `HALVES`. The `columns` are whole vectors, and the target may be the source.
pub struct Zipping<V, const HALVES: bool>(PhantomData<V>);

impl<V: Zip, const HALVES: bool> Kernel for Zipping<V, HALVES> {
    type Args = PackArgs;

    #[inline(always)]
    unsafe fn run(&PackArgs { source, source_stride, rows, columns, target, target_stride, .. }: &PackArgs) {
        for pair in 0..rows / 2 {
            let (from, to) = (source.offset(2 * pair as isize * source_stride), target.add(2 * pair * target_stride));
            for at in (0..columns).map(|vector| vector * size_of::<V>()) {
                let (upper, lower) = (V::load(from.add(at)), V::load(from.offset(source_stride).add(at)));
                let (first, second) = if HALVES { upper.zip_halves(lower) } else { upper.zip(lower) };
                first.store(to.add(at));
                second.store(to.add(target_stride + at));
            }
        }
    }
}

/// The vectors across a panel.
pub const SQUARE_VECTORS: usize = 4;

/// That many pairs of rows, repeated over the panels.
pub struct Squares<M, const PAIRS: usize>(PhantomData<M>);

impl<M: SquareMultiply, const PAIRS: usize> Kernel for Squares<M, PAIRS> {
    type Args = OuterArgs;

    #[inline(always)]
    unsafe fn run(&strip: &OuterArgs) {
        /// The panel comes from the second-level cache.
        const AHEAD: isize = 512;
        let (bytes, lanes) = (size_of::<M::Vector>(), M::Vector::LANES);
        let step_bytes = SQUARE_VECTORS * bytes;
        let mut rows = [strip.left; MAX_ROWS];
        for row in 1..2 * PAIRS {
            rows[row] = hidden(strip.left.offset(row as isize * strip.left_stride));
        }
        for panel in 0..strip.columns / (SQUARE_VECTORS * lanes) {
            let mut right = strip.right.offset(panel as isize * strip.panel_stride);
            let (mut squares, mut left) = ([[[M::Vector::zero(); 2]; SQUARE_VECTORS]; PAIRS], 0);
            while left < strip.depth / lanes * bytes {
                unrolled!(for half in 0..2 => {
                    let mut pairs = [M::Vector::zero(); PAIRS];
                    for pair in 0..PAIRS {
                        pairs[pair] = Vector::load(rows[2 * pair + half].add(left));
                    }
                    unrolled!(for side in 0..2 => {
                        let step = (2 * half + side) * step_bytes;
                        M::Vector::prefetch(right, AHEAD + step as isize);
                        for vector in 0..SQUARE_VECTORS {
                            let columns = Vector::load(right.add(step + vector * bytes));
                            for pair in 0..PAIRS {
                                let square = &mut squares[pair][vector][side];
                                *square = M::accumulate(*square, pairs[pair], columns);
                            }
                        }
                    });
                });
                (left, right) = (opaque(left + bytes), right.add(lanes * step_bytes));
            }
            for pair in 0..PAIRS {
                for vector in 0..SQUARE_VECTORS {
                    let (upper, lower) = M::to_rows(squares[pair][vector][0], squares[pair][vector][1]);
                    for (row, sums) in [(2 * pair, upper), (2 * pair + 1, lower)] {
                        let to = strip
                            .sums
                            .offset(row as isize * strip.sums_stride)
                            .add(panel * step_bytes + vector * bytes);
                        if strip.scaling.beta == 0.0 { sums } else { sums.add(Vector::load(to)) }.store(to);
                    }
                }
            }
        }
    }
}
