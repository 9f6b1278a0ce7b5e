//! Checks a layer's zero points, scales, bias, activation and requantization against its product.

use core::ops::RangeInclusive;

use crate::element::{Kind, Sealed};
use crate::epilogue::Epilogue;
use crate::error::{Cause, Error};
use crate::family::Family;
use crate::options::{Activation, Bias, Convention, Layer, Per, Requantize};

/// A layer that suits the product's types and sizes.
#[derive(Clone, Copy)]
pub struct CheckedLayer<'a> {
    /// For `a · b`, and for its transpose.
    pub epilogues: [Epilogue<'a>; 2],
    /// Whether some value changes from row to row, and from column to column.
    pub varies: [bool; 2],
}

fn unusable(option: &'static str, needs: &'static str) -> Error {
    Cause::Unusable { option, needs }.into()
}

/// The values of a byte type. A float has no zero point but 0.
fn range(kind: Kind) -> (RangeInclusive<i32>, &'static str) {
    match kind {
        Kind::U8 => (0..=255, "0 to 255, for u8"),
        Kind::I8 => (-128..=127, "-128 to 127, for i8"),
        _ => (0..=0, "0, for a float"),
    }
}

impl<'a> CheckedLayer<'a> {
    /// `sizes` are the rows and columns.
    pub fn new(layer: &Layer<'a>, family: &Family, sizes: [usize; 2]) -> Result<Self, Error> {
        check_types(layer, family)?;
        let mut checker = Checker { sizes, swapped: false, varies: [false; 2] };
        let direct = checker.epilogue(layer, family)?;
        let varies = checker.varies;
        checker.swapped = true;
        Ok(Self {
            epilogues: [direct, if layer.is_plain() { direct } else { checker.epilogue(layer, family)? }],
            varies,
        })
    }
}

fn check_types(layer: &Layer<'_>, &Family { a, b, output, .. }: &Family) -> Result<(), Error> {
    let is_byte = |kind| matches!(kind, Kind::U8 | Kind::I8);
    let convention = layer.requantize.map(|requantize| requantize.convention);
    let integer_output = is_byte(output) || output == Kind::I32;
    let takes_scales =
        output == Kind::F32 && (is_byte(a) || is_byte(b)) || matches!(convention, Some(Convention::Onnx { .. }));
    let bias_fits = match layer.bias {
        Some(Bias::I32(_)) => integer_output,
        Some(Bias::F64(_)) => output == Kind::F64,
        Some(Bias::F32(_)) => !integer_output && output != Kind::F64,
        None => true,
    };
    match layer.activation {
        _ if layer.zero_points.is_some() && !is_byte(a) && !is_byte(b) => {
            Err(unusable("zero_points", "a u8 or i8 operand"))
        }
        _ if layer.scales.is_some() && !takes_scales => {
            Err(unusable("scales", "a u8 or i8 operand, and an f32 output or ONNX's requantization"))
        }
        _ if convention.is_some() && !is_byte(output) => Err(unusable("requantize", "a u8 or i8 output")),
        _ if convention.is_none() && is_byte(output) => Err(Cause::NoRequantize { output }.into()),
        _ if !bias_fits => Err(unusable("bias", "f64 for an f64 output, f32 for other floats, and i32 for integers")),
        Some(Activation::Clamp(least, greatest)) if least.partial_cmp(&greatest).is_none_or(|order| order.is_gt()) => {
            Err(Cause::Value {
                option: "the clamp's least value",
                index: None,
                value: least,
                allowed: "at most its greatest",
            }
            .into())
        }
        Some(Activation::Gelu | Activation::GeluTanh | Activation::Silu) if integer_output => {
            Err(unusable("activation", "a float output, for GELU and SiLU"))
        }
        _ => Ok(()),
    }
}

struct Checker {
    sizes: [usize; 2],
    /// Whether to turn the values for the transposed product. They have then been checked already.
    swapped: bool,
    varies: [bool; 2],
}

