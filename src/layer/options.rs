//! The values that describe a quantized layer and what follows its product.
//!
//! None of them joins in broadcasting. Each is one value, or one for each row or column of the output's
//! matrices. Only an operand's values can differ by batch entry. A slice of one value acts as that value.

/// An operand's zero point, which must lie in its element type.
pub type ZeroPoint<'a> = PerOperand<'a, i32>;

/// An operand's scale, which must be finite.
pub type Scale<'a> = PerOperand<'a, f32>;

/// A value for each element of an operand: a [`ZeroPoint`] or a [`Scale`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PerOperand<'a, T> {
    /// One for the whole operand.
    Scalar(T),
    /// One for each row of `a`, or each column of `b`.
    Each(&'a [T]),
    /// One for each of the operand's own batch entries, in row-major order; or for each entry in turn, one for each of
    /// its rows or columns.
    EachEntry(&'a [T]),
}

/// A value for each element of the output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Per<'a, T> {
    /// The same for all.
    Tensor(T),
    /// One for each row.
    Row(&'a [T]),
    /// One for each column.
    Column(&'a [T]),
}

/// A function applied to each sum, after the bias. All pass NaN on, and give the same bits on every tier.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// 0 for a negative result. −0 stays as it is.
    Relu,
    /// Keeps the result between a least and a greatest value. With scales or [ONNX's requantization](Requantize::onnx)
    /// they are real values. On a bare integer sum they round inward.
    Clamp(f64, f64),
    /// `x·Φ(x)`, within 5e-7·|x| in `f32`. Not for integer outputs.
    Gelu,
    /// GELU's approximation by `tanh`, within 5e-7·|x| of that formula in `f32`. Not for integer outputs.
    GeluTanh,
    /// `x / (1 + exp(−x))`, within 5e-7·|x| in `f32`. Not for integer outputs.
    Silu,
}

/// How integer sums become `u8` or `i8`. Each way adds the output's zero point after rounding, and saturates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Requantize<'a> {
    pub(crate) convention: Convention<'a>,
    pub(crate) zero_point: Per<'a, i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention<'a> {
    Onnx { scale: Per<'a, f32> },
    Tosa { multiplier: Per<'a, i32>, shift: Per<'a, i32>, rounding: Rounding },
}

/// TOSA's ways to round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// Once, with ties upwards.
    Single,
    /// As if after a shift of 31 and again after the rest.
    Double,
}

impl<'a> Requantize<'a> {
    /// As ONNX's `QLinearMatMul`: the sum times `a`'s [scale](crate::Matmul::scales) times `b`'s over the
    /// output's `scale`, with that multiplier in `f32`'s precision, the product in `f64`, and ties to even.
    pub const fn onnx(scale: Per<'a, f32>, zero_point: Per<'a, i32>) -> Self {
        Self { convention: Convention::Onnx { scale }, zero_point }
    }

    /// As TOSA's `RESCALE`: the sum times `multiplier` over `2^shift`, exactly. The multiplier must not be
    /// negative, and the shift is from 2 to 62.
    pub const fn tosa(
        multiplier: Per<'a, i32>,
        shift: Per<'a, i32>,
        rounding: Rounding,
        zero_point: Per<'a, i32>,
    ) -> Self {
        Self { convention: Convention::Tosa { multiplier, shift, rounding }, zero_point }
    }
}

/// A type that a bias can have: `f64` for an `f64` output, `f32` for the other floats, and `i32` for integers.
pub trait BiasElement: IntoBias {}

pub trait IntoBias: Sized {
    #[doc(hidden)]
    fn bias(values: Per<'_, Self>) -> Bias<'_>;
    /// Those of a bias that is known to have this type.
    #[doc(hidden)]
    fn bias_values<'b, 'a>(bias: &'b Bias<'a>) -> &'b Per<'a, Self>;
}

macro_rules! biases {
    ($($kind:ident: $element:ty),*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Bias<'a> {
            $($kind(Per<'a, $element>)),*
        }

        $(
            impl BiasElement for $element {}

            impl IntoBias for $element {
                fn bias(values: Per<'_, Self>) -> Bias<'_> {
                    Bias::$kind(values)
                }

                #[inline]
                fn bias_values<'b, 'a>(bias: &'b Bias<'a>) -> &'b Per<'a, Self> {
                    if let Bias::$kind(values) = bias { values } else { unreachable!("the gate has checked the bias's type") }
                }
            }
        )*
    };
}

biases!(F32: f32, F64: f64, I32: i32);

/// Enough for the tensor, the rows and the columns.
pub const MAX_BIASES: usize = 3;

/// All that a caller has said about a layer, unchecked.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    pub zero_points: Option<[Per<'a, i32>; 2]>,
    pub scales: Option<[Per<'a, f32>; 2]>,
    /// Whether each operand's zero points, and its scales, differ by batch entry.
    pub by_entry: [[bool; 2]; 2],
    /// In the order given, with none missing before the last.
    pub biases: [Option<Bias<'a>>; MAX_BIASES],
    pub too_many_biases: bool,
    pub activation: Option<Activation>,
    pub requantize: Option<Requantize<'a>>,
}

impl Layer<'_> {
    pub const PLAIN: Self = Self {
        zero_points: None,
        scales: None,
        by_entry: [[false; 2]; 2],
        biases: [None; MAX_BIASES],
        too_many_biases: false,
        activation: None,
        requantize: None,
    };

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        matches!(
            self,
            Self { zero_points: None, scales: None, biases: [None, ..], activation: None, requantize: None, .. }
        )
    }
}

impl Activation {
    /// The least and the greatest value, if it does nothing but keep to those.
    #[inline]
    pub(crate) fn bounds(self) -> Option<[f64; 2]> {
        match self {
            Self::Relu => Some([0.0, f64::INFINITY]),
            Self::Clamp(least, greatest) => Some([least, greatest]),
            Self::Gelu | Self::GeluTanh | Self::Silu => None,
        }
    }
}

impl<'a, T> PerOperand<'a, T> {
    pub(crate) fn per(self, each: fn(&'a [T]) -> Per<'a, T>) -> Per<'a, T> {
        match self {
            Self::Scalar(value) => Per::Tensor(value),
            Self::Each(values) | Self::EachEntry(values) => each(values),
        }
    }

    pub(crate) fn is_by_entry(&self) -> bool {
        matches!(self, Self::EachEntry(_))
    }
}

impl<T: Copy> Per<'_, T> {
    /// Those of one entry, if each has `len`.
    pub(crate) fn of_entry(self, entry: usize, len: usize) -> Option<Self> {
        let range = entry.checked_mul(len)?..(entry + 1).checked_mul(len)?;
        Some(match self {
            Self::Row(values) | Self::Column(values) if len == 1 => Self::Tensor(*values.get(entry)?),
            Self::Row(values) if len > 1 => Self::Row(values.get(range)?),
            Self::Column(values) if len > 1 => Self::Column(values.get(range)?),
            shared => shared,
        })
    }

    pub(crate) fn values(&self) -> &[T] {
        match self {
            Self::Tensor(value) => core::slice::from_ref(value),
            Self::Row(values) | Self::Column(values) => values,
        }
    }

    /// The value for an element of a checked product.
    #[inline]
    pub(crate) fn of(&self, row: usize, column: usize) -> T {
        self.at(row, column).expect("the gate has counted the values")
    }

    /// The value for an element, if there is one.
    #[inline]
    pub(crate) fn at(&self, row: usize, column: usize) -> Option<T> {
        match *self {
            Self::Tensor(value) | Self::Row(&[value]) | Self::Column(&[value]) => Some(value),
            Self::Row(values) => values.get(row).copied(),
            Self::Column(values) => values.get(column).copied(),
        }
    }
}
