//! The decoders against those of PyPI's `gguf`, whose results `tests/fixtures/generate.py` records.

use tiermul::{Blocks, Format, Matmul};

use crate::harness::block_problem::Side;
use crate::harness::cpu;
use crate::harness::layout::Layout;
use crate::harness::sample::bits;
use crate::harness::tensor::Tensor;
use crate::harness::weights::dequantized;

/// A matrix with one block in each row, and its weights.
fn fixture(format: Format) -> (Blocks<'static>, Vec<f32>) {
    // Embedded, since an emulated guest has no files.
    let mut rest = &include_bytes!("../../fixtures/decoded_blocks.bin")[..];
    while let Some(header) = rest.split_off(..12) {
        let field = |index: usize| u32::from_le_bytes(header.as_chunks().0[index]);
        let bytes = rest.split_off(..field(1) as usize).unwrap();
        let floats = rest.split_off(..4 * field(2) as usize).unwrap().as_chunks().0;
        if Format::from_ggml_type(field(0)) == Ok(format) {
            let shape = [floats.len() / format.block_len(), format.block_len()];
            let weights = floats.iter().copied().map(f32::from_le_bytes).collect();
            return (Blocks::new(format, bytes, &shape).unwrap(), weights);
        }
    }
    panic!("{format} has no fixture: add it to tests/fixtures/generate.py");
}

#[test]
fn dequantize_has_the_bits_of_gguf() {
    for format in Format::all() {
        let (blocks, expected) = fixture(format);
        assert_eq!(bits(&dequantized(blocks)), bits(&expected), "{format}");

        let len = format.block_len();
        let transposed =
            Tensor::from_fn(blocks.t().shape(), Layout::ROW_MAJOR, |index| expected[index[1] * len + index[0]]);
        assert_eq!(bits(&dequantized(blocks.t())), bits(&transposed.buffer), "{format}, transposed");
    }
}

/// A product with the identity shows what a tier's vector decoder gave, but for the sign of a zero.
#[test]
fn each_tier_decodes_the_values_of_gguf() {
    for (format, tier) in cpu::formats_and_tiers() {
        let ((blocks, expected), len) = (fixture(format), format.block_len());
        let identity = Tensor::from_fn(&[len, len], Layout::ROW_MAJOR, |at| f32::from(at[0] == at[1]));
        let found = Side::Right.product(Matmul::new().tier(tier).f32_activations(true), identity.view(), blocks);
        for (row, expected) in expected.chunks(len).enumerate() {
            if expected.iter().all(|weight| weight.is_finite()) {
                let found: Vec<_> = found[row..].iter().step_by(blocks.shape()[0]).copied().collect();
                assert_eq!(found, expected, "block {row} of {format} on {tier}");
            }
        }
    }
}
