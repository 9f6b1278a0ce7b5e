//! Windows, which can only unload a library, and systems of which nothing is known.

pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn unblock_faults() {}

pub fn call_in_forked_children(_hook: extern "C" fn()) -> bool {
    true
}

/// Makes `FreeLibrary` leave the DLL that holds this code, if it is in one.
pub fn stay_loaded() {
    #[cfg(all(windows, not(miri)))]
    {
        use core::ffi::c_void;

        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
        }
        const PIN: u32 = 1;
        const FROM_ADDRESS: u32 = 4;
        let mut module = core::ptr::null_mut();
        // SAFETY: with `FROM_ADDRESS` the name is any address in the module, and is not read.
        unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, stay_loaded as *const u16, &raw mut module) };
    }
}
