//! Reports a bad argument to the program's own handler, or else on stderr.
//!
//! A wheel's routines always use stderr: its OpenBLAS knows nothing of the program's handlers either.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use crate::arguments::Dialect;
use crate::{handlers, print_line};

#[cold]
pub fn fortran(dialect: Dialect, symbol: &str, position: c_int) {
    if dialect == Dialect::Wheel {
        return print(symbol, position);
    }
    let routine = symbol.trim_end_matches('_').to_ascii_uppercase();
    let Some(xerbla) = handlers::find().xerbla else { return print(&routine, position) };
    // Handlers expect six letters, and those in C a terminator.
    let padded = format!("{routine:6}\0");
    // SAFETY: this is the standard signature, and both pointers outlive the call.
    unsafe { xerbla(padded.as_ptr().cast(), &position, padded.len() - 1) };
}

/// `position` counts the arguments as the caller wrote them, in either layout.
#[cold]
pub fn cblas(dialect: Dialect, symbol: &str, position: c_int) {
    if dialect == Dialect::Wheel {
        return print(symbol, position);
    }
    let found = handlers::find();
    let Some(cblas_xerbla) = found.cblas_xerbla else { return print(symbol, position) };
    found.row_major_flag.inspect(|flag| flag.store(0, Relaxed));
    let routine = format!("{symbol}\0");
    // SAFETY: this is the standard signature, the name is terminated, and the empty format takes no arguments.
    unsafe { cblas_xerbla(position, routine.as_ptr().cast(), c"".as_ptr()) };
}

fn print(routine: &str, position: c_int) {
    print_line(format!("argument {position} of {routine} is illegal; nothing was computed"));
}
