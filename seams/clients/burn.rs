//! A user of burn-flex who has never heard of tiermul.

use burn_backend::ops::FloatTensorOps;
use burn_backend::{DType, TensorData};
use burn_flex::{Flex, FlexTensor};

fn check(dtype: DType, [m, k, n]: [usize; 3]) {
    let numbers = |count| (0..count).map(|index| (index % 7) as f32 - 3.0).collect::<Vec<_>>();
    let (x, w) = (numbers(m * k), numbers(n * k));
    let tensor = |numbers: &[f32], rows| {
        FlexTensor::from_data(TensorData::new(numbers.to_vec(), [rows, k]).convert_dtype(dtype))
    };
    let y = Flex::float_matmul(tensor(&x, m), tensor(&w, n).transpose(0, 1)).into_data();
    let dot = |x: &[f32], w: &[f32]| x.iter().zip(w).map(|(x, w)| x * w).sum();
    let expected: Vec<f32> = x.chunks(k).flat_map(|x| w.chunks(k).map(move |w| dot(x, w))).collect();
    assert_eq!(y.iter::<f32>().collect::<Vec<_>>(), expected);
}

fn main() {
    for dtype in [DType::F16, DType::F32, DType::F64] {
        check(dtype, [7, 20, 9]);
    }
    check(DType::F32, [200, 200, 200]);
}
