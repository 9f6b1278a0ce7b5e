//! Grouped integers against the tools that write them, whose results `tests/fixtures/grouped_weights.py` records.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use tiermul::{Error, ErrorKind, FloatBytes, GptqFormat, GroupedWeights, Grouping, Matmul, Packed, Tier, View};

use super::{check_product, sizes};
use crate::errors::assert_refused;
use crate::harness::calls::{product, run};
use crate::harness::hashes::{assert_stored, has_fma};
use crate::harness::sample::bits;
use crate::harness::{cpu, for_all};

fn rows(w: &Packed<Grouping>) -> Result<Vec<f32>, Error> {
    let &[n, k] = w.shape() else { panic!("grouped weights are a matrix") };
    let mut floats = vec![f32::NAN; n * k];
    (0..n).try_for_each(|row| w.dequantize_row(row, &mut floats[row * k..][..k])).map(|()| floats)
}

#[test]
fn each_tool_s_layout_gives_its_weights() -> Result<(), Error> {
    let (mut rest, mut tools) = (&include_bytes!("../../fixtures/grouped_weights.bin")[..], Vec::new());
    while !rest.is_empty() {
        let [header, codes, scales, zeros, g_idx, expected] = [(); 6].map(|()| {
            let len = u32::from_le_bytes(rest.split_off(..4).unwrap().as_chunks().0[0]);
            rest.split_off(..len as usize).unwrap()
        });
        let (header, some) =
            (str::from_utf8(header).unwrap(), |bytes: &'static [u8]| Some(bytes).filter(|bytes| !bytes.is_empty()));
        let words = Vec::from_iter(header.split(' '));
        let [bits, group_len, n, k] = [1, 2, 3, 4].map(|word| words[word].parse().unwrap());
        let (grouping, shape) = (Grouping { bits, group_len }, [n, k]);
        let scales = match words[5] {
            "f16" => FloatBytes::F16(scales),
            "bf16" => FloatBytes::Bf16(scales),
            _ => FloatBytes::F32(scales),
        };
        let weights = match words[0] {
            "onnx" => GroupedWeights::onnx(grouping, shape, codes, scales, some(zeros)),
            "gptq" => GroupedWeights::gptq(GptqFormat::V1, grouping, shape, codes, scales, zeros, some(g_idx)),
            "gptq_v2" => GroupedWeights::gptq(GptqFormat::V2, grouping, shape, codes, scales, zeros, some(g_idx)),
            "awq" => GroupedWeights::awq(grouping, shape, codes, scales, zeros),
            _ => GroupedWeights::compressed_tensors(grouping, shape, codes, scales, some(zeros), some(g_idx)),
        };
        let (weights, expected) =
            (weights.expect(header), Vec::from_iter(expected.as_chunks().0.iter().copied().map(f32::from_le_bytes)));
        for tier in cpu::tiers() {
            let w = Packed::for_tier(weights, tier)?;
            assert!(rows(&w)? == expected, "{header} on {tier}");
            let outcome = check_product([2, n, k], &expected, 1, &|matmul, x, y| run(matmul, x, w.t(), y));
            assert!(outcome.is_ok(), "{header} on {tier}: {outcome:?}");
        }
        tools.push(words[0]);
    }
    assert!(["onnx", "gptq", "gptq_v2", "awq", "compressed_tensors"].iter().all(|tool| tools.contains(tool)));
    Ok(())
}

/// Random weights with zero points, and their values by a plain loop.
fn random(
    grouping: Grouping,
    [n, k]: [usize; 2],
    shuffles: bool,
    seed: u64,
    tier: Tier,
) -> Result<(Packed<Grouping>, Vec<f32>), Error> {
    let (Grouping { bits, group_len }, rng) = (grouping, &mut Rng::with_seed(seed));
    let (each, groups) = (32 / bits, k.div_ceil(group_len));
    // Some have only the extreme codes.
    let mut words = |count| {
        Vec::from_iter(
            (0..count).map(|_| if seed.is_multiple_of(4) { rng.u32(..2).wrapping_neg() } else { rng.u32(..) }),
        )
    };
    let (codes, zeros) = (words(n * k.div_ceil(each)), words(n.div_ceil(each) * groups));
    let scales = Vec::from_iter((0..n * groups).map(|_| rng.f32() - 0.5));
    let mut g_idx = Vec::from_iter((0..k).map(|step| (step / group_len) as u32));
    if shuffles {
        rng.shuffle(&mut g_idx);
    }
    let field = |word: u32, index: usize| (word >> (index % each * bits) & ((1 << bits) - 1)) as f32;
    let values = Vec::from_iter((0..n * k).map(|at| {
        let (row, step, group) = (at / k, at % k, g_idx[at % k] as usize);
        let code = field(codes[row * k.div_ceil(each) + step / each], step);
        scales[row * groups + group] * (code - field(zeros[row / each * groups + group], row))
    }));
    let scales = Vec::from_iter(scales.iter().map(|scale| scale.to_bits()));
    let [codes, scales, zeros, g_idx] =
        [codes, scales, zeros, g_idx].map(|words| Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes)));
    let weights = GroupedWeights::compressed_tensors(
        grouping,
        [n, k],
        &codes,
        FloatBytes::F32(&scales),
        Some(&zeros),
        Some(&g_idx),
    )?;
    Ok((Packed::for_tier(weights, tier)?, values))
}

