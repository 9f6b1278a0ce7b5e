//! Systems with signals, `fork` and `dlclose`.

use core::ffi::c_int;
use core::mem::zeroed;
use core::ptr::null_mut;

/// A thread raises these itself. Blocked, they would kill the process and never reach its handlers.
const FAULTS: [c_int; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];

/// Runs `work` with every signal but the faults blocked on this thread.
pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: a set is plain integers, and each pointer is to a live one.
    let before = unsafe {
        let (mut blocked, mut before) = (zeroed(), zeroed());
        libc::sigfillset(&raw mut blocked);
        for fault in FAULTS {
            libc::sigdelset(&raw mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const blocked, &raw mut before);
        before
    };
    let result = work();
    // SAFETY: it only reads the set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, null_mut()) };
    result
}

/// For a worker, whose spawner may have had them blocked.
pub fn unblock_faults() {
    // SAFETY: a set is plain integers, and each pointer is to a live one.
    unsafe {
        let mut faults = zeroed();
        libc::sigemptyset(&raw mut faults);
        for fault in FAULTS {
            libc::sigaddset(&raw mut faults, fault);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const faults, null_mut());
    }
}

/// False if there was no memory to note it.
pub fn call_in_forked_children(hook: extern "C" fn()) -> bool {
    // SAFETY: the hook is a safe function, whose code `stay_loaded` keeps.
    unsafe { libc::pthread_atfork(None, None, Some(hook)) == 0 }
}

/// Makes `dlclose` leave the shared library that holds this code, if it is in one.
pub fn stay_loaded() {
    // SAFETY: the record is plain pointers, its name is the loader's C string, and nothing new is loaded.
    #[cfg(not(target_feature = "crt-static"))]
    unsafe {
        let mut object: libc::Dl_info = zeroed();
        if libc::dladdr(stay_loaded as *const _, &raw mut object) != 0
            && !object.dli_fname.is_null()
            && libc::dlopen(object.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE).is_null()
        {
            // This is the program itself, which is never unloaded. Leave it no message to find.
            libc::dlerror();
        }
    }
}
