//! ONNX models of one `MatMulInteger` or `MatMulNBits` node. Field numbers are those of `onnx.proto`.

use std::ffi::CStr;

use crate::{Grouping, Problem};

pub const INPUT: &CStr = c"x";
pub const OUTPUT: &CStr = c"y";
const WEIGHTS: &[u8] = b"w";
const SCALES: &[u8] = b"scales";
const ZERO_POINT: &[u8] = b"zero";
const IR_VERSION: usize = 8;
const OPSET: usize = 13;
/// The domain of onnxruntime's own operators.
const CONTRIB: &[u8] = b"com.microsoft";
/// Ids of element types.
const FLOAT: usize = 1;
const UINT8: usize = 2;
/// The id of an attribute's type.
const INT: usize = 2;
/// The accuracy level at which `MatMulNBits` may round X to int8.
const INT8_ACCURACY: usize = 4;

/// `types` are ONNX's ids for X, W and Y, and `weights` is a row-major [k, n], from which `zero` is subtracted.
pub fn matmul_integer(shape @ [_, n, k]: [usize; 3], types: [usize; 3], weights: &[u8], zero: Option<u8>) -> Vec<u8> {
    let [x_type, w_type, y_type] = types;
    let mut node = vec![bytes(1, WEIGHTS), bytes(4, b"MatMulInteger")];
    // X has no zero point, which an empty name says.
    node.extend(zero.map(|_| [bytes(1, b""), bytes(1, ZERO_POINT)].concat()));
    let mut constants = vec![constant(WEIGHTS, w_type, &[k, n], weights)];
    constants.extend(zero.map(|zero| constant(ZERO_POINT, w_type, &[], &[zero])));
    model(shape, [x_type, y_type], &node, &constants)
}

pub fn matmul_n_bits(problem: &Problem, Grouping { bits, group_len }: Grouping) -> Vec<u8> {
    let shape @ [_, n, k] = problem.case.shape;
    let groups = k / group_len;
    let attributes = [("K", k), ("N", n), ("bits", bits), ("block_size", group_len), ("accuracy_level", INT8_ACCURACY)];
    let mut node = vec![bytes(4, b"MatMulNBits"), bytes(7, CONTRIB)];
    node.extend([WEIGHTS, SCALES, ZERO_POINT].map(|input| bytes(1, input)));
    node.extend(
        attributes.map(|(name, value)| message(5, &[bytes(1, name.as_bytes()), integer(3, value), integer(20, INT)])),
    );
    let constants = [
        constant(WEIGHTS, UINT8, &[n, groups, group_len * bits / 8], problem.w.as_slice()),
        constant(SCALES, FLOAT, &[n, groups], problem.scales.as_slice()),
        constant(ZERO_POINT, UINT8, &[n, (groups * bits).div_ceil(8)], problem.zero_points.as_slice()),
    ];
    model(shape, [FLOAT; 2], &node, &constants)
}

/// `node` has the node's fields, but for its first input X and its output Y.
fn model([m, n, k]: [usize; 3], [x_type, y_type]: [usize; 2], node: &[Vec<u8>], constants: &[Vec<u8>]) -> Vec<u8> {
    let [x, y] = [INPUT, OUTPUT].map(CStr::to_bytes);
    let graph = [
        message(1, &[bytes(1, x), bytes(2, y), node.concat()]),
        bytes(2, b"product"),
        constants.concat(),
        message(11, &value_info(x, x_type, [m, k])),
        message(12, &value_info(y, y_type, [m, n])),
    ];
    let opsets = [message(8, &[integer(2, OPSET)]), message(8, &[bytes(1, CONTRIB), integer(2, 1)])];
    [integer(1, IR_VERSION), message(7, &graph), opsets.concat()].concat()
}

/// An initializer of the graph.
fn constant(name: &[u8], element_type: usize, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let dimensions = shape.iter().flat_map(|&size| integer(1, size)).collect();
    message(5, &[dimensions, integer(2, element_type), bytes(8, name), bytes(9, data)])
}

fn value_info(name: &[u8], element_type: usize, shape: [usize; 2]) -> [Vec<u8>; 2] {
    let dimensions = shape.map(|size| message(1, &[integer(1, size)]));
    let tensor_type = [integer(1, element_type), message(2, &dimensions)];
    [bytes(1, name), message(2, &[message(1, &tensor_type)])]
}

fn message(field: usize, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(field, &fields.concat())
}

fn bytes(field: usize, value: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(value.len()), value].concat()
}

fn integer(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut encoded = Vec::new();
    while value >= 0x80 {
        encoded.push(value as u8 | 0x80);
        value >>= 7;
    }
    encoded.push(value as u8);
    encoded
}
