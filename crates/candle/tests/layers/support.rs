//! Seeded tensors in many layouts, and comparisons.

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::Activation;
use fastrand::Rng;

pub const FLOATS: [DType; 4] = [DType::F32, DType::F64, DType::F16, DType::BF16];

/// All that are fused, and some that aren't, of which one changes the shape.
pub const ACTIVATIONS: [Activation; 10] = [
    Activation::Gelu,
    Activation::NewGelu,
    Activation::GeluPytorchTanh,
    Activation::Relu,
    Activation::Relu6,
    Activation::Silu,
    Activation::Swish,
    Activation::Relu2,
    Activation::LeakyRelu(0.1),
    Activation::Swiglu,
];

pub fn random(rng: &mut Rng, shape: &[usize], dtype: DType) -> Result<Tensor> {
    let values = (0..shape.iter().product()).map(|_: usize| rng.f64() * 2.0 - 1.0).collect();
    Tensor::from_vec(values, shape, &Device::Cpu)?.to_dtype(dtype)
}

/// Rows of `k` values: in ranks 1 to 10, offset, strided, transposed, broadcast and empty.
pub fn inputs(rng: &mut Rng, k: usize, dtype: DType) -> Result<Vec<Tensor>> {
    let mut new = |shape: &[usize]| random(rng, shape, dtype);
    Ok(vec![
        new(&[k])?,
        new(&[1, k])?,
        new(&[37, k])?,
        new(&[2, 3, k])?,
        new(&[2, 3, 4, k])?,
        new(&[2, 1, 3, 1, 2, k])?,
        new(&[9, k])?.narrow(0, 2, 5)?,
        new(&[5, k + 3])?.narrow(1, 2, k)?,
        new(&[3, 4, k])?.narrow(1, 3, 1)?,
        new(&[k, 2])?.t()?.get(1)?,
        new(&[k, 5])?.t()?,
        new(&[3, k, 5])?.t()?,
        new(&[2, 3, 4, k])?.transpose(1, 2)?,
        new(&[2, 2, 2, 2, 1, 2, 1, k])?.transpose(0, 5)?,
        new(&[2, 2, 2, 2, 1, 2, 1, 2, 2, k])?.transpose(0, 8)?,
        new(&[3, 1, k])?.broadcast_as((2, 3, 4, k))?,
        new(&[3, 1])?.broadcast_as((3, k))?,
        new(&[0, k])?,
        new(&[2, 0, k])?,
        new(&[3, 4, k])?.narrow(0, 3, 0)?.narrow(1, 4, 0)?,
    ])
}

/// `layer` on `x` as a contiguous matrix, which is the one form that all of candle's layers take.
pub fn on_matrix(layer: &dyn Module, x: &Tensor, outputs: usize) -> Result<Tensor> {
    let (&k, batch) = x.dims().split_last().unwrap();
    let (rows, shape) = (batch.iter().product::<usize>(), [batch, &[outputs]].concat());
    if rows == 0 {
        return Tensor::zeros(shape, x.dtype(), x.device());
    }
    layer.forward(&x.reshape((rows, k))?)?.reshape(shape)
}

pub fn wide(tensor: &Tensor) -> Result<Tensor> {
    tensor.to_dtype(DType::F64)
}

pub fn tolerance(dtype: DType) -> f64 {
    match dtype {
        DType::F64 => 1e-12,
        DType::F32 => 3e-6,
        DType::F16 => 2e-3,
        _ => 2e-2,
    }
}

/// The tolerance is a share of the largest value expected, or of 1 if that is more.
#[track_caller]
pub fn assert_close(found: &Tensor, expected: &Tensor, tolerance: f64, case: &str) {
    assert_eq!(found.dims(), expected.dims(), "{case}");
    let [found, expected] =
        [found, expected].map(|y| wide(y).unwrap().flatten_all().unwrap().to_vec1::<f64>().unwrap());
    let bound = tolerance * expected.iter().fold(1.0, |most, value| value.abs().max(most));
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= bound, "{case}: element {i} is {found}, not {expected}");
    }
}

/// The first line, since a backtrace may follow.
#[track_caller]
pub fn message(result: Result<Tensor>) -> String {
    result.unwrap_err().to_string().lines().next().unwrap().into()
}
