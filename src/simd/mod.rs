//! What the kernels ask of an instruction set. `tier/` answers, and `kernel/` is written over nothing else.

// Each vector operation is one unsafe step under the contract in `vector`.
#![allow(unsafe_op_in_unsafe_fn)]
// Indexed loops with constant bounds unroll and keep arrays in registers. Iterator adapters may not.
#![allow(clippy::needless_range_loop)]

/// Marks every function `#[inline(always)]`: only inlined code gets its tier's target features.
///
/// An unoptimised build would give every inlined value a stack slot of its own, and so leaves these as calls.
macro_rules! inline_fns {
    ($(
        $(#[$attribute:meta])* $($word:ident)+ $(<$($generic:ident $($constant:ident)?: $bound:path),+>)?
        ($($parameters:tt)*) $(-> $result:ty)? { $($body:tt)* }
    )*) => {$(
        $(#[$attribute])* #[cfg_attr(not(unoptimised), inline(always))]
        $($word)+ $(<$($generic $($constant)?: $bound),+>)?
        ($($parameters)*) $(-> $result)? { $($body)* }
    )*};
}

/// A loop over `0..$count`, at most 8, written out. LLVM leaves long bodies rolled, and with them shifts and
/// array indices that should be constants.
macro_rules! unrolled {
    // Nested loops of eight copies each would take the compiler seconds to check.
    (for $index:ident in 0..2 => $body:block) => { unrolled!($index, 2, $body, 0 1) };
    (for $index:ident in 0..4 => $body:block) => { unrolled!($index, 4, $body, 0 1 2 3) };
    (for $index:ident in 0..$count:expr => $body:block) => {{
        const { assert!($count <= 8, "`unrolled!` stops at 8") };
        unrolled!($index, $count, $body, 0 1 2 3 4 5 6 7)
    }};
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {{$(
        if const { $value < $count } {
            let $index: usize = core::convert::identity($value);
            $body
        }
    )*}};
}

mod matrix;
mod multiply;
mod shuffle;
mod target;
mod tile;
mod vector;

pub use self::{matrix::*, multiply::*, shuffle::*, target::*, tile::*, vector::*};