#[test]
fn products_and_rows_match_plain_loops() {
    let groupings = (select(&[2, 4, 8]), select(&[16, 32, 48, 64, 128, 256, 0]));
    for_all(
        400,
        (sizes(), groupings, any::<[bool; 2]>(), any::<u64>()),
        |(sizes @ [_, n, k], (bits, group_len), [shuffles, keeps], seed)| {
            let grouping = Grouping { bits, group_len: if group_len == 0 { k.max(16) } else { group_len } };
            for tier in cpu::tiers() {
                let (w, values) = random(
                    if k < 16 { Grouping { bits, group_len: 16 } } else { grouping },
                    [n, k],
                    shuffles,
                    seed,
                    tier,
                )?;
                prop_assert_eq!(&rows(&w)?, &values);
                check_product(sizes, &values, seed, &|matmul, x, y| {
                    let matmul = matmul.f32_activations(keeps);
                    if seed % 3 > 0 { run(matmul, x, w.t(), y) } else { run(matmul, w.view(), x.t(), y.t()) }
                })?;
            }
            Ok(())
        },
    );
}

#[test]
fn the_order_of_k_spans_the_pieces_of_a_deep_sum() -> Result<(), Error> {
    let sizes @ [_, n, k] = [1, 1, 33_000];
    let (w, values) = random(Grouping { bits: 4, group_len: 128 }, [n, k], true, 1, cpu::tiers()[0])?;
    for keeps in [false, true] {
        check_product(sizes, &values, 2, &|matmul, x, y| run(matmul.f32_activations(keeps), x, w.t(), y)).unwrap();
    }
    Ok(())
}

