//! Transposes a few columns of the right operand for the outer-product tiles, and a few rows of their sums back.

use core::marker::PhantomData;
use core::mem::transmute_copy;

use crate::kernel::pack::PackArgs;
use crate::simd::{BaseInts, Ints, Kernel, Lane, MAX_LANES, Vector, Vectors, opaque, transpose_sections};

/// Transposes within sections: all four vectors of `f32`s, or each two of `f64`s.
#[inline(always)]
unsafe fn turned<V: Vector>([a, b, c, d]: [V; 4]) -> [V; 4] {
    match V::SECTION_LANES {
        4 => transpose_sections([a, b, c, d]),
        _ => [a.unzip(b).0, a.unzip(b).1, c.unzip(d).0, c.unzip(d).1],
    }
}

/// As [`Transposing`](crate::kernel::Transposing) into plain rows, for vectors whose sections are 16 bytes.
///
/// Loads put the sections in their places, so it takes four steps of depth at a time, and not a whole square.
pub struct Turn<B, V>(PhantomData<(B, V)>);

impl<B: Vectors, V: Vector> Kernel for Turn<B, V> {
    type Args = PackArgs;

    #[inline(always)]
    unsafe fn run(&PackArgs { source, source_stride, rows, columns: depth, target, target_stride, .. }: &PackArgs) {
        let lane = size_of::<V::Lane>();
        if depth < 4 {
            let (last, mut row) = (depth - 1, 0);
            while row < rows {
                let from = source.offset(row as isize * source_stride).cast::<V::Lane>();
                for step in [0, last / 2, last] {
                    target
                        .add(step * target_stride + row * lane)
                        .cast::<V::Lane>()
                        .write(from.add(step).read_unaligned());
                }
                row = opaque(row + 1);
            }
            return;
        }
        for top in (0..rows).step_by(V::LANES) {
            // Rows beyond the last repeat it. A section has only two steps of `f64`s, so each row gives two.
            let (mut each, mut starts) =
                ([source.offset(top as isize * source_stride); MAX_LANES], [source; MAX_LANES]);
            for row in 1..V::LANES {
                each[row] = each[row - 1].offset(if top + row < rows { source_stride } else { 0 });
            }
            for place in 0..BaseInts::<B>::LANES {
                let (section, within) = (place / 4, place % 4);
                starts[place] =
                    each[section * V::SECTION_LANES + within % V::SECTION_LANES].add(within / V::SECTION_LANES * 16);
            }
            let mut next = 0;
            while next < depth {
                // The last four step back to end at the depth.
                let first = opaque(next.min(depth - 4));
                let steps = turned::<V>(transmute_copy(&BaseInts::<B>::load_sections(&starts, first * lane)));
                for step in 0..4 {
                    steps[step].store(target.add((first + step) * target_stride + top * lane));
                }
                next += 4;
            }
        }
    }
}

/// Turns rows into columns, and writes nothing else.
///
/// A kernel's caller promises that the elements are readable and their places writable; and that there are
/// four rows or more, or else two or three and no gaps in the target.
pub struct TurnBack<V>(PhantomData<V>);

impl<V: Vector> TurnBack<V> {
    #[inline(always)]
    unsafe fn one_by_one(&PackArgs { source, source_stride, rows, columns, target, target_stride, .. }: &PackArgs) {
        for row in 0..rows {
            let from = source.offset(row as isize * source_stride).cast::<V::Lane>();
            let (mut to, mut column) = (target.cast::<V::Lane>().add(row), 0);
            while column < columns {
                to.write(from.add(column).read());
                (to, column) = (to.wrapping_byte_add(target_stride), opaque(column + 1));
            }
        }
    }

    /// The compiler finds the shuffles.
    #[inline(always)]
    unsafe fn interleave<const ROWS: usize>(&PackArgs { source, source_stride, columns, target, .. }: &PackArgs) {
        let mut next = 0;
        while next < columns {
            let first = opaque(next.min(columns - V::LANES));
            let (mut rows, to) = ([[V::Lane::ZERO; MAX_LANES]; ROWS], target.cast::<V::Lane>().add(first * ROWS));
            for row in 0..ROWS {
                V::load(source.offset(row as isize * source_stride).add(first * size_of::<V::Lane>()))
                    .store(rows[row].as_mut_ptr().cast());
            }
            for column in 0..V::LANES {
                for row in 0..ROWS {
                    to.add(column * ROWS + row).write(rows[row][column]);
                }
            }
            next += V::LANES;
        }
    }
}

impl<V: Vector> Kernel for TurnBack<V> {
    type Args = PackArgs;

    #[inline(always)]
    unsafe fn run(args @ &PackArgs { source, source_stride, rows, columns, target, target_stride, .. }: &PackArgs) {
        let lane = size_of::<V::Lane>();
        match rows {
            _ if columns < V::LANES => return Self::one_by_one(args),
            2 => return Self::interleave::<2>(args),
            3 => return Self::interleave::<3>(args),
            _ => {}
        }
        // The last four rows, and the last vector of columns, step back.
        for left in (0..columns).step_by(V::LANES).map(|left| left.min(columns - V::LANES)) {
            for top in (0..rows).step_by(4).map(|top| top.min(rows - 4)) {
                let (mut four, mut to) = ([V::zero(); 4], target.add(left * target_stride + top * lane));
                for row in 0..4 {
                    four[row] = V::load(source.offset((top + row) as isize * source_stride).add(left * lane));
                }
                let four = turned(four);
                for column in 0..V::LANES {
                    for half in 0..4 / V::SECTION_LANES {
                        let vector = &raw const four[column % V::SECTION_LANES + 2 * half];
                        to.cast::<[u8; 16]>()
                            .add(half)
                            .write(*vector.cast::<[u8; 16]>().add(column / V::SECTION_LANES));
                    }
                    to = to.wrapping_add(target_stride);
                }
            }
        }
    }
}
