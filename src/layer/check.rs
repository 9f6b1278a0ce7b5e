//! Checks a layer's zero points, scales, bias, activation and requantization against its product.

use core::ops::RangeInclusive;

use super::epilogue::{ComplexSteps, Epilogue, Integers};
use super::options::{Activation, Bias, Convention, IntoBias, Layer, MAX_BIASES, Per, Requantize};
use crate::error::{Cause, Error};
use crate::operand::{Kind, Kinds, SealedElement};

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

impl<'a> Epilogue<'a> {
    /// One that does nothing but convert.
    #[inline(always)]
    pub fn plain(Kinds { sum, output, .. }: Kinds) -> Self {
        let (zero_points, biases, integers) = ([None; 2], [None; MAX_BIASES], Integers::Narrow);
        Self {
            sum,
            output,
            integers,
            zero_points,
            scales: None,
            entry_lens: [[0; 2]; 2],
            complex: ComplexSteps::default(),
            scaling: None,
            biases,
            activation: None,
            requantize: None,
        }
    }

    /// Makes a [plain](Self::plain) one into `layer`, for that many rows and columns, and entries of each operand.
    /// Returns whether some value changes from row to row, and from column to column.
    #[inline]
    pub fn check(
        &mut self,
        layer: &Layer<'a>,
        kinds: Kinds,
        sizes: [usize; 2],
        entries: impl FnOnce() -> [usize; 2],
        integers: Option<IntegerSteps>,
    ) -> Result<[bool; 2], Error> {
        let mut checker = Checker { sizes, entries: None, varies: [false; 2] };
        if !layer.is_plain() || kinds.output.is_byte() {
            check_types(layer, kinds)?;
            checker.fill(self, layer, kinds, entries())?;
            integers.map_or(Ok(()), |check| check(&mut checker, self, layer))?;
        }
        Ok(checker.varies)
    }

    /// Sets how wide its integers are, from the most that they can reach at this depth.
    pub fn size_integers(&mut self, kinds: Kinds, depth: usize, adds_old: bool) -> Result<(), Error> {
        let factor = |kind: Kind, zero_points: &Option<Per<'_, i32>>| {
            let (least, greatest) = range(kind).0.into_inner();
            let zero_points = zero_points.as_ref().map_or(&[0][..], Per::values);
            i128::from(zero_points.iter().fold(0, |most, zero| most.max((zero - least).max(greatest - zero))))
        };
        let sum = depth as i128 * factor(kinds.a, &self.zero_points[0]) * factor(kinds.b, &self.zero_points[1]);
        let largest = |bias: &Per<'_, i32>| bias.values().iter().fold(0, |most, value| value.unsigned_abs().max(most));
        let biases = self.biases.iter().flatten().filter(|_| self.output.is_integer()).map(i32::bias_values);
        let biased = biases.fold(sum, |reach, bias| reach + i128::from(largest(bias)));
        if biased > i128::from(i64::MAX) {
            return Err(Cause::Unusable { option: "a product of bytes", needs: "a depth under 2^47" }.into());
        }
        let most = i128::from(if self.output == Kind::I64 { i64::MAX } else { i32::MAX.into() });
        // A bound can push a result outward too.
        let [least, greatest] = self.integer_bounds().unwrap_or([0.0; 2]);
        let room = if least as i128 > most || (greatest as i128) < -most { -1 } else { most - biased };
        let (in_pieces, saturates) = (sum > i128::from(i32::MAX), !matches!(self.output, Kind::I32 | Kind::I64));
        self.integers = if !saturates && (room < 0 || adds_old) {
            Integers::Checked { in_pieces, room: room.max(-1) as i64 }
        } else if room < 0 || self.output == Kind::I64 {
            Integers::Wide { in_pieces }
        } else {
            Integers::Narrow
        };
        Ok(())
    }
}

fn check_types(layer: &Layer<'_>, Kinds { a, b, output, .. }: Kinds) -> Result<(), Error> {
    let convention = layer.requantize.map(|requantize| requantize.convention);
    let integer_output = output.is_integer();
    let takes_scales = !integer_output || matches!(convention, Some(Convention::Onnx { .. }));
    let bias_fits = layer.biases.iter().flatten().all(|bias| match bias {
        Bias::I32(_) => integer_output,
        Bias::F64(_) => output == Kind::F64,
        Bias::F32(_) => !integer_output && output != Kind::F64,
    });
    match layer.activation {
        _ if output.is_complex() => Err(unusable("a layer's option, such as bias,", "a real output")),
        _ if layer.zero_points.is_some() && !a.is_byte() && !b.is_byte() => {
            Err(unusable("zero_points", "a u8 or i8 operand"))
        }
        _ if layer.scales.is_some() && !takes_scales => {
            Err(unusable("scales", "a float output or ONNX's requantization"))
        }
        _ if convention.is_some() && !output.is_byte() => Err(unusable("requantize", "a u8 or i8 output")),
        _ if convention.is_none() && output.is_byte() => Err(Cause::NoRequantize { output: output.name() }.into()),
        _ if layer.too_many_biases => Err(unusable("bias", "to be given at most three times")),
        _ if !bias_fits => Err(unusable("bias", "f64 for an f64 output, f32 for other floats, and i32 for integers")),
        Some(Activation::Clamp(least, greatest)) if least.partial_cmp(&greatest).is_none_or(|order| order.is_gt()) => {
            Err(Cause::Value { option: "the clamp's least value", value: least, allowed: "at most its greatest" }
                .into())
        }
        Some(Activation::Gelu | Activation::GeluTanh | Activation::Silu) if integer_output => {
            Err(unusable("activation", "a float output, for GELU and SiLU"))
        }
        _ => Ok(()),
    }
}

