//! The one error type. It holds its numbers inline, so that failing never allocates.

use core::fmt;

use crate::support::{Axes, MAX_RANK, cold_path};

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
    /// An index names no expert, or no row.
    Index,
    /// An operand is not like the one that a plan was made for.
    Plan,
    /// Memory for scratch or packed weights could not be reserved.
    Memory,
    /// An integer result doesn't fit the output's type.
    Overflow,
}

/// Declares each cause with its kind and its message.
macro_rules! causes {
    ($($kind:ident => { $($name:ident($($field:ident: $type:ty),*) => ($($message:tt)*),)* })*) => {
        #[derive(Clone, PartialEq)]
        // A tag of one byte would make `Result`s of views copy them in misaligned pieces.
        #[repr(usize)]
        pub enum Cause {
            $($($name { $($field: $type),* },)*)*
        }

        impl Error {
            /// The broad cause. The message has the details.
            pub fn kind(&self) -> ErrorKind {
                match self.0 {
                    $($(Cause::$name { .. })|* => ErrorKind::$kind,)*
                }
            }
        }

        impl fmt::Display for Error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match &self.0 {
                    $($(Cause::$name { $($field),* } => write!(f, $($message)*),)*)*
                }
            }
        }
    };
}

type Text = &'static str;
type Shape = Axes<usize>;

causes! {
    Layout => {
        Rank(of: Text, rank: usize) => ("{of} has rank {rank}, but the limit is {MAX_RANK}"),
        StrideCount(of: Text, rank: usize, strides: usize) => ("{of} has rank {rank}, but {strides} strides"),
        Size(of: Text, shape: Shape) => ("{of} of shape {shape:?} has a size that overflows"),
        Length(of: Text, shape: Shape, needed: usize, len: usize) =>
            ("{of} of shape {shape:?} needs {needed} elements, but its slice has {len}"),
        Outside(of: Text, shape: Brief<usize>, element: isize, len: usize) =>
            ("{of} of shape {shape:?} reaches element {element}, but its slice has {len}"),
        Overlap(shape: Brief<usize>, strides: Brief<isize>) =>
            ("output view of shape {shape:?} overlaps or interleaves itself with strides {strides:?}"),
        Reshape(from: Brief<usize>, to: Brief<usize>, why: Text) => ("can't reshape a view of shape {from:?} to {to:?}: {why}"),
        Broadcast(from: Brief<usize>, to: Brief<usize>) => ("can't broadcast a view of shape {from:?} to {to:?}"),
        Permutation(axes: Shape, rank: usize) => ("{axes:?} doesn't name each axis of a view of rank {rank} once"),
        AxisCount(count: usize, rank: usize) => ("{count} axes can't permute a view of rank {rank}"),
        Slice(shape: Shape, axis: usize, start: usize, end: usize) =>
            ("{start}..{end} is not a range of axis {axis} of a view of shape {shape:?}"),
        Axis(shape: Shape, axis: usize, why: Text) => ("axis {axis} of a view of shape {shape:?} {why}"),
        PartBlock(format: Text, shape: Shape, block_len: usize) =>
            ("the last axis of {format} weights of shape {shape:?} is not whole blocks of {block_len}"),
        RowStrideCount(rank: usize, strides: usize) =>
            ("blocks of rank {rank} need a stride for each axis but the last, not {strides}"),
        TensorBytes(of: Text, shape: Shape, needed: usize, len: usize) =>
            ("{of} of shape {shape:?} needs {needed} bytes, but has {len}"),
        BlockBytes(format: Text, shape: Shape, needed: usize, len: usize) =>
            ("{format} weights of shape {shape:?} need {needed} bytes, but their slice has {len}"),
    }
    Shape => {
        OperandRank(of: Text, rank: usize, allowed: Text) => ("{of} has rank {rank}, but must have {allowed}"),
        Depth(a: Brief<usize>, b: Brief<usize>) => ("the inner sizes differ: a has shape {a:?} and b has shape {b:?}"),
        OutputShape(expected: Brief<usize>, found: Brief<usize>) =>
            ("the output has shape {found:?}, but the product has shape {expected:?}"),
        TooLarge(output: Shape, depth: usize) =>
            ("an output of shape {output:?} at depth {depth} is too large: the limit is 2^60 terms"),
        VectorLength(of: Text, w: Shape, needed: usize, len: usize) =>
            ("{of} has {len} elements, but w of shape {w:?} needs {needed}"),
        BlockAxis(of: Text, format: Text, shape: Shape) => (
            "{of} is {format} of shape {shape:?}, but its blocks don't run along the depth: \
            dequantize it, or if its transpose is meant, as for a layer's weights, pass that"),
        Batch(a: Brief<usize>, b: Brief<usize>, sizes: [usize; 2]) => (
            "batch axes of {} and {} don't broadcast: a has shape {a:?} and b has shape {b:?}{}", sizes[0], sizes[1],
            if could_group(*sizes) { "; grouped heads need grouped_heads(true)" } else { "" }),
        IndexShape(x: Brief<usize>, indices: Brief<usize>) =>
            ("the rows don't match: x has shape {x:?} and indices has shape {indices:?}"),
        PackedAxis(of: Text, shape: Shape) => (
            "{of} of shape {shape:?} was not packed along this product's depth: pack it as Packed::new({of}{}()",
            if *of == "a" { "), and pass that one's view" } else { ".t()), and pass that one's t" }),
    }
    Option => {
        Scaling(option: Text, value: f64, output: Text, allowed: Text) =>
            ("{option} is {value}, but must be {allowed} for an output of {output}"),
        UninitOutput(beta: f64) => ("beta is {beta}, but must be 0 for an uninitialised output"),
        NoRequantize(output: Text) => ("an output of {output} needs the option requantize"),
        Value(option: Text, value: f64, allowed: Text) => ("{option} is {value}, but must be {allowed}"),
        ValueAt(option: Text, index: usize, value: f64, allowed: Text) =>
            ("{option} at index {index} is {value}, but must be {allowed}"),
        ValueCount(option: Text, len: usize, needed: usize, of: Text) =>
            ("{option} has {len} values, but needs 1 or one for each of the {needed} {of}"),
        Unusable(option: Text, needs: Text) => ("{option} needs {needs}"),
    }
    Tier => {
        Tier(name: Name, origin: Text, why: Detail) => ("tier {name}{origin} {}", About(why, name.kept())),
        PackedTier(packed: Text, asked: Text) => ("the weights are packed for tier {packed}, but the product asks for {asked}"),
    }
    Format => {
        PlainType(id: u32) => ("ggml type {id} is a plain type, not a block format: use a View"),
        GgmlType(id: u32, formats: Detail) => ("ggml type {id} is unknown; the block formats are {}", About(formats, "")),
        NoQuantizer(format: Text) => ("can't quantize to {format}, only to Q8_0 and Q4_0"),
        Unquantizable(format: Text, index: usize, weight: f64) => ("weight {index} is {weight}, which {format} can't hold"),
    }
    Index => {
        Index(row: usize, index: i32, experts: usize) => ("row {row} of indices names expert {index}, but w has {experts}"),
        Row(row: usize, rows: usize) => ("there is no row {row}: the weights have {rows}"),
    }
    Plan => {
        PlannedType(of: char, planned: Text, found: Text) => ("{of} is {found}, but the plan is for {planned}"),
        PlannedShape(of: char, planned: Brief<usize>, found: Brief<usize>) =>
            ("{of} has shape {found:?}, but the plan is for {planned:?}"),
        PlannedStrides(of: char, planned: Brief<isize>, found: Brief<isize>) =>
            ("{of} has strides {found:?}, but the plan is for {planned:?}"),
    }
    Memory => { Memory(bytes: usize) => ("can't reserve {bytes} bytes of memory"), }
    Overflow => {
        ResultRange(output: Text, depth: usize) => (
            "a result at depth {depth} doesn't fit an output of {output}{}",
            if *output == "i32" { ": use one of i64" } else { "" }),
    }
}