#[test]
fn rounding_is_slight_and_gives_the_same_bits_at_every_m_and_on_every_tier_with_fma() -> Result<(), Error> {
    let ([m, n, k], mut rng) = ([6, 19, 200], Rng::with_seed(3));
    let x = Vec::from_iter((0..m * k).map(|at| if at % 97 == 0 { 1e3 } else { rng.f32() - 0.5 }));
    for tier in cpu::tiers() {
        let mut all = Vec::new();
        for (bits_each, group_len) in [2, 4, 8].into_iter().flat_map(|bits| [16, 32, 64].map(|len| (bits, len))) {
            let (w, values) = random(Grouping { bits: bits_each, group_len }, [n, k], true, 5, tier)?;
            let first_rows =
                |m| Ok::<Vec<f32>, Error>(product(Matmul::new(), View::new(&x[..m * k], &[m, k])?, w.t(), &[m, n]));
            let y = first_rows(m)?;
            for (at, &found) in y.iter().enumerate() {
                let pairs =
                    values[at % n * k..][..k].iter().zip(&x[at / n * k..]).map(|(&w, &x)| [w, x].map(f64::from));
                let variance: f64 = pairs.clone().map(|[w, _]| (w / 254.0).powi(2) / 12.0).sum();
                assert!(
                    (f64::from(found) - pairs.map(|[w, x]| w * x).sum::<f64>()).powi(2) < 25.0 * variance,
                    "on {tier}"
                );
            }
            for fewer in 1..=2 {
                assert_eq!(bits(&first_rows(fewer)?), bits(&y[..fewer * n]), "on {tier}");
            }
            all.extend(bits(&y));
        }
        if has_fma(&tier) {
            assert_stored(tier, [("grouped".into(), all)]);
        }
    }
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_named() {
    let (grouping, bytes, ones) = (Grouping { bits: 4, group_len: 16 }, &[0; 256], [1, 0, 0, 0].repeat(32));
    let gptq = |grouping, [codes, scales, zeros]: [usize; 3], g_idx| {
        let scales = FloatBytes::F16(&bytes[..scales]);
        Packed::new(GroupedWeights::gptq(
            GptqFormat::V2,
            grouping,
            [8, 32],
            &bytes[..codes],
            scales,
            &bytes[..zeros],
            g_idx,
        )?)
    };
    let right = [128, 32, 8];
    assert!(gptq(grouping, right, None).is_ok());
    assert_refused(ErrorKind::Layout, &["qweight of shape [4, 8]", "128", "127"], || {
        gptq(grouping, [127, 32, 8], None)
    });
    assert_refused(ErrorKind::Layout, &["scales of shape [2, 8]"], || gptq(grouping, [128, 16, 8], None));
    assert_refused(ErrorKind::Layout, &["qzeros of shape [2, 1]"], || gptq(grouping, [128, 32, 0], None));
    assert_refused(ErrorKind::Layout, &["g_idx", "128"], || gptq(grouping, right, Some(&ones[..4])));
    assert_refused(ErrorKind::Option, &["g_idx at index 0 is 16843009"], || gptq(grouping, right, Some(&[1; 128])));
    let overfull = gptq(grouping, right, Some(&ones)).unwrap_err();
    assert_eq!(overfull.to_string(), "g_idx at index 16 is 1, but must be a group that is not yet full");
    assert_refused(ErrorKind::Option, &["bits is 3"], || gptq(Grouping { bits: 3, ..grouping }, right, None));
    for group_len in [0, 8, usize::MAX] {
        assert_refused(ErrorKind::Option, &["group_len"], || gptq(Grouping { group_len, ..grouping }, right, None));
    }
    let none = FloatBytes::F32(&[]);
    for shape in [[usize::MAX, 16], [2, usize::MAX], [1, usize::MAX / 2]] {
        assert_refused(ErrorKind::Layout, &[], || GroupedWeights::onnx(grouping, shape, &[], none, None));
    }
    assert_refused(ErrorKind::Option, &["AWQ"], || {
        GroupedWeights::awq(Grouping { bits: 8, ..grouping }, [0, 16], &[], none, &[])
    });
}

#[test]
fn a_placeholder_for_the_group_indices_means_no_order() -> Result<(), Error> {
    let (grouping, codes, scales) = (Grouping { bits: 8, group_len: 16 }, &[129; 32], FloatBytes::E8M0(&[127, 128]));
    let gptq = |g_idx| GroupedWeights::gptq(GptqFormat::V2, grouping, [1, 32], codes, scales, &[128; 8], Some(g_idx));
    let unset = GroupedWeights::compressed_tensors(grouping, [1, 32], codes, scales, None, Some(&[0xff; 128]));
    for weights in [gptq(&[]), gptq(&[0; 128]), unset] {
        assert_eq!(rows(&Packed::new(weights?)?)?, [[1.0; 16], [2.0; 16]].as_flattened());
    }
    Ok(())
}
