//! Inputs that have broken other matmul libraries, with answers that don't come from the oracle.

use tiermul::{Matmul, Product, View};

use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::sample::Sample;
use crate::harness::tensor::Tensor;

/// Values of m for matvec, for the streaming path and for the blocked one.
pub const ROWS: [usize; 3] = [1, 7, 17];

/// Asserts on each tier that `a · b` overwrites a poisoned output with `expected`, in row-major order.
#[track_caller]
pub fn assert_product<'a, A: Sample, B: Sample, C: Sample>(a: View<'a, A>, b: View<'a, B>, expected: &[C])
where
    View<'a, A>: Product<View<'a, B>, C>,
{
    // Only `a` may have batch axes.
    let shape = [&a.shape()[..a.shape().len() - 1], &b.shape()[1..]].concat();
    for tier in cpu::tiers() {
        let mut c = Tensor::filled(&shape, Layout::ROW_MAJOR, C::POISON);
        Matmul::new().tier(tier).run(a, b, c.view_mut()).unwrap();
        let layouts = [(a.shape(), a.strides()), (b.shape(), b.strides())];
        assert_eq!(c.buffer, expected, "on {tier}, with shapes and strides {layouts:?}");
    }
}

/// Asserts that m × k values `a` times k × n values `b` give `sum` throughout, for each path and major.
#[track_caller]
pub fn assert_uniform<A: Sample, B: Sample, C: Sample>(a: A, b: B, [n, k]: [usize; 2], sum: C)
where
    for<'a> View<'a, A>: Product<View<'a, B>, C>,
{
    let (a, b) = (vec![a; ROWS[2] * k], vec![b; k * n]);
    for m in ROWS {
        let a = View::new(&a[..m * k], &[m, k]).unwrap();
        assert_product(a, View::new(&b, &[k, n]).unwrap(), &vec![sum; m * n]);
        assert_product(a, View::new(&b, &[n, k]).unwrap().t(), &vec![sum; m * n]);
    }
}

/// Asserts that `w · x` is `expected`, where x is two elements of `data`; also as each row of `X · wᵀ`.
#[track_caller]
fn assert_strided_vector(w: View<f32>, data: &[f32], offset: usize, stride: isize, expected: &[f32]) {
    assert_product(w, View::strided(data, offset, &[2], &[stride]).unwrap(), expected);
    for m in ROWS {
        let x = View::strided(data, offset, &[m, 2], &[0, stride]).unwrap();
        assert_product(x, w.t(), &expected.repeat(m));
    }
}

fn one_to_four() -> View<'static, f32> {
    View::new(&[1.0, 2.0, 3.0, 4.0, f32::NAN][..4], &[2, 2]).unwrap()
}

#[test]
fn edge_tiles_do_not_read_the_output_at_beta_0() {
    assert_uniform(1f32, 1f32, [33, 3], 3f32);
}

#[test]
fn depth_0_writes_zeros() {
    assert_product(View::<f32>::new(&[], &[8, 0]).unwrap(), View::<f32>::new(&[], &[0]).unwrap(), &[0f32; 8]);
    assert_uniform(1f32, 1f32, [8, 0], 0f32);
    assert_uniform(1f32, 1u8, [8, 0], 0f32);
    assert_uniform(1u8, 1i8, [8, 0], 0i32);
}

#[test]
fn strides_may_be_zero_or_negative() {
    assert_strided_vector(one_to_four(), &[5.0], 0, 0, &[15.0, 35.0]);
    assert_strided_vector(one_to_four(), &[1.0, 2.0], 1, -1, &[4.0, 10.0]);
}

#[test]
fn the_stride_of_a_size_1_axis_is_ignored() {
    for stride in [1, 0, -1, isize::MAX, isize::MIN] {
        let w = View::strided(&[1.0, 2.0], 0, &[1, 2], &[stride, 1]).unwrap();
        assert_strided_vector(w, &[1.0, 2.0], 0, 1, &[5.0]);
    }
}

