//! Blocks in squares. Only the float sums return to rows, after a whole panel.

use core::hint::black_box;
use core::marker::PhantomData;

use super::args::BlockMatrixArgs;
use crate::kernel::PackArgs;
use crate::kernel::matrix::Zipping;
use crate::kernel::quantized::coding::Coding;
use crate::kernel::quantized::panel::Decoded;
use crate::kernel::quantized::sums::{BlockSums, Grid, MAX_TOKENS, MAX_VECTORS, Records};
use crate::kernel::quantized::tile::{BlockTileArgs, add_decoded};
use crate::simd::{CodeDot, Ints, IntsOf, Kernel, SquareMultiply, Vector, Vectors, Zip};

/// Strips of [`MAX_TOKENS`]. Rows `2p` and `2p + 1` of a grid are the first squares and the last
/// of that pair of tokens.
pub struct BlockSquares<D, M, C>(PhantomData<(D, M, C)>);

impl<D: CodeDot, M: SquareMultiply<Vector = IntsOf<D>>, C: Coding> BlockSums<D, C> for BlockSquares<D, M, C>
where
    IntsOf<D>: Zip,
{
    const TOKENS: usize = MAX_TOKENS;
    const VECTORS: usize = D::Base::TILE.code_vectors;

    inline_fns! {
        unsafe fn of_token<V: Vector>(records: &Records, token: usize, at: usize) -> V {
            let [upper, lower] = [token & !1, token | 1].map(|token| records[token].add(at).cast::<i32>().read());
            let square = M::to_squares(Vector::splat(upper), Vector::splat(lower)).0;
            V::load((&raw const square).cast())
        }
        unsafe fn words_of_token(records: &Records, token: usize, at: usize) -> IntsOf<D> {
            Self::of_token::<IntsOf<D>>(records, token, at).word_panel_order()
        }
        unsafe fn of_weights<V: Vector>(values: V, token: usize) -> V {
            let values = Vector::load((&raw const values).cast());
            let squares = <[_; 2]>::from(M::to_squares(values, values));
            V::load((&raw const squares[token % 2]).cast())
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    unsafe fn add_run(
        sums: &mut Grid<IntsOf<D>>,
        records: &Records,
        offset: usize,
        (codes, stride): (*const u8, usize),
        _: &[IntsOf<D>; MAX_VECTORS],
    ) {
        let bytes = size_of::<IntsOf<D>>();
        unrolled!(for part in 0..2 => {
            if part < C::SUB_LEN / bytes {
                let mut pairs = [IntsOf::<D>::zero(); MAX_TOKENS];
                for upper in [0, 2] {
                    let [first, second] = [upper, upper + 1].map(|token| records[token].add(offset + part * bytes));
                    (pairs[upper], pairs[upper + 1]) = IntsOf::<D>::load(first).zip_halves(Vector::load(second));
                }
                unrolled!(for step in 0..4 => {
                    for vector in 0..Self::VECTORS {
                        let columns = Vector::load(codes.add(vector * stride + (4 * part + step) * bytes));
                        for upper in [0, 2] {
                            let square = &mut sums[upper + step % 2][vector];
                            *square = M::accumulate(*square, pairs[upper + step / 2], columns);
                        }
                    }
                });
            }
        });
    }
}

impl<D: CodeDot, M: SquareMultiply<Vector = IntsOf<D>>, C: Coding> Kernel for BlockSquares<D, M, C>
where
    IntsOf<D>: Zip,
{
    type Args = BlockMatrixArgs;

    #[inline(always)]
    unsafe fn run(&BlockMatrixArgs { ref first, strips, spare, .. }: &BlockMatrixArgs) {
        let (bytes, block_bytes) = (size_of::<IntsOf<D>>(), Decoded::<D::Base, C>::BYTES);
        for vector in 0..Self::VECTORS {
            for at in (0..first.blocks).map(|block| vector * first.vector_stride + block * block_bytes) {
                Zipping::<IntsOf<D>, false>::run(&PackArgs {
                    source: first.panel.add(at),
                    source_stride: bytes as isize,
                    rows: C::LEN / 4,
                    columns: 1,
                    target: spare.add(at),
                    target_stride: bytes,
                    panel_stride: 0,
                });
            }
        }
        for strip in 0..strips {
            let (tile, mut squares) = (first.below(strip * MAX_TOKENS), [[M::Vector::zero(); MAX_VECTORS]; MAX_TOKENS]);
            let place = |token: usize, vector: usize| tile.below(token).sums.add(vector * bytes);
            for upper in [0, 2] {
                for vector in 0..Self::VECTORS {
                    (squares[upper][vector], squares[upper + 1][vector]) =
                        M::to_squares(Vector::load(place(upper, vector)), Vector::load(place(upper + 1, vector)));
                }
            }
            // They stay in registers, unless totals of sub-blocks need those.
            let sums = if C::SUBS > 1 { black_box(&raw mut squares) } else { &raw mut squares };
            let held = BlockTileArgs { sums: sums.cast(), sums_stride: (MAX_VECTORS * bytes) as isize, ..tile };
            for index in 0..tile.blocks {
                add_decoded::<D, C, Self>(&held, index, (spare.add(index * block_bytes), C::SUB_LEN / 4 * bytes));
            }
            for upper in [0, 2] {
                for vector in 0..Self::VECTORS {
                    let (first, second) = M::to_rows(squares[upper][vector], squares[upper + 1][vector]);
                    first.store(place(upper, vector));
                    second.store(place(upper + 1, vector));
                }
            }
        }
    }
}
