//! The CPUs of the process, on Linux.
//!
//! The kernel keeps a mask for each thread and none for the process. So the process's CPUs are all that any of its
//! threads is known to have had, which `taskset` and cpusets bound, and a pin on one thread does not.

use core::sync::atomic::{AtomicUsize, Ordering};

use libc::pid_t;

/// Enough for the most CPUs that Linux can be built for.
const WORDS: usize = 8192 / usize::BITS as usize;
const THIS_THREAD: pid_t = 0;

type Mask = [usize; WORDS];

static CPUS: [AtomicUsize; WORDS] = [const { AtomicUsize::new(0) }; WORDS];

/// Sees the mask before `main` can pin itself.
// SAFETY: the loader calls each function in this section once, and this one needs nothing to be initialised.
#[unsafe(link_section = ".init_array")]
#[used]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        add_own();
    }
    at_load
};

fn mask_of(thread: pid_t) -> Option<Mask> {
    let mut mask = [0; WORDS];
    // SAFETY: the mask is writable, and has that size.
    (unsafe { libc::sched_getaffinity(thread, size_of::<Mask>(), mask.as_mut_ptr().cast()) } == 0).then_some(mask)
}

fn set_own(mask: &Mask) -> bool {
    // SAFETY: the mask has that size.
    unsafe { libc::sched_setaffinity(THIS_THREAD, size_of::<Mask>(), mask.as_ptr().cast()) == 0 }
}

/// Whether any of the thread's CPUs is new.
fn add(thread: pid_t) -> bool {
    let Some(mask) = mask_of(thread) else { return false };
    let words = CPUS.iter().zip(mask).filter(|&(_, word)| word != 0);
    words.fold(false, |any, (known, word)| any | (word & !known.fetch_or(word, Ordering::Relaxed) != 0))
}

/// Adds this thread's CPUs, and says whether any is new.
pub fn add_own() -> bool {
    add(THIS_THREAD)
}

/// Adds the CPUs of every thread, and those that libgomp took from the main thread.
pub fn survey() {
    // A static library's linker keeps only what is referred to.
    core::hint::black_box(&AT_LOAD);
    add_own();
    for entry in std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten() {
        // A `/proc` from another namespace has other numbers.
        // SAFETY: signal 0 only asks whether the thread is in this process.
        let is_ours = |&thread: &pid_t| unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, 0) == 0 };
        entry.file_name().to_str().and_then(|name| name.parse().ok()).filter(is_ours).map(add);
    }
    #[cfg(not(target_feature = "crt-static"))]
    super::gomp::for_each_cpu(|cpu| {
        let bits = usize::BITS as usize;
        CPUS.get(cpu / bits).map(|word| word.fetch_or(1 << (cpu % bits), Ordering::Relaxed));
    });
}

/// Runs `work` with this thread free to use all of the process's CPUs, and then gives it back its own.
pub fn unpinned<T>(work: impl FnOnce() -> T) -> T {
    let pin = unpin();
    let result = work();
    pin.as_ref().map(set_own);
    result
}

/// Returns the mask that this thread had, if it now has another.
#[inline(never)]
fn unpin() -> Option<Mask> {
    let all = CPUS.each_ref().map(|word| word.load(Ordering::Relaxed));
    mask_of(THIS_THREAD).filter(|own| *own != all && set_own(&all))
}
