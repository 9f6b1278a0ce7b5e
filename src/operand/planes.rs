//! Blocks whose scales lie apart from their codes.

use super::matrix::Matrix;
use crate::format::Format;
use crate::kernel::quantized::MAX_BLOCK_BYTES;
use crate::simd::MAX_LANES;

/// Where the two planes start. Both hold the blocks in the same order, so a block's codes lead to its scales.
#[derive(Clone, Copy)]
pub struct Planes {
    pub format: Format,
    pub codes: *const u8,
    pub scales: *const u8,
}

/// A block for each of a vector's worth of rows.
pub struct BlockRows(pub [[u8; MAX_BLOCK_BYTES]; MAX_LANES]);

impl BlockRows {
    pub const ZEROS: Self = Self([[0; MAX_BLOCK_BYTES]; MAX_LANES]);

    #[inline]
    pub fn matrix(&self) -> Matrix {
        Matrix { start: self.0.as_ptr().cast_mut().cast(), stride: MAX_BLOCK_BYTES as isize, step: 0 }
    }
}

impl Planes {
    /// The blocks whose codes start the first `rows` of `codes`.
    ///
    /// # Safety
    /// As for [`join`](Self::join), with each of them.
    pub unsafe fn join_rows(&self, codes: Matrix, rows: usize) -> BlockRows {
        let mut joined = BlockRows::ZEROS;
        // SAFETY: the contracts agree.
        (0..rows).for_each(|row| joined.0[row] = unsafe { self.join(codes.at(row, 0).start) });
        joined
    }

    /// The block whose codes are at `codes`, as a GGUF file would store it.
    ///
    /// # Safety
    /// That is one of the blocks, and both planes are readable.
    pub unsafe fn join(&self, codes: *const u8) -> [u8; MAX_BLOCK_BYTES] {
        let (mut block, place, len) = ([0; MAX_BLOCK_BYTES], self.format.scales(), self.format.code_bytes(true));
        let index = (codes.addr() - self.codes.addr()) / len;
        // SAFETY: each plane has its part of that block.
        let parts = unsafe {
            [(codes, len), (self.scales.add(index * place.len()), place.len())]
                .map(|(start, len)| core::slice::from_raw_parts(start, len))
        };
        block[..place.start].copy_from_slice(&parts[0][..place.start]);
        block[place.end..len + place.len()].copy_from_slice(&parts[0][place.start..]);
        block[place].copy_from_slice(parts[1]);
        block
    }
}