fn could_group([one, other]: [usize; 2]) -> bool {
    one.min(other) > 1 && one.max(other).is_multiple_of(one.min(other))
}

impl Error {
    pub(crate) fn memory(bytes: usize) -> Self {
        Cause::Memory { bytes }.into()
    }
}

impl From<Cause> for Error {
    // Inlined, or the optimiser can't tell the `Err` from an `Ok`, and loses all it knew of a view's layout.
    #[inline(always)]
    fn from(cause: Cause) -> Self {
        cold_path();
        Self(cause)
    }
}

#[inline(never)]
pub fn list(f: &mut fmt::Formatter<'_>, names: &mut dyn Iterator<Item = &'static str>) -> fmt::Result {
    names.enumerate().try_for_each(|(index, name)| write!(f, "{}{name}", if index == 0 { "" } else { ", " }))
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.kind())
    }
}

impl core::error::Error for Error {}

/// Writes the end of a message about a name, for the code that knows the tiers or the formats.
#[derive(Clone)]
pub struct Detail(pub fn(&str, &mut fmt::Formatter<'_>) -> fmt::Result);

/// Each cause has only one.
impl PartialEq for Detail {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

struct About<'a>(&'a Detail, &'a str);

impl fmt::Display for About<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.0)(self.1, f)
    }
}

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

    fn kept(&self) -> &str {
        self.bytes[..self.len.min(Self::CAPACITY)].utf8_chunks().next().map_or("", |text| text.valid())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{}", self.kept(), if self.len > Self::CAPACITY { "..." } else { "" })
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
