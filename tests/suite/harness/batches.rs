//! Batch axes that match, broadcast or form groups.

use proptest::prelude::*;
use proptest::sample::select;

use super::layout::{Layout, MAX_RANK};
use super::problem::{Problem, Sizes};
use super::sample::Sample;

/// The batch axes of both operands and of the output.
#[derive(Clone, Debug, Default)]
pub struct Batches {
    pub a: Vec<usize>,
    pub b: Vec<usize>,
    pub c: Vec<usize>,
    pub grouped_heads: bool,
}

/// One axis's sizes in the two operands, either way round.
const BROADCAST: [[usize; 2]; 7] = [[1, 1], [2, 2], [2, 2], [3, 3], [2, 1], [2, 1], [3, 1]];
const GROUPED: [[usize; 2]; 3] = [[4, 2], [6, 2], [6, 3]];
const EMPTY: [[usize; 2]; 2] = [[0, 0], [0, 1]];

impl Batches {
    /// With at most that many entries in the output.
    pub fn up_to(entries: usize) -> impl Strategy<Value = Self> {
        let sizes = prop_oneof![50 => select(&BROADCAST), 15 => select(&GROUPED), 1 => select(&EMPTY)];
        let axes = prop::collection::vec((sizes, any::<bool>()), 1..=MAX_RANK - 2);
        (axes, any::<[bool; 3]>()).prop_map(move |(axes, [trims_a, trims_b, grouped_heads])| {
            let mut batches = Self { grouped_heads, ..Self::default() };
            for (sizes, swapped) in axes {
                let fits = batches.c.iter().product::<usize>() * sizes[0] <= entries;
                let [output, other] = if fits { sizes } else { [1, 1] };
                let (a, b) = if swapped { (other, output) } else { (output, other) };
                batches.grouped_heads |= GROUPED.contains(&[output, other]);
                // One operand may lack leading axes of size 1.
                if !(trims_a && a == 1 && batches.a.is_empty()) {
                    batches.a.push(a);
                }
                if !(!trims_a && trims_b && b == 1 && batches.b.is_empty()) {
                    batches.b.push(b);
                }
                batches.c.push(output);
            }
            batches
        })
    }
}

/// Batched problems. Many are row-major, since only regular strides let entries fold into one product.
pub fn batched_problems<C: Sample>(
    entries: usize,
    sizes: impl Strategy<Value = Sizes>,
) -> impl Strategy<Value = Problem> {
    (Problem::all::<C>(sizes), Batches::up_to(entries), any::<[bool; 3]>()).prop_map(
        |(mut problem, batches, regular)| {
            for (contents, regular) in [&mut problem.a, &mut problem.b, &mut problem.c].into_iter().zip(regular) {
                if regular {
                    contents.layout = Layout::ROW_MAJOR;
                }
            }
            problem.batched(batches)
        },
    )
}
