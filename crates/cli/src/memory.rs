//! Refusing sizes that don't fit. Where the OS overcommits, an allocation succeeds and the process is
//! killed later, so a fallible allocation is not enough.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::cgroup;

const MIB: u128 = 1 << 20;
/// Below this, asking the OS would cost more than the product.
const ALWAYS_FITS: u128 = 16 * MIB;

/// Fails unless this many more bytes can be filled.
pub fn ensure_room(bytes: u128) -> Result<()> {
    if bytes > ALWAYS_FITS {
        let available = available_bytes();
        ensure!(
            bytes <= available,
            "needs {} MiB of memory, and {} MiB are available",
            bytes.div_ceil(MIB),
            available / MIB
        );
    }
    Ok(())
}

/// Collects `values`, with an error in place of an abort when the allocation fails.
pub fn try_collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(values.len()).with_context(|| format!("no room for {} values", values.len()))?;
    buffer.extend(values);
    Ok(buffer)
}

fn available_bytes() -> u128 {
    let ram = MemoryRefreshKind::nothing().with_ram();
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(ram));
    let container = cgroup::room(Path::new("/proc/self"));
    // An OS that sysinfo doesn't know reports 0.
    let host = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    host.into_iter().chain(container).min().map_or(isize::MAX as u128, u128::from)
}
