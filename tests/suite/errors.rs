//! Bad input gives one line that names the operand and the numbers, allocates nothing and writes nothing.

use std::fmt::Debug;
use std::mem::MaybeUninit;

use proptest::prelude::*;
use proptest::sample::select;
use tiermul::{Error, ErrorKind, Matmul, View, ViewMut};

use crate::harness::layout::{Layout, Placement};
use crate::harness::tensor::Tensor;
use crate::harness::{allocator, cpu, for_all};

/// Asserts that `call` fails without allocating, with a message that has each of `words`.
#[track_caller]
pub fn assert_refused<T>(kind: ErrorKind, words: &[&str], call: impl FnOnce() -> Result<T, Error>) {
    let (result, usage) = allocator::measure(call);
    let error = result.err().expect("the call must fail");
    let message = (&error as &dyn core::error::Error).to_string();
    assert_eq!((error.kind(), usage.allocations, message.lines().count()), (kind, 0, 1), "{message}");
    for word in words {
        assert!(message.contains(word), "{word:?} is missing from {message:?}");
    }
}

#[track_caller]
fn assert_shapes_refused(shapes: [&[usize]; 3], words: &[&str]) {
    let [a, b, mut c] = shapes.map(|shape| Tensor::filled(shape, Layout::ROW_MAJOR, 7f32));
    for tier in cpu::tiers() {
        assert_refused(ErrorKind::Shape, words, || Matmul::new().tier(tier).run(a.view(), b.view(), c.view_mut()));
    }
    assert!(c.buffer.iter().all(|&element| element == 7.0));
}

#[test]
fn depths_must_agree() {
    assert_shapes_refused([&[11, 13], &[17, 19], &[11, 19]], &["a has shape [11, 13]", "b has shape [17, 19]"]);
    assert_shapes_refused([&[11, 13], &[17], &[11]], &["a has shape [11, 13]", "b has shape [17]"]);
    assert_shapes_refused([&[0, 13], &[17, 19], &[0, 19]], &["a has shape [0, 13]"]);
    assert_shapes_refused([&[11, 1], &[17, 19], &[11, 19]], &["a has shape [11, 1]"]);
}

#[test]
fn the_output_has_exactly_the_shape_of_the_result() {
    assert_shapes_refused([&[11, 13], &[13, 19], &[19, 11]], &["output", "[19, 11]", "[11, 19]"]);
    assert_shapes_refused([&[11, 13], &[13, 19], &[10, 19]], &["output", "[10, 19]", "[11, 19]"]);
    assert_shapes_refused([&[11, 13], &[13, 19], &[11, 18]], &["output", "[11, 18]", "[11, 19]"]);
    assert_shapes_refused([&[11, 13], &[13, 19], &[209]], &["output", "[209]", "[11, 19]"]);
    assert_shapes_refused([&[11, 13], &[13], &[11, 1]], &["output", "[11, 1]", "[11]"]);
    assert_shapes_refused([&[13], &[13], &[1]], &["output", "[1]", "[]"]);
}

#[test]
fn batch_axes_must_broadcast() {
    assert_shapes_refused([&[3, 1, 1], &[5, 1, 1], &[5, 1, 1]], &["3 and 5", "a has shape [3, 1, 1]"]);
    assert_shapes_refused([&[32, 1, 1], &[4, 1, 1], &[32, 1, 1]], &["32 and 4", "grouped_heads"]);
    assert_shapes_refused([&[2, 3], &[3, 4], &[5, 2, 4]], &["output", "[5, 2, 4]", "[2, 4]"]);
}

#[test]
fn an_operand_needs_an_axis() {
    assert_shapes_refused([&[], &[1], &[]], &["a has rank 0"]);
    assert_shapes_refused([&[1], &[], &[]], &["b has rank 0"]);
}

#[test]
fn matvec_wants_exact_lengths() {
    let (w, mut y) = (View::new(&[1f32; 143], &[11, 13]).unwrap(), [7f32; 12]);
    assert_refused(ErrorKind::Shape, &["x has 14", "needs 13"], || tiermul::matvec(w, &[1f32; 14], &mut y[..11]));
    assert_refused(ErrorKind::Shape, &["y has 12", "needs 11"], || tiermul::matvec(w, &[1f32; 13], &mut y));
    assert_refused(ErrorKind::Shape, &["w has rank 3"], || {
        tiermul::matvec(w.insert_axis(0)?, &[1f32; 13], &mut y[..11])
    });
    assert_eq!(y, [7.0; 12]);
}

