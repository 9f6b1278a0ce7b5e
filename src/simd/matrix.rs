//! Instructions that multiply several rows by several columns at once. The contract is that of [`Vector`].

use super::vector::{Floats, Vector};

/// A register of four lanes that can be dealt together with another.
pub trait Zip: Vector {
    /// `[a0, b0, a1, b1]` and `[a2, b2, a3, b3]`. [`unzip`](Vector::unzip) undoes it.
    unsafe fn zip(self, other: Self) -> (Self, Self);
    /// `[a0, a1, b0, b1]` and `[a2, a3, b2, b3]`. It undoes itself.
    unsafe fn zip_halves(self, other: Self) -> (Self, Self);
}

/// Multiplies two rows by two columns, each of them half of a register, into a *square* of four sums.
pub trait SquareMultiply: 'static {
    type Vector: Zip;
    /// Whether a square has its sums column by column.
    const BY_COLUMNS: bool = false;

    unsafe fn accumulate(square: Self::Vector, rows: Self::Vector, columns: Self::Vector) -> Self::Vector;

    inline_fns! {
        /// The sums of two rows, as the squares of their first two columns and of their last two.
        unsafe fn to_squares(upper: Self::Vector, lower: Self::Vector) -> (Self::Vector, Self::Vector) {
            if Self::BY_COLUMNS { upper.zip(lower) } else { upper.zip_halves(lower) }
        }
        unsafe fn to_rows(first: Self::Vector, last: Self::Vector) -> (Self::Vector, Self::Vector) {
            if Self::BY_COLUMNS { first.unzip(last) } else { first.zip_halves(last) }
        }
    }
}

/// The rows of a tile register of sums.
pub const TILE_ROWS: usize = 16;

/// Multiplies tile registers, which keep their contents from one call to the next within [`with_tiles`](Self::with_tiles).
///
/// | Registers | Hold | Rows | Each row |
/// |---|---|---|---|
/// | 0 to 3 | sums | [`TILE_ROWS`] | a vector |
/// | 4 and 5 | the left operand | the same | the depth |
/// | 6 and 7 | the right one | a quarter of the depth | a vector, as in a panel |
pub trait TileMultiply: 'static {
    type Vector: Vector;

    /// Runs `work` with the registers shaped for a depth of that many bytes, and then leaves them shaped as they were.
    unsafe fn with_tiles(depth: usize, work: &mut dyn FnMut());
    unsafe fn zero<const TILE: u8>();
    unsafe fn load<const TILE: u8>(from: *const u8, stride: isize);
    unsafe fn store<const TILE: u8>(to: *mut u8, stride: isize);
    unsafe fn accumulate<const SUMS: u8, const LEFT: u8, const RIGHT: u8>();
}

/// Rounds to bf16, for the instructions that multiply those.
pub trait ToBf16: 'static {
    type Floats: Floats;
    /// Two vectors' worth, in order. Ties go to even, and a subnormal may become 0.
    unsafe fn narrow(first: Self::Floats, second: Self::Floats) -> Self::Floats;
}
