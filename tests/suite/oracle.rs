//! The oracle against sums worked by hand. A lax oracle would let every other test pass.

use tiermul::oracle::Oracle;
use tiermul::{Error, Matmul, View};

/// Whether the oracle takes `got` for `alpha · (a · b) + beta · 10`.
fn admits(matmul: Matmul, a: &[f32], b: &[f32], got: f32) -> bool {
    let [a, b] = [a, b].map(|vector| View::new(vector, &[vector.len()]).unwrap());
    Oracle::new(&matmul, a, b).unwrap().expect(&[], 10f32).unwrap().admits(got)
}

#[test]
fn floats_get_the_documented_bound() -> Result<(), Error> {
    let a = View::new(&[9.0, 9.0, 9.0, 1.0, -2.0, 3f32], &[2, 3])?;
    let b = View::new(&[4.0, 5.0, 6f32], &[3])?;
    let matmul = Matmul::new().alpha(-2.0).beta(0.5);
    let oracle = Oracle::new(&matmul, a, b)?;
    assert_eq!(oracle.shape(), [2]);

    let expected = oracle.expect(&[1], 10f32).unwrap();
    assert_eq!(expected.value(), -2.0 * 12.0 + 5.0);
    // γ(k + 2) · (|alpha| · Σ|ab| + |beta · c|), and at most one more rounding.
    let roundings = expected.bound() / (2f64.powi(-24) * (2.0 * 32.0 + 5.0));
    assert!((5.0..=6.01).contains(&roundings), "{roundings}");
    assert!(expected.admits(-19.000_01f32));
    assert!(!expected.admits(-19.000_1f32) && !expected.admits(-18.999_9f32));
    Ok(())
}

#[test]
fn integers_must_be_equal() -> Result<(), Error> {
    let (a, b) = (View::new(&[255u8; 519], &[519])?, View::new(&[127i8; 519], &[519])?);
    let matmul = Matmul::new().beta(1.0);
    let expected = Oracle::new(&matmul, a, b)?.expect(&[], 2i32).unwrap();
    assert_eq!([16_807_816, 16_807_817, 16_807_818].map(|got: i32| expected.admits(got)), [false, true, false]);
    Ok(())
}

#[test]
fn non_finite_results_must_be_of_the_right_kind() {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    let results = [2.0, inf, -inf, nan];
    for (a, right) in [([1.0, 1.0], 0), ([inf, 1.0], 1), ([1.0, -inf], 2), ([inf, -inf], 3), ([nan, 1.0], 3)] {
        for (position, got) in results.into_iter().enumerate() {
            assert_eq!(admits(Matmul::new(), &a, &[1.0, 1.0], got), position == right, "{got} for {a:?}");
        }
    }
}

#[test]
fn subnormals_may_not_be_flushed() {
    assert!(admits(Matmul::new(), &[1e-40], &[1.0], 1e-40));
    assert!(!admits(Matmul::new(), &[1e-40], &[1.0], 0.0));
}

#[test]
fn alpha_0_ignores_the_operands() {
    let matmul = Matmul::new().alpha(0.0).beta(1.0);
    assert!(admits(matmul, &[f32::NAN], &[1.0], 10.0));
    assert!(!admits(matmul, &[f32::NAN], &[1.0], f32::NAN));
}

#[test]
fn an_index_outside_the_result_has_no_expectation() -> Result<(), Error> {
    let (matmul, a) = (Matmul::new(), View::new(&[1f32; 6], &[2, 3])?);
    let oracle = Oracle::new(&matmul, a, a.t())?;
    for index in [&[2, 0][..], &[0, 2], &[0], &[0, 0, 0]] {
        assert!(oracle.expect(index, 0f32).is_none(), "{index:?}");
    }
    Ok(())
}
