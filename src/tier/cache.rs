//! A core's caches: their sizes, which block sizes follow, and how they are best filled.

use core::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use super::arch::caches;

const KIB: usize = 1024;

/// Bytes of first-level data cache and of second-level cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caches {
    pub l1: usize,
    pub l2: usize,
}

impl Caches {
    /// What nearly every core has at least, and what is assumed where the CPU doesn't say.
    pub const COMMON: Self = Self { l1: 32 * KIB, l2: 512 * KIB };

    /// Any sizes are safe: the limits keep blocks from vanishing, and scratch from growing.
    pub fn new(l1: usize, l2: usize) -> Self {
        Self { l1: l1.clamp(64, 256 * KIB), l2: l2.clamp(256, 2048 * KIB) }
    }

    /// The sizes for choices that change a float's rounding. A hybrid CPU's cores report different sizes, and
    /// a result must not depend on which of them ran the probe.
    #[inline]
    pub fn common(self) -> Self {
        Self { l1: self.l1.min(Self::COMMON.l1), l2: self.l2.min(Self::COMMON.l2) }
    }

    #[inline]
    pub fn probed() -> Self {
        /// Both sizes in KiB, 16 bits each.
        static SIZES: AtomicU32 = AtomicU32::new(0);
        let mut sizes = SIZES.load(Ordering::Relaxed) as usize;
        if sizes == 0 {
            let Self { l1, l2 } = Self::reported(caches::bytes(1), caches::bytes(2));
            let found = (((l1 / KIB) << 16) | (l2 / KIB)) as u32;
            // The first answer stands: a hybrid CPU's cores differ, and scratch is sized before it is used.
            sizes =
                SIZES.compare_exchange(0, found, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(found) as usize;
        }
        Self { l1: (sizes >> 16) * KIB, l2: (sizes & 0xffff) * KIB }
    }

    /// Passes over what is missing or absurd.
    #[cold]
    pub fn reported(l1: Option<usize>, l2: Option<usize>) -> Self {
        let (l1, l2) = (l1.filter(|&bytes| bytes >= 8 * KIB), l2.filter(|&bytes| bytes >= 64 * KIB));
        Self::new(l1.unwrap_or(Self::COMMON.l1), l2.unwrap_or(Self::COMMON.l2))
    }
}

/// Whether a few streams that are read a line at a time are better left to the hardware's prefetchers.
#[inline]
pub fn streams_unaided() -> bool {
    /// 0 until it is known, then 1 more than the answer.
    static ANSWER: AtomicU8 = AtomicU8::new(0);
    if ANSWER.load(Ordering::Relaxed) == 0 {
        ANSWER.store(1 + u8::from(caches::prefetches_hurt()), Ordering::Relaxed);
    }
    ANSWER.load(Ordering::Relaxed) == 2
}