#[cfg(target_pointer_width = "64")]
#[test]
fn a_product_that_could_never_finish_is_refused() {
    let (depth, mut dot) = (usize::MAX / 2, [7i32]);
    let ones = View::strided(&[1u8], 0, &[depth], &[0]).unwrap();
    let multiply = || tiermul::matmul(ones, ones, ViewMut::new(&mut dot, &[])?);
    assert_refused(ErrorKind::Shape, &[&depth.to_string()], multiply);
    assert_refused(ErrorKind::Shape, &[], || Matmul::new().plan(ones, ones, &ViewMut::new(&mut dot, &[])?));
    assert_eq!(dot, [7]);
}

#[test]
fn dense_views_want_exact_lengths() {
    for (len, text) in [(142, "142"), (144, "144")] {
        let (mut data, mut uninit) = (vec![0f32; len], vec![MaybeUninit::<f32>::uninit(); len]);
        let words = [text, "[11, 13]"];
        assert_refused(ErrorKind::Layout, &words, || View::new(&data, &[11, 13]));
        assert_refused(ErrorKind::Layout, &words, || ViewMut::new(&mut data, &[11, 13]));
        assert_refused(ErrorKind::Layout, &words, || ViewMut::uninit(&mut uninit, &[11, 13]));
    }
}

#[test]
fn a_layout_must_stay_in_its_slice() {
    let data = [0f32; 143];
    assert_refused(ErrorKind::Layout, &["element 143", "has 143"], || View::strided(&data, 1, &[11, 13], &[13, 1]));
    assert_refused(ErrorKind::Layout, &["element 152"], || View::strided(&data, 0, &[11, 13], &[14, 1]));
    assert_refused(ErrorKind::Layout, &["element -1"], || View::strided(&data, 11, &[11, 13], &[13, -1]));
    assert_refused(ErrorKind::Layout, &["143"], || View::strided(&data, 143, &[], &[]));
}

#[test]
fn sizes_must_not_overflow() {
    let (data, half) = ([0f32; 4], usize::MAX / 2);
    // Modulo the word size, the first holds 4 elements and the third ends at element 0.
    assert_refused(ErrorKind::Layout, &[], || View::new(&data, &[half + 3, 2]));
    assert_refused(ErrorKind::Layout, &[], || View::new(&data, &[half, half]));
    assert_refused(ErrorKind::Layout, &[], || View::strided(&data, 0, &[3], &[isize::MIN]));
    assert_refused(ErrorKind::Layout, &[], || View::strided(&data, usize::MAX, &[2], &[1]));
    for stride in [isize::MAX / 4, -(isize::MAX / 4)] {
        // SAFETY: the view is refused, and nothing would read it if it weren't.
        assert_refused(ErrorKind::Layout, &[], || unsafe { View::from_raw_parts(data.as_ptr(), &[2], &[stride]) });
    }
}

#[test]
fn ranks_are_limited_and_must_agree() {
    assert_refused(ErrorKind::Layout, &["9", "8"], || View::new(&[0f32], &[1; 9]));
    assert_refused(ErrorKind::Layout, &["rank 9"], || View::new(&[0f32], &[1; 8])?.insert_axis(0));
    assert_refused(ErrorKind::Layout, &["2", "3"], || View::strided(&[0f32], 0, &[1, 1], &[1, 1, 1]));
}

#[test]
fn a_refused_rearrangement_names_its_numbers() {
    let view = View::new(&[0f32; 143], &[11, 13]).unwrap();
    assert_refused(ErrorKind::Layout, &["[11, 13] to [142]", "sizes differ"], || view.reshape(&[142]));
    assert_refused(ErrorKind::Layout, &["[13, 11] to [143]", "copy"], || view.t().reshape(&[143]));
    assert_refused(ErrorKind::Layout, &["[11, 13] to [22, 13]"], || view.broadcast_to(&[22, 13]));
    assert_refused(ErrorKind::Layout, &["[1, 1]", "rank 2"], || view.permute(&[1, 1]));
    assert_refused(ErrorKind::Layout, &["20 axes", "rank 2"], || view.permute(&[0; 20]));
    assert_refused(ErrorKind::Layout, &["5..12", "axis 0"], || view.slice(0, 5..12));
    assert_refused(ErrorKind::Layout, &["axis 1", "[11, 13]"], || view.remove_axis(1));
}

