//! What the OS says of the caches.

/// The size of the first core's cache for data at that level.
#[cfg(all(feature = "std", any(target_os = "linux", target_os = "android"), not(miri)))]
pub fn bytes(level: u8) -> Option<usize> {
    let read =
        |index, name| std::fs::read_to_string(std::format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"));
    let holds_data = |&index: &usize| {
        read(index, "level").is_ok_and(|found| found.trim().parse() == Ok(level))
            && read(index, "type").is_ok_and(|kind| kind.trim() != "Instruction")
    };
    // `std` aborts if it can't allocate a path.
    let index = crate::support::has_room(1 << 16).then(|| (0..4).find(holds_data))??;
    read(index, "size").ok()?.trim().strip_suffix('K')?.parse::<usize>().ok()?.checked_mul(1024)
}

#[cfg(all(feature = "std", target_vendor = "apple", not(miri)))]
pub fn bytes(level: u8) -> Option<usize> {
    let (name, mut size, mut len) = (if level == 1 { c"hw.l1dcachesize" } else { c"hw.l2cachesize" }, 0_u64, 8);
    // SAFETY: the name is a C string, and `size` has `len` writable bytes.
    let status =
        unsafe { libc::sysctlbyname(name.as_ptr(), (&raw mut size).cast(), &raw mut len, core::ptr::null_mut(), 0) };
    (status == 0).then_some(size as usize)
}

#[cfg(not(all(feature = "std", any(target_os = "linux", target_os = "android", target_vendor = "apple"), not(miri))))]
pub fn bytes(_level: u8) -> Option<usize> {
    None
}

pub fn prefetches_hurt() -> bool {
    false
}