impl Checker {
    fn epilogue<'a>(&mut self, layer: &Layer<'a>, family: &Family) -> Result<Epilogue<'a>, Error> {
        let mut zero_points = [None; 2];
        for (side, per) in layer.zero_points.into_iter().flatten().enumerate() {
            let (option, (range, allowed)) =
                (["a's zero point", "b's zero point"][side], range([family.a, family.b][side]));
            let per = self.values(option, per, allowed, |value| range.contains(&value))?;
            zero_points[side ^ usize::from(self.swapped)] = per.values().iter().any(|&value| value != 0).then_some(per);
        }
        let mut scales = layer.scales;
        for (side, per) in layer.scales.into_iter().flatten().enumerate() {
            let per = self.values(["a's scale", "b's scale"][side], per, "finite", f32::is_finite)?;
            scales.iter_mut().for_each(|scales| scales[side ^ usize::from(self.swapped)] = per);
        }
        let bias = match layer.bias {
            Some(Bias::F32(per)) => Some(Bias::F32(self.values("the bias", per, "", |_| true)?)),
            Some(Bias::F64(per)) => Some(Bias::F64(self.values("the bias", per, "", |_| true)?)),
            Some(Bias::I32(per)) => Some(Bias::I32(self.values("the bias", per, "", |_| true)?)),
            None => None,
        };
        let requantize = layer.requantize.map(|requantize| self.requantize(requantize, family.output)).transpose()?;
        let (sum, output) = (family.sum, family.output);
        Ok(Epilogue { sum, output, zero_points, scales, scaling: None, bias, activation: layer.activation, requantize })
    }

    fn requantize<'a>(
        &mut self,
        Requantize { convention, zero_point }: Requantize<'a>,
        output: Kind,
    ) -> Result<Requantize<'a>, Error> {
        let convention = match convention {
            Convention::Onnx { scale } => {
                let usable = |scale: f32| scale.is_finite() && scale != 0.0;
                Convention::Onnx { scale: self.values("the output's scale", scale, "finite and not 0", usable)? }
            }
            Convention::Tosa { multiplier, shift, rounding } => Convention::Tosa {
                multiplier: self.values("the multiplier", multiplier, "0 or more", |value| value >= 0)?,
                shift: self.values("the shift", shift, "2 to 62", |value| (2..=62).contains(&value))?,
                rounding,
            },
        };
        let (range, allowed) = range(output);
        Ok(Requantize {
            convention,
            zero_point: self.values("the output's zero point", zero_point, allowed, |value| range.contains(&value))?,
        })
    }

    /// Checks the number of values and each of them.
    fn values<'a, T: Sealed + Copy>(
        &mut self,
        option: &'static str,
        per: Per<'a, T>,
        allowed: &'static str,
        is_allowed: impl Fn(T) -> bool,
    ) -> Result<Per<'a, T>, Error> {
        let (axis, values) = match per {
            Per::Row(values) if values.len() != 1 => (Some(0), values),
            Per::Column(values) if values.len() != 1 => (Some(1), values),
            _ => (None, &[][..]),
        };
        if let Some(axis) = axis.filter(|&axis| values.len() != self.sizes[axis]) {
            return Err(Cause::ValueCount {
                option,
                len: values.len(),
                needed: self.sizes[axis],
                of: ["rows", "columns"][axis],
            }
            .into());
        }
        // Without an early exit the usual case, where all pass, vectorises.
        if !self.swapped && !per.values().iter().fold(true, |all, &value| all & is_allowed(value)) {
            let index = per.values().iter().position(|&value| !is_allowed(value)).unwrap_or(0);
            let value = per.values()[index].to_f64();
            return Err(Cause::Value { option, index: axis.map(|_| index), value, allowed }.into());
        }
        let Some(axis) = axis else { return Ok(per.at(0, 0).map_or(per, Per::Tensor)) };
        self.varies[axis] = true;
        Ok(if (axis == 0) != self.swapped { Per::Row(values) } else { Per::Column(values) })
    }
}
