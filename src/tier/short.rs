//! Partial loads and stores for little-endian tiers that have no cheap mask.

/// The `0..=8` bytes at `from`, then zeros. Two loads that overlap cover any length.
#[inline(always)]
unsafe fn read_word(from: *const u8, bytes: usize) -> u64 {
    if bytes >= 4 {
        let (first, last) = (from.cast::<u32>(), from.add(bytes - 4).cast::<u32>());
        u64::from(first.read_unaligned()) | u64::from(last.read_unaligned()) << (8 * (bytes - 4))
    } else if bytes >= 2 {
        u64::from(from.cast::<u16>().read_unaligned()) | u64::from(*from.add(bytes - 1)) << (8 * (bytes - 1))
    } else if bytes == 1 {
        u64::from(*from)
    } else {
        0
    }
}

/// The `0..=16` bytes at `from`, then zeros.
///
/// # Safety
/// Those bytes are readable.
#[inline(always)]
pub unsafe fn read(from: *const u8, bytes: usize) -> [u64; 2] {
    if bytes == 16 {
        from.cast::<[u64; 2]>().read_unaligned()
    } else if bytes >= 8 {
        [from.cast::<u64>().read_unaligned(), read_word(from.add(8), bytes - 8)]
    } else {
        [read_word(from, bytes), 0]
    }
}

/// Writes the first 0, 4, 8, 12 or 16 bytes of `value`.
///
/// # Safety
/// Those bytes are writable.
#[inline(always)]
pub unsafe fn write(value: [u64; 2], to: *mut u8, bytes: usize) {
    if bytes == 16 {
        to.cast::<[u64; 2]>().write_unaligned(value);
    } else if bytes >= 8 {
        to.cast::<u64>().write_unaligned(value[0]);
        if bytes == 12 {
            to.add(8).cast::<u32>().write_unaligned(value[1] as u32);
        }
    } else if bytes == 4 {
        to.cast::<u32>().write_unaligned(value[0] as u32);
    }
}
