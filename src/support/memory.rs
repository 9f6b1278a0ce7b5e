//! Allocation that can fail.

use alloc::vec::Vec;

pub const CACHE_LINE: usize = 64;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct CacheLine(#[allow(dead_code, reason = "reached through raw pointers")] pub [u8; CACHE_LINE]);

/// Makes room for `count` elements in a list whose contents don't matter, or gives the bytes that it lacks.
pub fn reserve<T>(list: &mut Vec<T>, count: usize) -> Result<(), usize> {
    if list.capacity() < count {
        // Free first: old and new together would pass the limit.
        *list = Vec::new();
        list.try_reserve_exact(count).map_err(|_| count.saturating_mul(size_of::<T>()))?;
    }
    Ok(())
}

/// Asks for huge pages under memory that is yet to be written. Faulting in small ones takes longer than packing does.
pub fn prefer_huge_pages<T>(_room: &mut [core::mem::MaybeUninit<T>]) {
    #[cfg(all(feature = "std", target_os = "linux", not(miri)))]
    {
        const HUGE: usize = 2 << 20;
        let (start, bytes) = (_room.as_mut_ptr().cast::<u8>(), size_of_val(_room));
        let skipped = start.addr().wrapping_neg() % HUGE;
        if bytes >= skipped + HUGE {
            // SAFETY: these are whole pages of the room, and the advice changes nothing that they hold.
            unsafe { libc::madvise(start.add(skipped).cast(), (bytes - skipped) / HUGE * HUGE, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Whether that much could be allocated just now, for steps in which `std` or the C library would abort.
#[cfg(feature = "std")]
#[cold]
pub fn has_room(bytes: usize) -> bool {
    core::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}
