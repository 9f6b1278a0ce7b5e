//! What `Format` and `Blocks` refuse, and the products that can't use them.

use tiermul::{Blocks, ErrorKind, Format, Matmul, View, ViewMut};

use crate::errors::assert_refused;
use crate::harness::layout::Layout;
use crate::harness::tensor::Tensor;
use crate::harness::weights::byte_len;

#[test]
fn a_type_id_must_be_a_block_format() {
    for id in [4, 9, 15, 31, 43, u32::MAX] {
        assert_refused(ErrorKind::Format, &[&id.to_string(), "unknown", "Q4_K"], || Format::from_ggml_type(id));
    }
    for id in [0, 1, 30] {
        assert_refused(ErrorKind::Format, &[&id.to_string(), "View"], || Format::from_ggml_type(id));
    }
}

#[test]
fn rows_must_be_whole_blocks() {
    // The eight rows together would be nine blocks.
    assert_refused(ErrorKind::Layout, &["Q4_K", "[8, 288]", "256"], || {
        Blocks::new(Format::Q4_K, &[0; 9 * 144], &[8, 288])
    });
    assert_refused(ErrorKind::Layout, &["Q8_0", "32"], || Blocks::new(Format::Q8_0, &[], &[]));
}

#[test]
fn the_byte_length_must_be_exact() {
    for format in Format::all() {
        let needed = byte_len(format, &[3, 256]);
        for len in [0, needed - 1, needed + 1, needed + format.block_bytes()] {
            let (bytes, sizes) = (vec![0; len], format!("need {needed} bytes, but their slice has {len}"));
            assert_refused(ErrorKind::Layout, &[format.name(), &sizes], || Blocks::new(format, &bytes, &[3, 256]));
        }
    }
}

#[test]
fn sizes_must_not_overflow() {
    const HALF: usize = usize::MAX / 2;
    for format in Format::all() {
        for shape in [[HALF, 256], [HALF + 1, 256], [2, HALF + 1], [1, HALF - 255]] {
            assert_refused(ErrorKind::Layout, &[], || Blocks::new(format, &[], &shape));
        }
    }
}

fn square() -> Blocks<'static> {
    Blocks::new(Format::Q4_0, &[0; 32 * 18], &[32, 32]).unwrap()
}

#[test]
fn blocks_must_run_along_the_depth() {
    let x = Tensor::filled(&[32, 32], Layout::ROW_MAJOR, 7f32);
    let mut y = x.clone();
    assert_refused(ErrorKind::Shape, &["b is Q4_0", "if its transpose is meant"], || {
        tiermul::matmul(x.view(), square(), y.view_mut())
    });
    assert_refused(ErrorKind::Shape, &["a is Q4_0"], || tiermul::matmul(square().t(), x.view(), y.view_mut()));
    assert_eq!(y.buffer, x.buffer);
}

#[test]
fn slices_must_fit_the_weights() {
    let mut floats = [7f32; 32];
    assert_refused(ErrorKind::Shape, &["x has 64", "32"], || tiermul::matvec(square(), &[1f32; 64], &mut floats));
    assert_refused(ErrorKind::Layout, &["1024", "has 32"], || square().dequantize(&mut floats));
    assert_eq!(floats, [7.0; 32]);
}

#[test]
fn only_blocks_take_f32_activations() {
    let (x, mut y) = (View::new(&[1f32], &[1]).unwrap(), [7f32]);
    assert_refused(ErrorKind::Option, &["f32_activations"], || {
        Matmul::new().f32_activations(true).run(x, x, ViewMut::new(&mut y, &[])?)
    });
    assert_eq!(y, [7.0]);
}

#[test]
fn quantize_refuses_before_it_writes() {
    for format in Format::all() {
        let (mut weights, mut bytes) = ([1.0; 256], vec![7; byte_len(format, &[256])]);
        if matches!(format, Format::Q8_0 | Format::Q4_0) {
            assert_refused(ErrorKind::Layout, &["[255]"], || format.quantize(&weights[1..], &mut bytes));
            assert_refused(ErrorKind::Layout, &["bytes"], || format.quantize(&weights, &mut bytes[1..]));
            for bad in [f32::NAN, f32::NEG_INFINITY, 1e7] {
                weights[200] = bad;
                assert_refused(ErrorKind::Format, &["weight 200"], || format.quantize(&weights, &mut bytes));
            }
        } else {
            assert_refused(ErrorKind::Format, &[format.name()], || format.quantize(&weights, &mut bytes));
        }
        assert!(bytes.iter().all(|&byte| byte == 7), "{format}");
    }
}
