//! Blocks whose scales lie apart from their codes.

use crate::format::Format;
use crate::kernel::quantized::MAX_BLOCK_BYTES;

/// Where the two planes start. Both hold the blocks in the same order, so a block's codes lead to its scales.
#[derive(Clone, Copy)]
pub struct Planes {
    pub format: Format,
    pub codes: *const u8,
    pub scales: *const u8,
}

impl Planes {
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
