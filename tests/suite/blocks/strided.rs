//! Blocks with strides between their rows and heads.

use fastrand::Rng;
use tiermul::{Blocks, Error, ErrorKind, Format, Matmul, Packed, View};

use crate::errors::assert_refused;
use crate::harness::calls::product;
use crate::harness::cpu;
use crate::harness::sample::bits;
use crate::harness::weights::{Filling, Weights, dequantized};

#[test]
fn a_key_cache_gives_the_bits_of_its_dense_copy() -> Result<(), Error> {
    let ([heads, used], rng) = ([2, 19], &mut Rng::with_seed(1));
    for (tier, format) in cpu::tiers().into_iter().flat_map(|tier| [(tier, Format::Q8_0), (tier, Format::IQ3_S)]) {
        let (k, row) = (2 * format.block_len(), 2 * format.block_bytes());
        let cache = Weights::random(format, &[used + 3, heads, k], Filling::RANDOM, 0, rng);
        let keys = Blocks::strided(format, cache.bytes(), &[heads, used, k], &[row, heads * row])?;
        let copy = (0..heads * used).flat_map(|at| &cache.bytes()[(at % used * heads + at / used) * row..][..row]);
        let dense = Weights::new(format, &[heads, used, k], &Vec::from_iter(copy.copied()), 0);
        assert_eq!(dequantized(keys), dequantized(dense.blocks()));
        let (x, matmul) =
            (Vec::from_iter((0..12 * k).map(|_| rng.f32())), Matmul::new().tier(tier).grouped_heads(true));
        for shape @ [queries, m, _] in [[2, 1, k], [4, 3, k]] {
            let (x, shape) = (View::new(&x[..queries * m * k], &shape)?, [queries, m, used]);
            let expected = bits::<f32>(&product(matmul, x, dense.blocks().t(), &shape));
            assert_eq!(bits::<f32>(&product(matmul, x, keys.t(), &shape)), expected, "{format} on {tier}");
            assert_eq!(bits::<f32>(&product(matmul, x, Packed::for_tier(keys, tier)?.t(), &shape)), expected);
        }
    }
    Ok(())
}

#[test]
fn strides_are_whole_blocks_inside_the_slice() {
    let strided = |shape: &[usize], strides: &[usize]| Blocks::strided(Format::Q4_0, &[0; 54], shape, strides);
    assert!(
        strided(&[2, 32], &[36]).is_ok() && strided(&[9, 96], &[0]).is_ok() && strided(&[0, 1, 32], &[5, 7]).is_ok()
    );
    let empty = Blocks::strided(Format::Q8_0, &[], &[0, usize::MAX - 31], &[0]).unwrap();
    assert_refused(ErrorKind::Layout, &["bytes"], {
        let packed = Packed::new(empty).unwrap();
        move || packed.copy_blocks(0, &mut [])
    });
    assert_refused(ErrorKind::Layout, &["need 72 bytes", "54"], || strided(&[2, 64], &[36]));
    assert_refused(ErrorKind::Layout, &["axis 0", "whole blocks"], || strided(&[2, 32], &[20]));
    assert_refused(ErrorKind::Layout, &["whole blocks of 32"], || strided(&[2, 16], &[18]));
    assert_refused(ErrorKind::Layout, &["each axis but the last"], || strided(&[2, 32], &[18, 1]));
    assert_refused(ErrorKind::Layout, &["54"], || strided(&[3, 32], &[usize::MAX / 18 * 18]));
}
