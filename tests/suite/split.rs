//! Mutable views that are split and read.

use tiermul::{Error, ErrorKind, Matmul, Triangle, View, ViewMut};

use crate::errors::assert_refused;

/// Leaves L in the lower triangle.
fn cholesky(mut a: ViewMut<f64>) -> Result<(), Error> {
    let side = a.shape()[0];
    if side == 1 {
        a.get_mut(&[0, 0]).into_iter().for_each(|pivot| *pivot = pivot.sqrt());
        return Ok(());
    }
    let (top, bottom) = a.split_at(0, side / 2)?;
    let (mut corner, (mut below, mut rest)) = (top.slice(1, 0..side / 2)?, bottom.split_at(1, side / 2)?);
    cholesky(corner.reborrow())?;
    let subtract = Matmul::new().alpha(-1.0).beta(1.0);
    for column in 0..side / 2 {
        let (solved, next) = below.reborrow().split_at(1, column)?;
        let (mut next, row) = (next.slice(1, 0..1)?, corner.view()?.slice(0, column..column + 1)?.slice(1, 0..column)?);
        subtract.run(solved.view()?, row.t(), next.reborrow())?;
        (0..side - side / 2)
            .for_each(|row| *next.get_mut(&[row, 0]).unwrap() /= corner.get(&[column, column]).unwrap());
    }
    subtract.triangle(Triangle::Lower).run(below.view()?, below.view()?.t(), rest.reborrow())?;
    cholesky(rest)
}

#[test]
fn a_blocked_cholesky_works_in_place() -> Result<(), Error> {
    const SIDE: usize = 45;
    let mut rng = fastrand::Rng::with_seed(3);
    let factor = Vec::from_iter((0..SIDE * SIDE).map(|at| match (at / SIDE).cmp(&(at % SIDE)) {
        std::cmp::Ordering::Less => 0.0,
        std::cmp::Ordering::Equal => 4.0,
        std::cmp::Ordering::Greater => rng.i8(-2..=2).into(),
    }));
    let (view, mut matrix) = (View::new(&factor, &[SIDE, SIDE])?, vec![0.0; SIDE * SIDE]);
    Matmul::new().triangle(Triangle::Lower).run(view, view.t(), ViewMut::new(&mut matrix, &[SIDE, SIDE])?)?;
    cholesky(ViewMut::new(&mut matrix, &[SIDE, SIDE])?)?;
    // Every step is exact.
    assert_eq!(matrix, factor);
    Ok(())
}

#[test]
fn a_split_may_be_at_either_end_but_not_beyond() -> Result<(), Error> {
    let mut data = [1, 2, 3, 4, 5, 6];
    let mut view = ViewMut::strided(&mut data, 2, &[2, 3], &[3, -1])?;
    for (index, first) in [(0, Some(3)), (2, Some(1)), (3, None)] {
        let (before, after) = view.reborrow().split_at(1, index)?;
        assert_eq!((before.shape(), after.shape(), after.get(&[0, 0])), (&[2, index][..], &[2, 3 - index][..], first));
    }
    assert_refused(ErrorKind::Layout, &["0..4"], || view.reborrow().split_at(1, 4).map(drop));
    assert_refused(ErrorKind::Layout, &["axis 2"], || view.reborrow().split_at(2, 0).map(drop));
    Ok(())
}

#[test]
fn uninitialised_elements_cant_be_read() -> Result<(), Error> {
    let mut data = [std::mem::MaybeUninit::<f32>::uninit(); 2];
    let (mut first, second) = ViewMut::uninit(&mut data, &[2])?.split_at(0, 1)?;
    assert!(first.get(&[0]).is_none() && first.get_mut(&[0]).is_none());
    assert_refused(ErrorKind::Option, &["initialised"], || second.view().map(drop));
    Ok(())
}
