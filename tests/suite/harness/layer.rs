//! Random zero points, scales, bias, activation and requantization that suit a product's types.

use std::any::TypeId;
use std::ops::RangeInclusive;

use fastrand::Rng;
use tiermul::{Activation, Matmul, Per, PerOperand, Requantize, Rounding};

use super::problem::Problem;
use super::sample::{Sample, Values};

/// What an element type means to a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Byte {
        least: i32,
    },
    /// `i32` or `i64`.
    Integer,
    F32,
    F64,
    Half,
}

impl Class {
    pub fn of<T: Sample>() -> Self {
        let classes = [
            (TypeId::of::<u8>(), Self::Byte { least: 0 }),
            (TypeId::of::<i8>(), Self::Byte { least: -128 }),
            (TypeId::of::<i32>(), Self::Integer),
            (TypeId::of::<i64>(), Self::Integer),
            (TypeId::of::<f32>(), Self::F32),
            (TypeId::of::<f64>(), Self::F64),
        ];
        classes.into_iter().find(|(id, _)| *id == TypeId::of::<T>()).map_or(Self::Half, |(_, class)| class)
    }

    pub fn is_byte(self) -> bool {
        matches!(self, Self::Byte { .. })
    }

    fn zero_point(self, rng: &mut Rng) -> i32 {
        if let Self::Byte { least } = self { often_an_end(least..=least + 255, rng) } else { 0 }
    }
}

fn often_an_end(range: RangeInclusive<i32>, rng: &mut Rng) -> i32 {
    match rng.u8(..8) {
        0 => *range.start(),
        1 => *range.end(),
        _ => rng.i32(range),
    }
}

/// Half are powers of two, which make ties.
fn scale(exponents: RangeInclusive<i32>, rng: &mut Rng) -> f32 {
    let mantissa = if rng.bool() { 1.0 } else { 1.0 + rng.f32() };
    mantissa * 2f32.powi(rng.i32(exponents)) * if rng.u8(..8) == 0 { -1.0 } else { 1.0 }
}

const ROWS: usize = 0;
const COLUMNS: usize = 1;
const ENTRIES: usize = 2;

/// An owned `Per`.
#[derive(Debug)]
struct Spread<T> {
    axis: Option<usize>,
    values: Vec<T>,
}

impl<T: Copy> Spread<T> {
    fn per(&self) -> Per<'_, T> {
        match self.axis {
            None => Per::Tensor(self.values[0]),
            Some(ROWS) => Per::Row(&self.values),
            Some(_) => Per::Column(&self.values),
        }
    }

    /// As a `ZeroPoint` or a `Scale`.
    fn of_operand(&self) -> PerOperand<'_, T> {
        match self.axis {
            None => PerOperand::Scalar(self.values[0]),
            Some(ENTRIES) => PerOperand::EachEntry(&self.values),
            Some(_) => PerOperand::Each(&self.values),
        }
    }
}

struct Drawing {
    sizes: [usize; 2],
    rng: Rng,
}

impl Drawing {
    /// One value, a slice of one, or a value for each place along the axis.
    fn along<T>(&mut self, axis: usize, draw: impl Fn(&mut Rng) -> T) -> Spread<T> {
        let (axis, len) = match self.rng.u8(..6) {
            0 | 1 => (None, 1),
            2 => (Some(axis), 1),
            _ => (Some(axis), self.sizes[axis]),
        };
        Spread { axis, values: (0..len).map(|_| draw(&mut self.rng)).collect() }
    }

    fn anywhere<T>(&mut self, draw: impl Fn(&mut Rng) -> T) -> Spread<T> {
        let axis = self.rng.usize(ROWS..=COLUMNS);
        self.along(axis, draw)
    }

    fn maybe<T>(&mut self, usable: bool, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (usable && self.rng.u8(..3) > 0).then(|| draw(self))
    }

    /// Most bring a typical sum into a byte's range. The rest saturate or vanish.
    fn convention(&mut self) -> Convention {
        let typical = self.rng.u8(..4) > 0;
        if self.rng.bool() {
            return Convention::Onnx(self.anywhere(|rng| scale(if typical { 4..=12 } else { -126..=126 }, rng)));
        }
        let multiplier = |rng: &mut Rng| if rng.bool() { 1 << 30 } else { often_an_end(0..=i32::MAX, rng) };
        let shift = |rng: &mut Rng| often_an_end(if typical { 36..=44 } else { 2..=62 }, rng);
        let rounding = if self.rng.bool() { Rounding::Single } else { Rounding::Double };
        Convention::Tosa(self.anywhere(multiplier), self.anywhere(shift), rounding)
    }

    fn bias(&mut self, output: Class) -> Bias {
        let wide = self.rng.u8(..4) == 0;
        let values = if wide { Values::Wide } else { Values::Ordinary };
        match output {
            Class::F64 => Bias::F64(self.anywhere(|rng| f64::draw(values, rng))),
            Class::F32 | Class::Half => Bias::F32(self.anywhere(|rng| f32::draw(values, rng))),
            _ if wide => Bias::I32(self.anywhere(|rng| often_an_end(i32::MIN..=i32::MAX, rng))),
            _ => Bias::I32(self.anywhere(|rng| rng.i32(-30_000..30_000))),
        }
    }

