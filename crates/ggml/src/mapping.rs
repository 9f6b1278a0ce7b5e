//! Lets go of a mapped file's pages. llama.cpp keeps the model mapped, so they would be a second copy of packed weights.

/// Takes the whole pages of `bytes` out of this process's resident set, if they are a shared, read-only mapping.
/// They read the same afterwards.
#[cfg(target_os = "linux")]
pub fn release(bytes: &[u8]) {
    // SAFETY: it only reports a constant.
    let Ok(page @ 1..) = usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }) else { return };
    let range = bytes.as_ptr_range();
    let (start, end) = (range.start.addr().next_multiple_of(page), range.end.addr() / page * page);
    if start < end && is_shared_and_read_only(start, end) == Some(true) {
        // SAFETY: the pages of a shared mapping come back from its file, so no byte changes.
        unsafe { libc::madvise(range.start.with_addr(start).cast_mut().cast(), end - start, libc::MADV_DONTNEED) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn release(_: &[u8]) {}

/// The same advice would zero private memory.
#[cfg(target_os = "linux")]
fn is_shared_and_read_only(start: usize, end: usize) -> Option<bool> {
    use std::io::Read;

    // Unlike reading by lines, this reports a lack of memory.
    let mut maps = Vec::new();
    std::fs::File::open("/proc/self/maps").ok()?.read_to_end(&mut maps).ok()?;
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.split(|byte| b"- ".contains(byte));
        let mut address = || usize::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok();
        let (first, last) = (address()?, address()?);
        let permissions = line.split(|&byte| byte == b' ').nth(1)?;
        (first <= start && end <= last).then_some(permissions == b"r--s")
    })
}
