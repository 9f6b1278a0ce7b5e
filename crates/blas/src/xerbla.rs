//! Reports a bad argument to the program's own handler, or else on stderr.

use std::ffi::{CStr, c_int};
use std::sync::atomic::Ordering::Relaxed;

use crate::{handlers, print_line};

/// `routine` is padded with blanks to six letters, as handlers expect.
#[cold]
pub fn fortran(routine: &CStr, position: c_int) {
    let Some(xerbla) = handlers::find().xerbla else { return print(routine, position) };
    // SAFETY: this is the standard signature, and both pointers outlive the call.
    unsafe { xerbla(routine.as_ptr(), &position, routine.count_bytes()) };
}

/// `position` counts the arguments as the caller wrote them, in either layout.
#[cold]
pub fn cblas(routine: &CStr, position: c_int) {
    let found = handlers::find();
    let Some(cblas_xerbla) = found.cblas_xerbla else { return print(routine, position) };
    found.row_major_flag.inspect(|flag| flag.store(0, Relaxed));
    // SAFETY: this is the standard signature, and the empty format takes no arguments.
    unsafe { cblas_xerbla(position, routine.as_ptr(), c"".as_ptr()) };
}

fn print(routine: &CStr, position: c_int) {
    let routine = routine.to_string_lossy();
    print_line(format!("argument {position} of {} is illegal; nothing was computed", routine.trim_end()));
}