    fn activation(&mut self, output: Class) -> Activation {
        use Activation::*;
        let (unit, count) = if output.is_byte() || output == Class::Integer { (50_000.0, 3) } else { (1.0, 6) };
        let (least, greatest) = (-unit * self.rng.f64(), unit * self.rng.f64());
        let all = [Relu, Clamp(least, greatest), Clamp(f64::NEG_INFINITY, least), Gelu, GeluTanh, Silu];
        all[self.rng.usize(..count)]
    }
}

#[derive(Debug)]
enum Bias {
    F32(Spread<f32>),
    F64(Spread<f64>),
    I32(Spread<i32>),
}

#[derive(Debug)]
enum Convention {
    Onnx(Spread<f32>),
    Tosa(Spread<i32>, Spread<i32>, Rounding),
}

#[derive(Debug, Default)]
pub struct Layer {
    zero_points: Option<[Spread<i32>; 2]>,
    scales: Option<[Spread<f32>; 2]>,
    biases: Vec<Bias>,
    activation: Option<Activation>,
    requantize: Option<(Convention, Spread<i32>)>,
}

impl Layer {
    /// For operands and an output of these classes, and that many rows and columns.
    pub fn random([a, b, output]: [Class; 3], sizes: [Option<usize>; 2], seed: u64) -> Self {
        let (sizes, rng) = (sizes.map(|size| size.unwrap_or(1)), Rng::with_seed(seed.rotate_left(16)));
        if seed.is_multiple_of(8) && !output.is_byte() {
            return Self::default();
        }
        let (mut draw, quantized) = (Drawing { sizes, rng }, a.is_byte() || b.is_byte());
        let requantize = output.is_byte().then(|| (draw.convention(), draw.anywhere(|rng| output.zero_point(rng))));
        let scaled = matches!(output, Class::F32 | Class::F64 | Class::Half)
            || matches!(requantize, Some((Convention::Onnx(_), _)));
        let exponents = if draw.rng.u8(..8) == 0 { -126..=126 } else { -5..=1 };
        Self {
            zero_points: draw.maybe(quantized, |draw| {
                [(ROWS, a), (COLUMNS, b)].map(|(axis, class)| draw.along(axis, |rng| class.zero_point(rng)))
            }),
            scales: draw.maybe(scaled, |draw| {
                [ROWS, COLUMNS].map(|axis| draw.along(axis, |rng| scale(exponents.clone(), rng)))
            }),
            biases: std::iter::from_fn(|| draw.maybe(true, |draw| draw.bias(output))).take(3).collect(),
            activation: draw.maybe(true, |draw| draw.activation(output)),
            requantize,
        }
    }

    /// Gives some of the operands' values a set for each batch entry.
    pub fn by_entry(mut self, [a, b, _]: [Class; 3], problem: &Problem) -> Self {
        let rng = &mut Rng::with_seed(problem.seed);
        let sides = [(a, &problem.batches.a, problem.m), (b, &problem.batches.b, problem.n)];
        for (side, (class, batch, lines)) in sides.into_iter().enumerate() {
            let entries: usize = batch.iter().product();
            let len = |rng: &mut Rng| [None, Some(entries), Some(entries * lines.unwrap_or(1))][rng.usize(..3)];
            if let (Some(spreads), Some(len)) = (&mut self.zero_points, len(rng)) {
                spreads[side] =
                    Spread { axis: Some(ENTRIES), values: (0..len).map(|_| class.zero_point(rng)).collect() };
            }
            if let (Some(spreads), Some(len)) = (&mut self.scales, len(rng)) {
                spreads[side] = Spread { axis: Some(ENTRIES), values: (0..len).map(|_| scale(-5..=1, rng)).collect() };
            }
        }
        self
    }

    /// The problem's options and these.
    pub fn matmul(&self, problem: &Problem) -> Matmul<'_> {
        let mut matmul: Matmul = problem.matmul();
        if let Some(spreads) = &self.zero_points {
            let [a, b] = spreads.each_ref().map(Spread::of_operand);
            matmul = matmul.zero_points(a, b);
        }
        if let Some(spreads) = &self.scales {
            let [a, b] = spreads.each_ref().map(Spread::of_operand);
            matmul = matmul.scales(a, b);
        }
        matmul = self.biases.iter().fold(matmul, |matmul, bias| match bias {
            Bias::F32(bias) => matmul.bias(bias.per()),
            Bias::F64(bias) => matmul.bias(bias.per()),
            Bias::I32(bias) => matmul.bias(bias.per()),
        });
        matmul = self.activation.map_or(matmul, |activation| matmul.activation(activation));
        match &self.requantize {
            Some((Convention::Onnx(scale), zero)) => matmul.requantize(Requantize::onnx(scale.per(), zero.per())),
            Some((Convention::Tosa(multiplier, shift, rounding), zero)) => {
                matmul.requantize(Requantize::tosa(multiplier.per(), shift.per(), *rounding, zero.per()))
            }
            None => matmul,
        }
    }
}

impl Problem {
    /// With an alpha and a beta that such an output takes.
    pub fn for_output(self, output: Class) -> Self {
        match output {
            Class::Byte { .. } => Self { alpha: 1.0, beta: 0.0, ..self },
            Class::Integer => Self { alpha: 1.0, beta: f64::from(self.beta != 0.0), ..self },
            _ => self,
        }
    }
}
