//! Which products the backend takes.

use tiermul::Matmul;

use crate::node::{Call, Failure, Node, reserved};
use crate::tensor::{Tensor, Type};

/// Multiplications that take about as long as leaving ggml's CPU backend and coming back, several times over.
const LEAST_PRODUCT: usize = 1 << 20;

/// Fewer weights than this gain less in decoding than the hand-over costs.
const LEAST_WEIGHTS: usize = 1 << 16;

/// `packable` says that the weights' buffer is of the backend's type, and `in_graph` that the node is to be computed.
pub fn takes(node: &Node, packable: bool, in_graph: bool) -> bool {
    let count = |sizes: &[usize]| sizes.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
    let is_worthwhile = match (packable, in_graph) {
        // A loader is asking where the weights should live.
        (true, false) if node.weights.data.is_null() => count(&node.weights.ne) >= LEAST_WEIGHTS,
        (false, true) => count(&node.output.ne).saturating_mul(node.rows.ne[0]) >= LEAST_PRODUCT,
        // ggml would have to copy the weights out; or else the question is only whether it can run.
        _ => true,
    };
    is_worthwhile && plan(node).is_ok()
}

/// Asks the planner. It wants operands, and these tensors may have no memory yet, so one row of zeros stands for every
/// row of the inputs, and untouched memory for the output.
fn plan(node: &Node) -> Result<(), Failure> {
    let [weights, rows] = node.kinds()?;
    let mut node = *node;
    if node.indexed {
        // The planner takes no indices. It sees the rows by one expert, which is what an indexed product is made of.
        (node.weights.ne[2], node.output.ne[1]) = (1, node.rows.ne[1]);
    }
    let mut zeros = reserved::<f32>(node.rows.ne[0])?;
    zeros.resize(node.rows.ne[0], 0.0);
    let (data, bytes) = (zeros.as_mut_ptr().cast(), size_of_val(zeros.as_slice()));
    let repeated = |tensor, kind: Type| Tensor { data, bytes, nb: [kind.unit().1, 0, 0, 0], ..tensor };
    (node.weights, node.rows) = (repeated(node.weights, weights), repeated(node.rows, rows));

    node.output = node.output.dense_at(Type::F32, node.output.data).ok_or(Failure::Unsupported)?;
    let mut output = reserved::<f32>(node.output.bytes / size_of::<f32>())?;
    node.output.data = output.as_mut_ptr().cast();
    node.indexed = false;
    // SAFETY: both inputs have the same depth, no type takes more than an `f32` for a value, and the output has its room.
    unsafe { node.call(Call::Plan, Matmul::new(), None) }
}