#[test]
fn the_stride_of_a_size_1_axis_is_ignored_in_f64() {
    let a = View::strided(&[1f64, 2.0], 0, &[1, 2], &[1, 1]).unwrap();
    assert_product(a, View::new(&[1f64, 2.0], &[2]).unwrap(), &[5f64]);
}

#[test]
fn batches_are_not_folded_across_a_transpose() {
    let a = View::strided(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], 0, &[2, 2, 2], &[4, 1, 2]).unwrap();
    assert_product(a, View::new(&[1f32, 0.0], &[2]).unwrap(), &[1f32, 2.0, 5.0, 6.0]);
    assert_product(a, View::new(&[1f32, 0.0], &[2, 1]).unwrap(), &[1f32, 2.0, 5.0, 6.0]);
}

#[test]
fn the_last_bytes_of_a_row_are_summed() {
    for k in 1..=200 {
        assert_uniform(1u8, 1i8, [1, k], k as i32);
        assert_uniform(1u8, 1i8, [17, k], k as i32);
    }
}

#[test]
fn pair_sums_do_not_saturate_at_16_bits() {
    for n in [1, 33] {
        assert_uniform(127i8, 127i8, [n, 2], 32_258i32);
        assert_uniform(255u8, 127i8, [n, 64], 2_072_640i32);
        assert_uniform(255u8, 255u8, [n, 64], 4_161_600i32);
    }
}

#[test]
fn minus_128_is_never_negated() {
    for n in [1, 33] {
        assert_uniform(-128i8, -128i8, [n, 64], 1_048_576i32);
        assert_uniform(-128i8, 255u8, [n, 64], -2_088_960i32);
        assert_uniform(-127f32, -128i8, [n, 32], 520_192f32);
    }
}

#[test]
fn integer_sums_do_not_pass_through_f32() {
    for n in [1, 33] {
        assert_uniform(255u8, 127i8, [n, 519], 16_807_815i32);
    }
}

#[test]
fn a_sum_outside_i32_does_not_wrap() {
    assert_uniform(255u8, 255u8, [1, 33_026], 255 * 255 * 33_026i64);
}

#[test]
fn stale_scratch_does_not_join_the_sum() {
    let nans = Tensor::filled(&[64, 64], Layout::ROW_MAJOR, f32::NAN);
    for tier in cpu::tiers() {
        for m in ROWS {
            let matmul = Matmul::new().tier(tier);
            matmul.run(nans.view(), nans.view(), nans.clone().view_mut()).unwrap();
            let [a, b, mut c] = [[m, 3], [3, 33], [m, 33]].map(|shape| Tensor::filled(&shape, Layout::ROW_MAJOR, 1f32));
            matmul.run(a.view(), b.view(), c.view_mut()).unwrap();
            assert_eq!(c.buffer, vec![3.0; m * 33], "on {tier}");
        }
    }
}

#[test]
fn a_nan_next_in_memory_does_not_join_the_sum() {
    assert_strided_vector(one_to_four(), &[2.0, 1.0, f32::NAN][..2], 0, 1, &[4.0, 10.0]);
}

/// NumPy warns when a product raises the flag.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[test]
fn padding_lanes_raise_no_invalid_operation() {
    const FE_INVALID: i32 = 1;
    unsafe extern "C" {
        safe fn feclearexcept(flags: i32) -> i32;
        safe fn fetestexcept(flags: i32) -> i32;
    }
    // Infinities left in the scratch would raise it against the zeros.
    assert_uniform(f32::INFINITY, f32::INFINITY, [64, 64], f32::INFINITY);
    feclearexcept(FE_INVALID);
    assert_uniform(0f32, 0f32, [33, 33], 0f32);
    let zeros = Tensor::filled(&[33, 33], Layout::ROW_MAJOR, 0f32);
    assert_product(zeros.view(), zeros.view(), &zeros.buffer);
    assert_eq!(fetestexcept(FE_INVALID), 0);

    assert!((std::hint::black_box(0.0) * f32::INFINITY).is_nan());
    assert_eq!(fetestexcept(FE_INVALID), FE_INVALID, "this CPU keeps no flags");
}
