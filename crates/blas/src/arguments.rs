//! Checks single arguments. Integers of either width arrive as `i64`.

use std::ffi::c_int;

use crate::number::Number;

/// A bad argument's position in the Fortran routine, from 1.
pub struct BadArgument(pub c_int);

/// Whose routine a name stands in for.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Reference,
    /// The OpenBLAS inside a wheel from PyPI.
    Wheel,
}

/// What is done to a stored matrix before it is multiplied.
#[derive(Clone, Copy, PartialEq)]
pub struct Op {
    pub transposes: bool,
    pub conjugates: bool,
}

impl Op {
    pub const NONE: Self = Self { transposes: false, conjugates: false };
    pub const TRANSPOSE: Self = Self { transposes: true, conjugates: false };
    pub const ADJOINT: Self = Self { transposes: true, conjugates: true };

    #[inline]
    pub fn transposed(self) -> Self {
        Self { transposes: !self.transposes, ..self }
    }
}

/// A matrix as the product sees it. A vector is a column.
#[derive(Clone, Copy)]
pub struct Operand<T> {
    pub origin: *const T,
    pub strides: [isize; 2],
    pub conjugated: bool,
    /// That of its leading dimension or increment.
    pub position: c_int,
}

impl<T> Operand<T> {
    /// A column-major matrix whose shape, after `op`, is `rows × columns`.
    #[inline]
    pub fn matrix(
        (origin, leading): (*const T, i64),
        op: Op,
        [rows, columns]: [usize; 2],
        least_leading: usize,
        position: c_int,
    ) -> Result<Self, BadArgument> {
        let leading = size(leading, position)?;
        let (stored_rows, strides) =
            if op.transposes { (columns, [leading as isize, 1]) } else { (rows, [1, leading as isize]) };
        let matrix = Self { origin, strides, conjugated: op.conjugates, position };
        if leading >= stored_rows.max(least_leading) { Ok(matrix) } else { Err(BadArgument(position)) }
    }

    /// BLAS points at a vector's lowest address, so one with a negative increment starts at the far end.
    #[inline]
    pub fn vector((lowest, increment): (*const T, i64), length: usize, position: c_int) -> Result<Self, BadArgument> {
        let increment = isize::try_from(increment).map_err(|_| BadArgument(position))?;
        let origin = lowest.wrapping_offset((1 - length as isize).wrapping_mul(increment.min(0)));
        Ok(Self { origin, strides: [increment, 1], conjugated: false, position })
    }

    /// A vector as a real matrix, with a column for each part of its numbers.
    #[inline]
    pub fn parts(self) -> Operand<T::Part>
    where
        T: Number,
    {
        // Only a vector of one element, which never takes the step, can have one that wraps.
        let strides = [self.strides[0].wrapping_mul(T::PARTS as isize), 1];
        Operand { origin: self.origin.cast(), strides, conjugated: false, position: self.position }
    }

    /// Refuses an increment of 0.
    #[inline]
    pub fn moving(self) -> Result<Self, BadArgument> {
        if self.strides[0] == 0 { Err(BadArgument(self.position)) } else { Ok(self) }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    #[inline]
    pub fn conjugated_if(self, conjugates: bool) -> Self {
        Self { conjugated: self.conjugated != conjugates, ..self }
    }

    /// Refuses a matrix that spans more bytes than any allocation has. Neither side is 0.
    #[inline]
    pub fn addressable(self, [rows, columns]: [usize; 2]) -> Result<(), BadArgument> {
        let [down, along] = self.strides.map(isize::unsigned_abs);
        // Below this bound the span of 16-byte elements can't overflow, and tiny products skip the multiplications.
        let is_small = (rows | columns | down | along) < 1 << (usize::BITS / 2 - 3);
        let span = || (rows - 1).saturating_mul(down).saturating_add((columns - 1).saturating_mul(along));
        if is_small || span() < isize::MAX as usize / size_of::<T>() { Ok(()) } else { Err(BadArgument(self.position)) }
    }
}

/// The result fits an `isize` too.
#[inline]
pub fn size(value: i64, position: c_int) -> Result<usize, BadArgument> {
    isize::try_from(value).ok().and_then(|value| usize::try_from(value).ok()).ok_or(BadArgument(position))
}
