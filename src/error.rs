//! The one error type. It holds its numbers inline, so that failing never allocates.

use core::fmt;

use crate::element::Kind;
use crate::layout::{Axes, MAX_RANK};
use crate::{Format, Tier, UnavailableTier};

/// Why a call was refused. The output has not been touched.
#[derive(Clone, PartialEq)]
pub struct Error(Cause);

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A view overflows, leaves its slice or, as an output, overlaps itself.
    Layout,
    /// The operands' shapes don't fit together, or the product is too large.
    Shape,
    /// An option is out of range, or the product can't use it.
    Option,
    /// A tier's name is unknown, or the tier can't run here.
    Tier,
    /// A block format is unknown, or can't hold the weights.
    Format,
    /// An index names no expert.
    Index,
    /// An operand is not like the one that a plan was made for.
    Plan,
    /// Memory for scratch or packed weights could not be reserved.
    Memory,
    /// An integer result doesn't fit the output's type.
    Overflow,
}

#[derive(Clone, PartialEq)]
// A tag of one byte would make `Result`s of views copy them in misaligned pieces.
#[repr(usize)]
pub enum Cause {
    Rank { of: &'static str, rank: usize },
    StrideCount { of: &'static str, rank: usize, strides: usize },
    Overflow { of: &'static str, shape: Axes<usize> },
    Length { of: &'static str, shape: Axes<usize>, needed: usize, len: usize },
    Outside { of: &'static str, shape: Brief<usize>, element: isize, len: usize },
    Overlap { shape: Brief<usize>, strides: Brief<isize> },
    OperandRank { of: &'static str, rank: usize, allowed: &'static str },
    Depth { a: Brief<usize>, b: Brief<usize> },
    OutputShape { expected: Brief<usize>, found: Brief<usize> },
    TooLarge { output: Axes<usize>, depth: usize },
    VectorLength { of: &'static str, w: Axes<usize>, needed: usize, len: usize },
    Scaling { option: &'static str, value: f64, output: Kind, allowed: &'static str },
    UninitOutput { beta: f64 },
    Tier { name: Name, known: Option<UnavailableTier>, from_environment: bool },
    Memory { bytes: usize },
    ResultRange { output: Kind, depth: usize },
    Reshape { from: Brief<usize>, to: Brief<usize>, same_len: bool },
    Broadcast { from: Brief<usize>, to: Brief<usize> },
    Permutation { axes: Axes<usize>, count: usize, rank: usize },
    Slice { shape: Axes<usize>, axis: usize, start: usize, end: usize },
    Axis { shape: Axes<usize>, axis: usize, why: &'static str },
    Batch { a: Brief<usize>, b: Brief<usize>, sizes: [usize; 2] },
    IndexShape { x: Brief<usize>, indices: Brief<usize> },
    Index { row: usize, index: i32, experts: usize },
    PlannedType { of: char, planned: &'static str, found: &'static str },
    PlannedShape { of: char, planned: Brief<usize>, found: Brief<usize> },
    PlannedStrides { of: char, planned: Brief<isize>, found: Brief<isize> },
    NoRequantize { output: Kind },
    Value { option: &'static str, index: Option<usize>, value: f64, allowed: &'static str },
    ValueCount { option: &'static str, len: usize, needed: usize, of: &'static str },
    PackedAxis { of: &'static str, shape: Axes<usize> },
    PackedTier { packed: Tier, asked: Tier },
    GgmlType { id: u32 },
    PartBlock { format: Format, shape: Axes<usize> },
    BlockBytes { format: Format, shape: Axes<usize>, needed: usize, len: usize },
    BlockAxis { of: &'static str, format: Format, shape: Axes<usize> },
    NoQuantizer { format: Format },
    Unquantizable { format: Format, index: usize, weight: f32 },
    Unusable { option: &'static str, needs: &'static str },
}

impl Error {
    /// The broad cause. The message has the details.
    pub fn kind(&self) -> ErrorKind {
        use Cause::*;
        match self.0 {
            Rank { .. } | StrideCount { .. } | Overflow { .. } | Length { .. } => ErrorKind::Layout,
            GgmlType { .. } | NoQuantizer { .. } | Unquantizable { .. } => ErrorKind::Format,
            Outside { .. } | Overlap { .. } | PartBlock { .. } | BlockBytes { .. } => ErrorKind::Layout,
            OperandRank { .. } | Depth { .. } | OutputShape { .. } | TooLarge { .. } => ErrorKind::Shape,
            VectorLength { .. } | BlockAxis { .. } => ErrorKind::Shape,
            Scaling { .. } | UninitOutput { .. } | Unusable { .. } => ErrorKind::Option,
            Reshape { .. } | Broadcast { .. } | Permutation { .. } | Slice { .. } | Axis { .. } => ErrorKind::Layout,
            Batch { .. } | IndexShape { .. } => ErrorKind::Shape,
            Index { .. } => ErrorKind::Index,
            PlannedType { .. } | PlannedShape { .. } | PlannedStrides { .. } => ErrorKind::Plan,
            NoRequantize { .. } | Value { .. } | ValueCount { .. } => ErrorKind::Option,
            PackedAxis { .. } => ErrorKind::Shape,
            Tier { .. } | PackedTier { .. } => ErrorKind::Tier,
            Memory { .. } => ErrorKind::Memory,
            ResultRange { .. } => ErrorKind::Overflow,
        }
    }
}

impl From<Cause> for Error {
    // Inlined, or the optimiser can't tell the `Err` from an `Ok`, and loses all it knew of a view's layout.
    #[inline(always)]
    fn from(cause: Cause) -> Self {
        crate::seldom();
        Self(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Rank { of, rank } => write!(f, "{of} has rank {rank}, but the limit is {MAX_RANK}"),
            Cause::StrideCount { of, rank, strides } => {
                write!(f, "{of} has rank {rank}, but {strides} strides")
            }
            Cause::Overflow { of, shape } => write!(f, "{of} of shape {shape:?} has a size that overflows"),
            Cause::Length { of, shape, needed, len } => {
                write!(f, "{of} of shape {shape:?} needs {needed} elements, but its slice has {len}")
            }
            Cause::Outside { of, shape, element, len } => {
                write!(f, "{of} of shape {shape:?} reaches element {element}, but its slice has {len}")
            }
            Cause::Overlap { shape, strides } => {
                write!(f, "output view of shape {shape:?} overlaps or interleaves itself with strides {strides:?}")
            }
            Cause::OperandRank { of, rank, allowed } => {
                write!(f, "{of} has rank {rank}, but must have {allowed}")
            }
            Cause::Depth { a, b } => {
                write!(f, "the inner sizes differ: a has shape {a:?} and b has shape {b:?}")
            }
            Cause::OutputShape { expected, found } => {
                write!(f, "the output has shape {found:?}, but the product has shape {expected:?}")
            }
            Cause::TooLarge { output, depth } => {
                write!(f, "an output of shape {output:?} at depth {depth} is too large: the limit is 2^60 terms")
            }
            Cause::VectorLength { of, w, needed, len } => {
                write!(f, "{of} has {len} elements, but w of shape {w:?} needs {needed}")
            }
            Cause::Scaling { option, value, output, allowed } => {
                write!(f, "{option} is {value}, but must be {allowed} for an output of {}", output.name())
            }
            Cause::UninitOutput { beta } => {
                write!(f, "beta is {beta}, but must be 0 for an uninitialised output")
            }
            Cause::Tier { name, known, from_environment } => {
                let origin = if *from_environment { " in TIERMUL_TIER" } else { "" };
                if let Some(tier) = known {
                    write!(f, "tier {name}{origin} can't run here without ")?;
                    list(f, tier.missing_features())?;
                } else {
                    write!(f, "tier {name}{origin} is unknown on this architecture")?;
                }
                f.write_str("; the usable tiers are ")?;
                list(f, Tier::available().map(Tier::name))
            }
            Cause::GgmlType { id: id @ (0 | 1 | 24..=28 | 30) } => {
                write!(f, "ggml type {id} is a plain type, not a block format: use a View")
            }
            Cause::GgmlType { id } => {
                write!(f, "ggml type {id} is unknown; the block formats are ")?;
                list(f, Format::all().map(Format::name))
            }
            Cause::PartBlock { format, shape } => {
                write!(
                    f,
                    "the last axis of {format} weights of shape {shape:?} is not whole blocks of {}",
                    format.block_len()
                )
            }
            Cause::BlockBytes { format, shape, needed, len } => {
                write!(f, "{format} weights of shape {shape:?} need {needed} bytes, but their slice has {len}")
            }
            Cause::BlockAxis { of, format, shape } => {
                write!(f, "{of} is {format} of shape {shape:?}, but its blocks don't run along the depth: ")?;
                f.write_str("dequantize it, or if its transpose is meant, as for a layer's weights, pass that")
            }
            Cause::NoQuantizer { format } => write!(f, "can't quantize to {format}, only to Q8_0 and Q4_0"),
            Cause::Unquantizable { format, index, weight } => {
                write!(f, "weight {index} is {weight:e}, which {format} can't hold")
            }
            Cause::Unusable { option, needs } => write!(f, "{option} needs {needs}"),
            Cause::Reshape { from, to, same_len } => {
                let why = if *same_len { "its strides can't express that without a copy" } else { "the sizes differ" };
                write!(f, "can't reshape a view of shape {from:?} to {to:?}: {why}")
            }
            Cause::Broadcast { from, to } => write!(f, "can't broadcast a view of shape {from:?} to {to:?}"),
            Cause::Permutation { axes, count, rank } if *count == axes.len() => {
                write!(f, "{axes:?} doesn't name each axis of a view of rank {rank} once")
            }
            Cause::Permutation { count, rank, .. } => {
                write!(f, "{count} axes can't permute a view of rank {rank}")
            }
            Cause::Slice { shape, axis, start, end } => {
                write!(f, "{start}..{end} is not a range of axis {axis} of a view of shape {shape:?}")
            }
            Cause::Axis { shape, axis, why } => write!(f, "axis {axis} of a view of shape {shape:?} {why}"),
            Cause::Batch { a, b, sizes: [one, other] } => {
                let groups = *one.min(other) > 1 && one.max(other).is_multiple_of(*one.min(other));
                let hint = if groups { "; grouped heads need grouped_heads(true)" } else { "" };
                write!(
                    f,
                    "batch axes of {one} and {other} don't broadcast: a has shape {a:?} and b has shape {b:?}{hint}"
                )
            }
            Cause::IndexShape { x, indices } => {
                write!(f, "the rows don't match: x has shape {x:?} and indices has shape {indices:?}")
            }
            Cause::Index { row, index, experts } => {
                write!(f, "row {row} of indices names expert {index}, but w has {experts}")
            }
            Cause::PlannedType { of, planned, found } => {
                write!(f, "{of} is {found}, but the plan is for {planned}")
            }
            Cause::PlannedShape { of, planned, found } => {
                write!(f, "{of} has shape {found:?}, but the plan is for {planned:?}")
            }
            Cause::PlannedStrides { of, planned, found } => {
                write!(f, "{of} has strides {found:?}, but the plan is for {planned:?}")
            }
            Cause::NoRequantize { output } => {
                write!(f, "an output of {} needs the option requantize", output.name())
            }
            Cause::Value { option, index: Some(index), value, allowed } => {
                write!(f, "{option} at index {index} is {value}, but must be {allowed}")
            }
            Cause::Value { option, value, allowed, .. } => {
                write!(f, "{option} is {value}, but must be {allowed}")
            }
            Cause::ValueCount { option, len, needed, of } => {
                write!(f, "{option} has {len} values, but needs 1 or one for each of the {needed} {of}")
            }
            Cause::PackedAxis { of, shape } => {
                let (packed, passed) = if matches!(*of, "a") { ("", "view") } else { (".t()", "t") };
                write!(f, "{of} of shape {shape:?} was not packed along this product's depth: ")?;
                write!(f, "pack it as Packed::new({of}{packed}), and pass that one's {passed}()")
            }
            Cause::PackedTier { packed, asked } => {
                write!(f, "the weights are packed for tier {packed}, but the product asks for {asked}")
            }
            Cause::ResultRange { output, depth } => {
                let advice = if *output == Kind::I32 { ": use one of i64" } else { "" };
                write!(f, "a result at depth {depth} doesn't fit an output of {}{advice}", output.name())
            }
            Cause::Memory { bytes } => write!(f, "can't reserve {bytes} bytes of memory"),
        }
    }
}

fn list(f: &mut fmt::Formatter<'_>, names: impl Iterator<Item = &'static str>) -> fmt::Result {
    names.enumerate().try_for_each(|(index, name)| write!(f, "{}{name}", if index == 0 { "" } else { ", " }))
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.kind())
    }
}

impl core::error::Error for Error {}

/// The start of a name that a user gave.
#[derive(Clone, PartialEq)]
pub struct Name {
    bytes: [u8; Self::CAPACITY],
    len: usize,
}

impl Name {
    const CAPACITY: usize = 48;

    pub fn new(name: &str) -> Self {
        let mut bytes = [0; Self::CAPACITY];
        bytes.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
        Self { bytes, len: name.len() }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kept = self.bytes[..self.len.min(Self::CAPACITY)].utf8_chunks().next();
        let cut = if self.len > Self::CAPACITY { "..." } else { "" };
        write!(f, "{:?}{cut}", kept.map_or("", |text| text.valid()))
    }
}

/// The last few axes, where two whole shapes would make the error so large that lints flag its callers.
#[derive(Clone, PartialEq)]
pub struct Brief<T> {
    last: [T; BRIEF_RANK],
    rank: usize,
}

const BRIEF_RANK: usize = 5;
const _: () = assert!(size_of::<Error>() < 128);

impl<T: Copy> From<Axes<T>> for Brief<T> {
    #[inline(always)]
    fn from(axes: Axes<T>) -> Self {
        let [_, _, _, last @ ..] = axes.padded;
        Self { last, rank: axes.rank() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Brief<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_list();
        list.entries((BRIEF_RANK..self.rank).map(|_| ..));
        list.entries(&self.last[BRIEF_RANK.saturating_sub(self.rank)..]).finish()
    }
}
