//! Whether the CPU has AMX's tile registers, and whether this process may use them.

use core::arch::asm;
use core::sync::atomic::{AtomicU8, Ordering};

/// The tiles' two parts of the state that `xsave` keeps.
const TILE_CONFIG: u32 = 17;
const TILE_DATA: u32 = 18;

const UNASKED: u8 = 0;
const GRANTED: u8 = 1;
const REFUSED: u8 = 2;
static ANSWER: AtomicU8 = AtomicU8::new(UNASKED);

/// Every CPU with tiles has both kinds of product, unless a hypervisor hides one.
pub fn cpu_has_amx() -> bool {
    #[cfg(not(any(target_env = "sgx", miri)))]
    return raw_cpuid::CpuId::new()
        .get_extended_feature_info()
        .is_some_and(|features| features.has_amx_tile() && features.has_amx_int8() && features.has_amx_bf16());
    #[cfg(any(target_env = "sgx", miri))]
    false
}

/// Whether the OS keeps the tiles when it switches threads.
pub fn is_saved() -> bool {
    let both = 1 << TILE_CONFIG | 1 << TILE_DATA;
    // SAFETY: AVX is usable only where the OS has switched `xgetbv` on.
    usable!("avx") && unsafe { core::arch::x86_64::_xgetbv(0) } & both == both
}

pub fn is_not_refused() -> bool {
    ANSWER.load(Ordering::Relaxed) != REFUSED
}

/// Asks once. It enlarges every signal frame of the process, so Linux refuses if a thread's signal stack is too small.
pub fn ask() -> bool {
    if ANSWER.load(Ordering::Acquire) == UNASKED {
        let is_granted = !cfg!(any(target_os = "linux", target_os = "android")) || ask_linux();
        let answer = if is_granted { GRANTED } else { REFUSED };
        let _ = ANSWER.compare_exchange(UNASKED, answer, Ordering::AcqRel, Ordering::Acquire);
    }
    is_not_refused()
}

/// Not through `libc`, which only comes with `std`.
fn ask_linux() -> bool {
    const ARCH_PRCTL: isize = 158;
    const ARCH_REQ_XCOMP_PERM: usize = 0x1023;
    let status: isize;
    // SAFETY: this call takes no pointer, and changes only what the process is permitted.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") ARCH_PRCTL => status, in("rdi") ARCH_REQ_XCOMP_PERM, in("rsi") TILE_DATA as usize,
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    status == 0
}
