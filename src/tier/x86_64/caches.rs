//! What the CPU says of its caches.

use raw_cpuid::{CacheType, CpuId};

/// The size of the cache for data at that level.
pub fn bytes(level: u8) -> Option<usize> {
    let mut caches = CpuId::new().get_cache_parameters()?;
    let cache = caches.find(|cache| cache.level() == level && cache.cache_type() != CacheType::Instruction)?;
    Some(
        cache
            .sets()
            .saturating_mul(cache.associativity() * cache.physical_line_partitions() * cache.coherency_line_size()),
    )
}

/// On AMD's cores with AVX-512, a software prefetch costs a stream up to a fifth of its rate.
pub fn prefetches_hurt() -> bool {
    let cpu = CpuId::new();
    cpu.get_vendor_info().is_some_and(|vendor| vendor.as_str() == "AuthenticAMD")
        && cpu.get_extended_feature_info().is_some_and(|features| features.has_avx512f())
}