#[test]
fn output_elements_must_not_overlap() {
    let mut data = [0f32; 200];
    for strides in [[0, 1], [13, 0], [12, 1], [1, 1], [-12, 1]] {
        assert_refused(ErrorKind::Layout, &["output", "[11, 13]", &format!("{strides:?}")], || {
            ViewMut::strided(&mut data, if strides[0] < 0 { 150 } else { 0 }, &[11, 13], &strides).map(drop)
        });
    }
}

#[test]
fn integer_outputs_refuse_scaling() {
    let (a, mut c) = (View::new(&[1u8; 4], &[2, 2]).unwrap(), [7i32; 4]);
    let plain = Matmul::new();
    for (matmul, words) in [(plain.alpha(2.5), ["alpha", "2.5"]), (plain.beta(-0.5), ["beta", "-0.5"])] {
        assert_refused(ErrorKind::Option, &words, || matmul.run(a, a, ViewMut::new(&mut c, &[2, 2])?));
    }
    assert_eq!(c, [7; 4]);
}

#[test]
fn an_uninitialised_output_refuses_beta() {
    let (a, mut c) = (View::new(&[1f32], &[1]).unwrap(), [MaybeUninit::<f32>::uninit()]);
    let matmul = Matmul::new().beta(1.0);
    assert_refused(ErrorKind::Option, &["beta"], || matmul.run(a, a, ViewMut::uninit(&mut c, &[])?));
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn scratch_is_reserved_before_any_write() {
    let a = Tensor::filled(&[70, 70], Layout::ROW_MAJOR, 1f32);
    // Rows that run backwards must be packed.
    let reversed = a.view().step_by(1, -1).unwrap();
    for tier in cpu::tiers() {
        let (matmul, mut c) = (Matmul::new().tier(tier).beta(2.0), a.clone());
        allocator::on_new_thread(|| {
            let mut run = || matmul.run(reversed, reversed, c.view_mut());
            assert_refused(ErrorKind::Memory, &["bytes"], || allocator::exhausted(&mut run));
            run().unwrap();
        });
        assert!(c.buffer.iter().all(|&element| element == 72.0), "on {tier}");
    }
}

fn sometimes_extreme<T: Copy + Debug>(
    ordinary: impl Strategy<Value = T>,
    extremes: &'static [T],
) -> impl Strategy<Value = T> {
    prop_oneof![9 => ordinary, 1 => select(extremes)]
}

#[test]
fn constructors_accept_only_safe_layouts() {
    const LEN: usize = 40;
    let size = sometimes_extreme(0..5usize, &[usize::MAX, usize::MAX / 2, usize::MAX / 2 + 2]);
    let stride = sometimes_extreme(-9..10isize, &[isize::MIN, isize::MAX, isize::MAX / 2 + 1]);
    let offset = sometimes_extreme(0..=LEN, &[usize::MAX, usize::MAX / 2]);
    for_all(5000, (prop::collection::vec((size, stride), 0..4), offset), |(axes, offset)| {
        let (shape, strides): (Vec<_>, Vec<_>) = axes.iter().copied().unzip();
        let readable = View::strided(&[0u8; LEN], offset, &shape, &strides).is_ok();
        let writable = ViewMut::strided(&mut [0u8; LEN], offset, &shape, &strides).is_ok();
        if shape.contains(&0) {
            return Ok(());
        }
        let reaches = axes.iter().map(|&(size, stride)| (size as i128 - 1) * stride as i128);
        let end = |side: fn(i128, i128) -> i128| {
            reaches.clone().fold(offset as i128, |end, reach| end.saturating_add(side(reach, 0)))
        };
        let inside = end(i128::min) >= 0 && end(i128::max) < LEN as i128;
        // A huge broadcast is inside its slice, but its element count may overflow.
        let small = shape.iter().all(|&size| size <= LEN);
        prop_assert!(readable == inside || (inside && !small));
        if writable {
            prop_assert!(inside && small);
            let mut writes = [0; LEN];
            Placement { shape, strides, offset, len: LEN }.for_each(|_, at| writes[at] += 1);
            prop_assert!(writes.iter().all(|&count| count <= 1));
        }
        Ok(())
    });
}
