use std::collections::HashMap;

use candle_core::{DType, Device, Module, Result, Tensor, Var};
use candle_nn::{Activation, VarBuilder, VarMap};
use fastrand::Rng;
use tiermul_candle::{Linear, linear, linear_b, linear_no_bias};

use crate::support::{ACTIVATIONS, FLOATS, assert_close, inputs, message, on_matrix, random, tolerance, wide};

/// candle's layer in f64, so that the tolerance need not cover its rounding too.
fn reference(layer: &Linear) -> Result<candle_nn::Linear> {
    Ok(candle_nn::Linear::new(wide(layer.weight())?, layer.bias().map(wide).transpose()?))
}

fn random_layer(rng: &mut Rng, n: usize, k: usize, dtype: DType) -> Result<Linear> {
    Ok(Linear::new(random(rng, &[n, k], dtype)?, Some(random(rng, &[n], dtype)?)))
}

#[test]
fn every_type_takes_every_layout() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for dtype in FLOATS {
        for (n, k) in [(1, 1), (19, 45), (70, 130)] {
            let strided = random(rng, &[k + 1, n + 2], dtype)?.narrow(0, 1, k)?.narrow(1, 1, n)?.t()?;
            let strided_bias = random(rng, &[n, 2], dtype)?.t()?.get(1)?;
            let layers = [
                random_layer(rng, n, k, dtype)?,
                Linear::new(strided.clone(), None),
                Linear::new(strided, Some(strided_bias)),
            ];
            for layer in layers {
                assert!(layer.is_packed());
                for x in inputs(rng, k, dtype)? {
                    let (y, expected) = (layer.forward(&x)?, on_matrix(&reference(&layer)?, &wide(&x)?, n)?);
                    assert_eq!(y.dtype(), dtype);
                    assert_close(&y, &expected, tolerance(dtype), &format!("{dtype:?} {n} {:?}", x.layout()));
                }
            }
        }
    }
    Ok(())
}

#[test]
fn activations_are_candles() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    for dtype in FLOATS {
        let (layer, x) = (random_layer(rng, 34, 200, dtype)?, random(rng, &[2, 9, 200], dtype)?);
        let bare = reference(&layer)?.forward(&wide(&x)?)?;
        for activation in ACTIVATIONS {
            let y = layer.clone().with_activation(activation).forward(&x)?;
            assert_close(&y, &activation.forward(&bare)?, 2.0 * tolerance(dtype), &format!("{dtype:?} {activation:?}"));
        }
    }
    Ok(())
}

#[test]
fn a_bias_of_any_shape_broadcasts_before_the_activation() -> Result<()> {
    let rng = &mut Rng::with_seed(3);
    for (n, shape) in [(5, &[][..]), (5, &[1]), (5, &[1, 5]), (5, &[5, 1]), (5, &[3, 1, 5, 5]), (1, &[4])] {
        let layer = Linear::new(random(rng, &[n, 8], DType::F32)?, Some(random(rng, shape, DType::F32)?));
        let x = random(rng, &[2, 5, 8], DType::F32)?;
        let expected = reference(&layer)?.forward(&wide(&x)?)?.relu()?;
        assert_close(&layer.with_activation(Activation::Relu).forward(&x)?, &expected, 3e-6, &format!("{shape:?}"));
    }
    Ok(())
}

#[test]
fn weights_may_be_empty() -> Result<()> {
    let rng = &mut Rng::with_seed(4);
    for dtype in FLOATS {
        for (n, k) in [(0, 4), (4, 0), (0, 0)] {
            let (layer, x) = (random_layer(rng, n, k, dtype)?, random(rng, &[3, k], dtype)?);
            assert_close(&layer.forward(&x)?, &reference(&layer)?.forward(&wide(&x)?)?, 0.0, &format!("{n} by {k}"));
        }
    }
    Ok(())
}

#[test]
fn mistakes_get_candles_errors() -> Result<()> {
    let zeros = |shape: &[usize], dtype| Tensor::zeros(shape, dtype, &Device::Cpu);
    let float = |shape: &[usize]| zeros(shape, DType::F32);
    let cases = [
        (float(&[4, 8])?, None, float(&[3, 7])?),
        (float(&[4, 8])?, None, float(&[2, 3, 4])?),
        (float(&[4, 8])?, None, float(&[0, 7])?),
        (float(&[4, 8])?, None, float(&[])?),
        (float(&[8])?, None, float(&[3, 8])?),
        (float(&[2, 4, 8])?, None, float(&[3, 8])?),
        (float(&[4, 8])?, Some(float(&[3])?), float(&[3, 8])?),
        (float(&[4, 8])?, Some(zeros(&[4], DType::F16)?), float(&[3, 8])?),
        (zeros(&[4, 8], DType::F16)?, None, float(&[3, 8])?),
        (zeros(&[4, 8], DType::U8)?, None, zeros(&[3, 8], DType::U8)?),
    ];
    for (weight, bias, x) in cases {
        let theirs = candle_nn::Linear::new(weight, bias);
        assert_eq!(message(Linear::from(theirs.clone()).forward(&x)), message(theirs.forward(&x)));
    }
    Ok(())
}

