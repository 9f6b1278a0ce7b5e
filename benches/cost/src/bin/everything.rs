//! Uses every type as an operand and as an output, every pairing of bytes, and every format, which links all kernels.

use tiermul::{Blocks, Complex, Error, Format, Matmul, Packed, Per, Requantize, Scale, bf16, f16};
use tiermul::{FloatBytes, Fp8, Fp8Weights, GroupedWeights, Grouping, ScaleOf};
use tiermul_cost::{SIDE, multiply, multiply_indexed, zeros};

fn main() -> Result<(), Error> {
    let (plain, floats) = (Matmul::new(), zeros::<f32>()?);
    multiply(plain, floats, floats, 0.0_f32)?;
    multiply(plain, zeros::<f64>()?, Packed::new(zeros::<f64>()?)?.t(), 0.0_f64)?;
    multiply(plain, zeros::<f16>()?, Packed::new(zeros::<f16>()?)?.t(), f16::ZERO)?;
    multiply(plain, zeros::<bf16>()?, Packed::new(zeros::<bf16>()?)?.t(), bf16::ZERO)?;
    multiply(plain, zeros::<Complex<f32>>()?, Packed::new(zeros::<Complex<f32>>()?)?.t(), Complex::<f32>::ZERO)?;
    multiply(plain, zeros::<Complex<f64>>()?, Packed::new(zeros::<Complex<f64>>()?)?.t(), Complex::<f64>::ZERO)?;

    let (unsigned, signed) = (zeros::<u8>()?, zeros::<i8>()?);
    let scaled = plain.scales(Scale::Scalar(1.0), Scale::Scalar(1.0));
    let requantized = scaled.requantize(Requantize::onnx(Per::Tensor(1.0), Per::Tensor(0)));
    multiply(plain, floats, unsigned, 0.0_f32)?;
    multiply(plain, floats, signed, 0.0_f32)?;
    multiply(plain, unsigned, Packed::new(signed)?.t(), 0_i32)?;
    multiply(scaled, signed, Packed::new(unsigned)?.t(), 0.0_f32)?;
    multiply(requantized, unsigned, unsigned, 0_u8)?;
    multiply(requantized, signed, signed, 0_i8)?;

    for format in Format::all() {
        let bytes = vec![0; SIDE * SIDE / format.block_len() * format.block_bytes()];
        let blocks = Blocks::new(format, &bytes, &[SIDE, SIDE])?;
        multiply(plain, floats, blocks.t(), 0.0_f32)?;
        multiply(plain, floats, Packed::new(blocks)?.t(), 0.0_f32)?;
        blocks.dequantize(&mut vec![0.0; SIDE * SIDE])?;
    }
    let (codes, scales) = (vec![0; SIDE * SIDE], vec![0; 4 * SIDE]);
    let (shape, scales) = ([SIDE; 2], FloatBytes::F32(&scales));
    let grouped = GroupedWeights::onnx(Grouping { bits: 8, group_len: SIDE }, shape, &codes, scales, None)?;
    multiply(plain, floats, Packed::new(grouped)?.t(), 0.0_f32)?;
    multiply(
        plain,
        floats,
        Packed::new(Fp8Weights::new(Fp8::E4M3, shape, &codes, scales, ScaleOf::Row)?)?.t(),
        0.0_f32,
    )?;
    multiply_indexed()
}