/// Checks the steps that only integer sums can take.
pub type IntegerSteps = for<'a> fn(&mut Checker, &mut Epilogue<'a>, &Layer<'a>) -> Result<(), Error>;

pub struct Checker {
    sizes: [usize; 2],
    /// Those of the operand whose values come next, if they differ by entry.
    entries: Option<usize>,
    varies: [bool; 2],
}

impl Checker {
    fn fill<'a>(
        &mut self,
        epilogue: &mut Epilogue<'a>,
        layer: &Layer<'a>,
        kinds: Kinds,
        entries: [usize; 2],
    ) -> Result<(), Error> {
        for (side, &per) in layer.zero_points.iter().flatten().enumerate() {
            let (option, (range, allowed)) =
                (["a's zero point", "b's zero point"][side], range([kinds.a, kinds.b][side]));
            self.entries = layer.by_entry[0][side].then_some(entries[side]);
            let per = self.integers(option, per, allowed, range)?;
            epilogue.entry_lens[0][side] = self.entry_len(per.values().len());
            epilogue.zero_points[side] = per.values().iter().any(|&value| value != 0).then_some(per);
        }
        epilogue.scales = layer.scales;
        for (side, per) in epilogue.scales.iter_mut().flatten().enumerate() {
            self.entries = layer.by_entry[1][side].then_some(entries[side]);
            *per = self.values(["a's scale", "b's scale"][side], *per, "finite", f32::is_finite)?;
            epilogue.entry_lens[1][side] = self.entry_len(per.values().len());
        }
        self.entries = None;
        for (checked, &bias) in epilogue.biases.iter_mut().zip(layer.biases.iter().flatten()) {
            *checked = Some(match bias {
                Bias::F32(per) => Bias::F32(self.values("the bias", per, "", |_| true)?),
                Bias::F64(per) => Bias::F64(self.values("the bias", per, "", |_| true)?),
                Bias::I32(per) => Bias::I32(self.integers("the bias", per, "", i32::MIN..=i32::MAX)?),
            });
        }
        epilogue.activation = layer.activation;
        Ok(())
    }

    pub fn integer_steps<'a>(&mut self, epilogue: &mut Epilogue<'a>, layer: &Layer<'a>) -> Result<(), Error> {
        if let Some(requantize) = layer.requantize {
            epilogue.requantize = Some(self.requantize(requantize, epilogue.output)?);
        }
        if let Some([least, greatest]) = epilogue.integer_bounds() {
            let inward = [libm::ceil(least), libm::floor(greatest)];
            if inward[0] > inward[1] {
                return Err(unusable("a clamp of integers", "an integer between its bounds"));
            }
            epilogue.activation = Some(Activation::Clamp(inward[0], inward[1]));
        }
        Ok(())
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
                multiplier: self.integers("the multiplier", multiplier, "0 or more", 0..=i32::MAX)?,
                shift: self.integers("the shift", shift, "2 to 62", 2..=62)?,
                rounding,
            },
        };
        let (range, allowed) = range(output);
        Ok(Requantize { convention, zero_point: self.integers("the output's zero point", zero_point, allowed, range)? })
    }

    #[inline(never)]
    fn integers<'a>(
        &mut self,
        option: &'static str,
        per: Per<'a, i32>,
        allowed: &'static str,
        range: RangeInclusive<i32>,
    ) -> Result<Per<'a, i32>, Error> {
        let (least, greatest) = range.into_inner();
        self.values(option, per, allowed, |value| (least <= value) & (value <= greatest))
    }

    /// Checks the number of values and each of them.
    fn values<'a, T: SealedElement + Copy>(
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
        self.count(option, axis, values.len())?;
        // Without an early exit the usual case, where all pass, vectorises.
        if !per.values().iter().fold(true, |all, &value| all & is_allowed(value)) {
            let index = per.values().iter().position(|&value| !is_allowed(value)).unwrap_or(0);
            let value = T::as_f64(per.values()[index]);
            return Err(axis
                .map_or(Cause::Value { option, value, allowed }, |_| Cause::ValueAt { option, index, value, allowed })
                .into());
        }
        Ok(if axis.is_none() { Per::Tensor(per.values()[0]) } else { per })
    }

    fn entry_len(&self, len: usize) -> usize {
        self.entries.filter(|&entries| entries > 1).map_or(0, |entries| len / entries)
    }

    #[inline(never)]
    fn count(&mut self, option: &'static str, axis: Option<usize>, len: usize) -> Result<(), Error> {
        let Some(axis) = axis else { return Ok(()) };
        let (needed, of) = (self.sizes[axis], ["rows", "columns"][axis]);
        self.varies[axis] = true;
        if let Some(entries) = self.entries {
            self.varies = [true; 2];
            let of = ["entries, or of their rows", "entries, or of their columns"][axis];
            let fits = len == entries || Some(len) == entries.checked_mul(needed);
            return if fits { Ok(()) } else { Err(Cause::ValueCount { option, len, needed: entries, of }.into()) };
        }
        if len == needed { Ok(()) } else { Err(Cause::ValueCount { option, len, needed, of }.into()) }
    }
}
