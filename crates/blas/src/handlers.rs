//! Finds the program's own error handlers.
//!
//! This library defines none: its own would clash with a program's in a static link, and would take over the errors
//! of every other BLAS and LAPACK routine when preloaded.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicI32;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Handlers {
    pub xerbla: Option<unsafe extern "C" fn(routine: *const c_char, position: *const c_int, length: usize)>,
    pub cblas_xerbla: Option<unsafe extern "C" fn(number: c_int, routine: *const c_char, format: *const c_char, ...)>,
    /// The reference CBLAS's `RowMajorStrg`, which makes a handler swap some positions unless it is 0.
    pub row_major_flag: Option<&'static AtomicI32>,
    /// Symbols of MKL's shared and static libraries.
    mkl: [Option<unsafe extern "C" fn()>; 2],
}

/// Leaves out the defaults of other BLAS libraries, some of which end the process.
pub fn find() -> Handlers {
    let found = search::find();
    // Beside MKL, `cblas_xerbla` takes a name and then a number, whoever wrote it.
    let has_mkl = found.mkl.iter().any(Option::is_some);
    Handlers {
        xerbla: found.xerbla.filter(|&handler| !is_in_a_blas(handler as *const c_void)),
        cblas_xerbla: found.cblas_xerbla.filter(|&handler| !has_mkl && !is_in_a_blas(handler as *const c_void)),
        ..found
    }
}

/// Whether the code is in a shared library that defines BLAS or LAPACK routines.
///
/// It asks for routines that this crate lacks, since a library with its own handlers may have this crate inside.
#[cfg(all(unix, not(target_feature = "crt-static")))]
fn is_in_a_blas(code: *const c_void) -> bool {
    // SAFETY: the records are plain pointers, the names are C strings, and the handle is used only while it is open.
    unsafe {
        let object_of = |address| {
            let mut object: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address, &raw mut object) != 0 && !object.dli_fname.is_null()).then_some(object)
        };
        let Some(object) = object_of(code) else { return false };
        // This fails for the program itself.
        let library = libc::dlopen(object.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let mut is_blas = false;
        if !library.is_null() {
            // `dlsym` also searches what the library depends on.
            let definitions = [c"daxpy_", c"cblas_daxpy", c"dgetrf_"].map(|name| libc::dlsym(library, name.as_ptr()));
            is_blas = definitions.iter().filter_map(|&at| object_of(at)).any(|it| it.dli_fbase == object.dli_fbase);
            libc::dlclose(library);
        }
        libc::dlerror();
        is_blas
    }
}

/// Only the program is searched here.
#[cfg(not(all(unix, not(target_feature = "crt-static"))))]
fn is_in_a_blas(_code: *const c_void) -> bool {
    false
}

/// An ELF program exports a symbol only if a library refers to it, so `dlsym` would miss its handlers. A weak
/// reference is null where there is no definition, and stable Rust can make one only in assembly.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod search {
    use super::Handlers;

    std::arch::global_asm!(
        ".weak xerbla_, cblas_xerbla, RowMajorStrg, MKL_Get_Version, mkl_set_xerbla_interface",
        ".pushsection .data.rel.ro.tiermul_blas_handlers, \"aw\"",
        ".balign 8",
        ".globl tiermul_blas_handlers",
        ".hidden tiermul_blas_handlers",
        "tiermul_blas_handlers: .dc.a xerbla_, cblas_xerbla, RowMajorStrg, MKL_Get_Version, mkl_set_xerbla_interface",
        ".popsection",
    );

    // SAFETY: the table above has the struct's layout, and each address in it is null or that of the standard symbol.
    unsafe extern "C" {
        safe static tiermul_blas_handlers: Handlers;
    }

    pub fn find() -> Handlers {
        tiermul_blas_handlers
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod search {
    use super::Handlers;

    pub fn find() -> Handlers {
        // SAFETY: these are the types of the standard symbols.
        unsafe {
            Handlers {
                xerbla: exported(b"xerbla_\0"),
                cblas_xerbla: exported(b"cblas_xerbla\0"),
                row_major_flag: exported(b"RowMajorStrg\0"),
                mkl: [exported(b"MKL_Get_Version\0"), exported(b"mkl_set_xerbla_interface\0")],
            }
        }
    }

    /// # Safety
    /// `T` is the type of the symbol's address.
    #[cfg(any(unix, windows))]
    unsafe fn exported<T: Copy>(name: &[u8]) -> Option<T> {
        #[cfg(unix)]
        let program = libloading::os::unix::Library::this();
        #[cfg(windows)]
        let program = libloading::os::windows::Library::this().ok()?;
        // SAFETY: the caller vouches for the type, and the program stays loaded.
        unsafe { program.get::<Option<T>>(name) }.ok().and_then(|symbol| *symbol)
    }

    #[cfg(not(any(unix, windows)))]
    unsafe fn exported<T>(_name: &[u8]) -> Option<T> {
        None
    }
}