#[test]
fn an_output_too_large_is_an_error() -> Result<()> {
    let rng = &mut Rng::with_seed(5);
    let (layer, row) = (random_layer(rng, 64, 1, DType::F32)?, random(rng, &[1], DType::F32)?);
    for rows in [usize::MAX / 128, usize::MAX / 2] {
        assert!(message(layer.forward(&row.broadcast_left(rows)?)).contains(&format!("[{rows}, 64]")));
    }
    Ok(())
}

#[test]
fn gradients_reach_whatever_tracks_them() -> Result<()> {
    let rng = &mut Rng::with_seed(6);
    for tracked in 0..3 {
        let mut tensors = [&[6, 8][..], &[6], &[2, 8, 3]].map(|shape| random(rng, shape, DType::F32).unwrap());
        let variable = Var::from_tensor(&tensors[tracked])?;
        tensors[tracked] = variable.as_tensor().clone();
        let [weight, bias, x] = tensors;
        let theirs = candle_nn::Linear::new(weight, Some(bias));
        let ours = Linear::from(theirs.clone()).with_activation(Activation::Silu);
        // The second round would show a stale copy of the variable.
        for _ in 0..2 {
            let [y, expected] = [ours.forward(&x.t()?)?, theirs.forward(&x.t()?.contiguous()?)?.silu()?];
            assert_close(&y, &expected, 3e-6, "the output");
            let [found, expected] = [y.backward()?, expected.backward()?];
            assert_close(found.get(&variable).unwrap(), expected.get(&variable).unwrap(), 3e-6, "the gradient");
            variable.set(&random(rng, variable.dims(), DType::F32)?)?;
        }
    }
    Ok(())
}

#[test]
fn weights_left_to_candle_take_every_layout() -> Result<()> {
    let rng = &mut Rng::with_seed(7);
    let weight = Var::from_tensor(&random(rng, &[7, 12], DType::F32)?)?.into_inner();
    let layer = Linear::new(weight, Some(random(rng, &[7], DType::F32)?));
    assert!(!layer.is_packed());
    for x in inputs(rng, 12, DType::F32)? {
        let expected = on_matrix(&reference(&layer)?, &wide(&x)?, 7)?;
        assert_close(&layer.forward(&x)?, &expected, 3e-6, &format!("{:?}", x.layout()));
    }
    Ok(())
}

#[test]
fn builders_load_what_candles_do() -> Result<()> {
    let source = random_layer(&mut Rng::with_seed(8), 3, 5, DType::F32)?;
    let tensors = [("weight".into(), source.weight().clone()), ("bias".into(), source.bias().unwrap().clone())];
    let vb = || VarBuilder::from_tensors(HashMap::from(tensors.clone()), DType::F32, &Device::Cpu);
    let layers =
        [linear(5, 3, vb())?, linear_b(5, 3, true, vb())?, linear_no_bias(5, 3, vb())?, linear_b(5, 3, false, vb())?];
    for (layer, biased) in layers.iter().zip([true, true, false, false]) {
        assert_close(layer.weight(), source.weight(), 0.0, "the weights");
        assert_eq!((layer.is_packed(), layer.bias().is_some()), (true, biased));
    }
    assert!(linear(3, 5, vb()).is_err());
    assert!(!linear(5, 3, VarBuilder::from_varmap(&VarMap::new(), DType::F32, &Device::Cpu))?.is_packed());
    Ok(())
}

#[test]
fn pools_of_any_size_give_the_same_bits() -> Result<()> {
    let rng = &mut Rng::with_seed(9);
    let (layer, x) = (random_layer(rng, 300, 400, DType::F32)?, random(rng, &[100, 400], DType::F32)?);
    for threads in [1, 3] {
        let pool = rayon_core::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_close(&pool.install(|| layer.forward(&x))?, &layer.forward(&x)?, 0.0, &format!("{threads} threads"));
    }
    Ok(())
}
