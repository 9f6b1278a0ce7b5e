//! Asks GCC's OpenMP runtime which CPUs the process had. It pins the main thread as it loads, perhaps before we do.

use core::ffi::{CStr, c_int, c_void};
use core::mem::transmute;
use std::ffi::CString;
use std::vec::Vec;

use crate::support::environment::variable;

/// Visits the CPUs of its places, if it is loaded and binds threads.
pub fn for_each_cpu(mut visit: impl FnMut(usize)) {
    if ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"].into_iter().all(|name| variable(name).is_none()) {
        return;
    }
    for path in loaded_copies() {
        // SAFETY: the path is a C string, and a library that is loaded already runs no code.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        if !library.is_null() {
            // SAFETY: the handle is open until its one `dlclose`.
            unsafe {
                visit_places(library, &mut visit);
                libc::dlclose(library);
            }
        }
    }
    // SAFETY: it only clears the message of a failed look-up.
    unsafe { libc::dlerror() };
}

/// By name, since Python loads it outside the global scope, and wheels add a hash to the name of their own.
fn loaded_copies() -> Vec<CString> {
    unsafe extern "C" fn note(object: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader lends a record whose name is null or a C string, and `paths` is the list below.
        unsafe {
            if !(*object).dlpi_name.is_null() {
                let path = CStr::from_ptr((*object).dlpi_name);
                if path.to_bytes().rsplit(|&byte| byte == b'/').next().is_some_and(|name| name.starts_with(b"libgomp"))
                {
                    (*paths.cast::<Vec<CString>>()).push(path.into());
                }
            }
        }
        0
    }
    let mut paths = Vec::<CString>::new();
    // SAFETY: the list has the type that `note` expects, and outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
}

/// # Safety
/// `library` is an open handle.
unsafe fn visit_places(library: *mut c_void, visit: &mut impl FnMut(usize)) -> Option<()> {
    type Places = unsafe extern "C" fn() -> c_int;
    type Size = unsafe extern "C" fn(place: c_int) -> c_int;
    type Cpus = unsafe extern "C" fn(place: c_int, cpus: *mut c_int);
    // SAFETY: the handle is open, these are OpenMP's signatures, and each list has the size of its place.
    unsafe {
        let find = |name: &CStr| Some(libc::dlsym(library, name.as_ptr())).filter(|address| !address.is_null());
        // LLVM's runtime may go by this name too, and asking it would make it start and pin this thread.
        if find(c"__kmpc_fork_call").is_some() {
            return None;
        }
        let places = transmute::<*mut c_void, Places>(find(c"omp_get_num_places")?);
        let size = transmute::<*mut c_void, Size>(find(c"omp_get_place_num_procs")?);
        let list = transmute::<*mut c_void, Cpus>(find(c"omp_get_place_proc_ids")?);
        for place in 0..places() {
            let mut cpus = std::vec![0; usize::try_from(size(place)).ok()?];
            list(place, cpus.as_mut_ptr());
            cpus.into_iter().filter_map(|cpu| usize::try_from(cpu).ok()).for_each(&mut *visit);
        }
    }
    Some(())
}
