//! The routines behind every ABI, with the reference's checks in its order. Matrices are column-major by default.
//!
//! A matrix comes with its leading dimension, and a vector with its increment. An option that is `None` is illegal.
//! Each routine has [the crate's contract](crate#safety).

use tiermul::{Complex, Triangle};

use crate::arguments::{BadArgument, Dialect, Op, Operand, size};
use crate::number::Number;
use crate::product::Product;

type Input<T> = (*const T, i64);
type Output<T> = (*mut T, i64);

#[inline(always)]
pub unsafe fn gemm<T: Number>(
    dialect: Dialect,
    [op_a, op_b]: [Option<Op>; 2],
    [m, n, k]: [i64; 3],
    [alpha, beta]: [T; 2],
    [a, b]: [Input<T>; 2],
    (c, ldc): Output<T>,
) -> Result<(), BadArgument> {
    let (op_a, op_b) = (op_a.ok_or(BadArgument(1))?, op_b.ok_or(BadArgument(2))?);
    let (m, n, k) = (size(m, 3)?, size(n, 4)?, size(k, 5)?);
    // OpenBLAS's gemm lets a matrix without rows have a leading dimension of 0.
    let least = usize::from(dialect == Dialect::Reference);
    let a = Operand::matrix(a, op_a, [m, k], least, 8)?;
    let b = Operand::matrix(b, op_b, [k, n], least, 10)?;
    let c = Operand::matrix((c, ldc), Op::NONE, [m, n], least, 13)?;
    // SAFETY: the caller lends these matrices, and the check of `ldc` keeps the elements of C distinct.
    unsafe { Product { sizes: [m, k, n], alpha, a, b, beta, c, triangle: None }.check_and_run() }
}

#[inline(always)]
pub unsafe fn gemv<T: Number>(
    op: Option<Op>,
    [m, n]: [i64; 2],
    [alpha, beta]: [T; 2],
    [a, x]: [Input<T>; 2],
    (y, incy): Output<T>,
) -> Result<(), BadArgument> {
    let op = op.ok_or(BadArgument(1))?;
    let (m, n) = (size(m, 2)?, size(n, 3)?);
    let [rows, depth] = if op.transposes { [n, m] } else { [m, n] };
    let a = Operand::matrix(a, op, [rows, depth], 1, 6)?;
    let b = Operand::vector(x, depth, 8)?.moving()?;
    let c = Operand::vector((y, incy), rows, 11)?.moving()?;
    // Unlike gemm, an empty sum leaves the output unscaled.
    if depth == 0 {
        return Ok(());
    }
    // SAFETY: the caller lends these operands, and the check of `incy` keeps the elements of y distinct.
    unsafe { Product { sizes: [rows, depth, 1], alpha, a, b, beta, c, triangle: None }.check_and_run() }
}

/// The arguments that syrk and herk share.
pub struct RankUpdate<T> {
    pub triangle: Option<Triangle>,
    pub op: Option<Op>,
    /// Whether both matrices are row-major.
    pub row_major: bool,
    /// `[n, k]`.
    pub sizes: [i64; 2],
    pub a: Input<T>,
    pub c: Output<T>,
}

impl<T: Number> RankUpdate<T> {
    /// `mirror` makes the right factor from the left one.
    #[inline(always)]
    fn product(self, mirror: Op, [alpha, beta]: [T; 2]) -> Result<Product<T>, BadArgument> {
        let triangle = self.triangle.ok_or(BadArgument(1))?;
        // Real numbers take any transpose, and complex ones only their own mirror.
        let op = self.op.filter(|&op| !T::IS_COMPLEX || op == Op::NONE || op == mirror).ok_or(BadArgument(2))?;
        let (n, k) = (size(self.sizes[0], 3)?, size(self.sizes[1], 4)?);
        let stored = |op: Op| if self.row_major { op.transposed() } else { op };
        let a = Operand::matrix(self.a, stored(op), [n, k], 1, 7)?;
        let c = Operand::matrix((self.c.0.cast_const(), self.c.1), stored(Op::NONE), [n, n], 1, 10)?;
        let b = a.transposed().conjugated_if(mirror.conjugates);
        Ok(Product { sizes: [n, k, n], alpha, a, b, beta, c, triangle: Some(triangle) })
    }
}

#[inline(always)]
pub unsafe fn syrk<T: Number>(update: RankUpdate<T>, scalars: [T; 2]) -> Result<(), BadArgument> {
    // SAFETY: the caller lends these matrices, and the check of `ldc` keeps the elements of C distinct.
    unsafe { update.product(Op::TRANSPOSE, scalars)?.check_and_run() }
}

#[inline(always)]
pub unsafe fn herk<R: Number>(update: RankUpdate<Complex<R>>, scalars: [R; 2]) -> Result<(), BadArgument>
where
    Complex<R>: Number,
{
    let scalars = scalars.map(|real| Complex::new(real, R::ZERO));
    let Some(product) = update.product(Op::ADJOINT, scalars)?.checked()? else { return Ok(()) };
    let (c, n) = (product.c, product.sizes[0] as isize);
    let make_diagonal_real = || {
        for index in 0..n {
            // SAFETY: the diagonal is in either triangle of C, which the caller lends for writing. `checked` has
            // bounded the offsets.
            unsafe { (*c.origin.cast_mut().offset(index * c.strides[0] + index * c.strides[1])).im = R::ZERO };
        }
    };
    // The old imaginary parts may hold anything, and fused sums leave rounding errors in the new ones.
    if scalars[1].re != R::ZERO {
        make_diagonal_real();
    }
    // SAFETY: the caller lends these matrices, and the check of `ldc` keeps the elements of C distinct.
    unsafe { product.run() };
    make_diagonal_real();
    Ok(())
}

/// A length under 1 gives 0, and an increment of 0 repeats an element. Only a vector too long to exist is refused.
#[inline(always)]
pub unsafe fn dot<T: Number>(conjugates: bool, n: i64, [x, y]: [Input<T>; 2]) -> Result<T, BadArgument> {
    if n <= 0 {
        return Ok(T::ZERO);
    }
    let n = size(n, 1)?;
    let (x, y) = (Operand::vector(x, n, 3)?, Operand::vector(y, n, 5)?);
    x.addressable([n, 1])?;
    y.addressable([n, 1])?;
    // A real product of the parts reads the vectors where they lie. A complex one would pack them first.
    let (a, b, mut sums) = (x.parts().transposed(), y.parts(), [[T::Part::ZERO; 2]; 2]);
    let c = Operand { origin: sums.as_mut_ptr().cast(), strides: [2, 1], conjugated: false, position: 0 };
    let (sizes, alpha, beta) = ([T::PARTS, n, T::PARTS], T::Part::ONE, T::Part::ZERO);
    // SAFETY: the caller lends the vectors, and the output is the local sums.
    unsafe { Product { sizes, alpha, a, b, beta, c, triangle: None }.run() };
    Ok(T::from_products_of_parts(sums, conjugates))
}
