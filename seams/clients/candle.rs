//! A user of candle who has never heard of tiermul.

use candle_core::{DType, Device, Result, Tensor};

fn check(dtype: DType, [m, k, n]: [usize; 3]) -> Result<()> {
    let numbers = |count| (0..count).map(|index| (index % 7) as f32 - 3.0).collect::<Vec<_>>();
    let (x, w) = (numbers(m * k), numbers(n * k));
    let tensor = |numbers: &[f32], rows| Tensor::from_slice(numbers, (rows, k), &Device::Cpu)?.to_dtype(dtype);
    let y = tensor(&x, m)?.matmul(&tensor(&w, n)?.t()?)?.to_dtype(DType::F32)?.to_vec2::<f32>()?;
    let dot = |x: &[f32], w: &[f32]| x.iter().zip(w).map(|(x, w)| x * w).sum();
    let expected: Vec<Vec<f32>> = x.chunks(k).map(|x| w.chunks(k).map(|w| dot(x, w)).collect()).collect();
    assert_eq!(y, expected);
    Ok(())
}

fn main() -> Result<()> {
    for dtype in [DType::F16, DType::F32, DType::F64] {
        check(dtype, [7, 20, 9])?;
    }
    check(DType::F32, [200, 200, 200])
}
