use std::sync::Arc;

use candle_core::quantized::GgmlDType::{self, *};
use candle_core::quantized::{QMatMul as Candle, QStorage, QTensor};
use candle_core::{DType, Device, Module, Result, Tensor, Var};
use candle_nn::Activation;
use fastrand::Rng;
use tiermul_candle::QMatMul;

use crate::support::{ACTIVATIONS, assert_close, inputs, message, on_matrix, random, tolerance};

const TYPES: [GgmlDType; 15] = [F32, F16, BF16, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q8_1, Q2K, Q3K, Q4K, Q5K, Q6K, Q8K];
const N: usize = 22;
const K: usize = 512;
/// Each library rounds activations to eight bits in its own way.
const ROUNDING: f64 = 0.02;

fn layers(rng: &mut Rng, shape: &[usize], dtype: GgmlDType) -> Result<(QMatMul, Candle)> {
    let weights = Arc::new(QTensor::quantize(&random(rng, shape, DType::F32)?, dtype)?);
    Ok((QMatMul::from_arc(weights.clone())?, Candle::from_arc(weights)?))
}

#[test]
fn every_type_takes_every_layout() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for ggml in TYPES {
        let (ours, theirs) = layers(rng, &[N, K], ggml)?;
        assert_eq!(ours.is_packed(), ![Q8_1, Q8K].contains(&ggml), "{ggml:?}");
        let (dtypes, bound) = match ggml.block_size() {
            1 => (&[DType::F32][..], tolerance(DType::F32)),
            _ => (&[DType::F32, DType::F16, DType::BF16][..], ROUNDING),
        };
        for &dtype in dtypes {
            for x in inputs(rng, K, dtype)? {
                let (y, expected) = (ours.forward(&x)?, on_matrix(&theirs, &x.to_dtype(DType::F32)?, N)?);
                assert_eq!(y.dtype(), dtype);
                assert_close(&y, &expected, bound, &format!("{ggml:?} {dtype:?} {:?}", x.layout()));
            }
        }
    }
    Ok(())
}

#[test]
fn the_bias_and_activation_follow_the_product() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    for (ggml, dtype) in [(Q4K, DType::F32), (Q8_0, DType::F16), (Q8K, DType::F32), (BF16, DType::F32)] {
        let (bare, _) = layers(rng, &[N, K], ggml)?;
        let (x, bias) = ((random(rng, &[2, 5, K], dtype)? * 0.5)?, random(rng, &[N], dtype)?);
        let biased = bare.forward(&x)?.broadcast_add(&bias)?;
        for activation in ACTIVATIONS {
            let layer = bare.clone().with_bias(bias.clone()).with_activation(activation);
            let case = format!("{ggml:?} {activation:?}");
            assert_close(&layer.forward(&x)?, &activation.forward(&biased)?, 2.0 * tolerance(dtype), &case);
        }
    }
    Ok(())
}

#[test]
fn weights_may_be_empty() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    for ggml in [Q4_0, Q8K] {
        for (n, k) in [(0, K), (N, 0)] {
            let weights = QTensor::new(QStorage::Cpu(ggml.cpu_zeros(0)), (n, k))?;
            let y = QMatMul::from_qtensor(weights)?.forward(&random(rng, &[3, k], DType::F32)?)?;
            assert_close(&y, &Tensor::zeros((3, n), DType::F32, &Device::Cpu)?, 0.0, &format!("{ggml:?} {n} by {k}"));
        }
    }
    Ok(())
}

#[test]
fn mistakes_get_candles_errors() -> Result<()> {
    let rng = &mut Rng::with_seed(4);
    let cases = [
        (Q4_0, &[4, 32][..], &[3, 64][..], DType::F32),
        (Q4_0, &[4, 32], &[], DType::F32),
        (Q4_0, &[4, 32], &[3, 32], DType::F64),
        (Q4_0, &[32], &[3, 32], DType::F32),
        (Q4_0, &[2, 4, 32], &[3, 32], DType::F32),
        (F16, &[4, 32], &[3, 31], DType::F32),
        (F16, &[4, 32], &[3, 32], DType::F16),
    ];
    for (ggml, weights, input, dtype) in cases {
        let ((ours, theirs), x) = (layers(rng, weights, ggml)?, random(rng, input, dtype)?);
        assert_eq!(message(ours.forward(&x)), message(theirs.forward(&x)));
    }
    Ok(())
}

#[test]
fn gradients_reach_the_input() -> Result<()> {
    let rng = &mut Rng::with_seed(5);
    for ggml in TYPES {
        let weights = QTensor::quantize(&random(rng, &[N, K], DType::F32)?, ggml)?;
        let dense = candle_nn::Linear::new(weights.dequantize(&Device::Cpu)?, None);
        let (ours, x) = (QMatMul::from_qtensor(weights)?, Var::from_tensor(&random(rng, &[2, 3, K], DType::F32)?)?);
        let (y, slope) = (ours.forward(&x)?, random(rng, &[2, 3, N], DType::F32)?);
        assert_close(&y, &ours.inner().forward(&x)?, 3e-6, &format!("{ggml:?}"));
        let [found, expected] = [(y * &slope)?.backward()?, (dense.forward(&x)? * &slope)?.backward()?];
        assert_close(found.get(&x).unwrap(), expected.get(&x).unwrap(), 3e-6, &format!("{ggml:?}"));
    }
    Ok(())
}

#[test]
fn candles_other_forms_and_methods_carry_over() -> Result<()> {
    let rng = &mut Rng::with_seed(6);
    let ((ours, theirs), x) = (layers(rng, &[N, K], Q8_0)?, random(rng, &[3, K], DType::F32)?);
    let (ids, halves) = (Tensor::new(&[3_u32, 0], &Device::Cpu)?, theirs.dequantize_f16()?);
    assert_close(&ours.embedding(&ids)?, &theirs.embedding(&ids)?, 0.0, "embedding");
    assert_close(&ours.dequantize_f16()?, &halves, 0.0, "dequantize_f16");
    let y = ours.with_activation(Activation::Relu).forward_via_f16(&x)?;
    assert_close(&y, &theirs.forward_via_f16(&x)?.relu()?, 0.0, "forward_via_f16");
    for theirs in [Candle::Tensor(halves.to_dtype(DType::F32)?), Candle::TensorF16(halves)] {
        assert_close(&QMatMul::from(theirs.clone()).forward(&x)?, &theirs.forward(&x)?, 3e-6, &format!("{theirs:?}"));
    }
    Ok(())
}
