//! Borrowed integer weights with a scale and a zero point for each group, as other tools lay them out.

use super::float_bytes::{FloatBytes, check_bytes};
use super::layout::Layout;
use crate::error::{Cause, Error};

/// How grouped weights were quantized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    /// 2, 4 or 8.
    pub bits: usize,
    /// The weights of a row that share a scale: a multiple of 16, or k where a checkpoint says -1 or `channel`.
    pub group_len: usize,
}

/// What a GPTQ checkpoint's `checkpoint_format` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GptqFormat {
    /// `gptq`, or nothing: zero points are stored less 1, a whole word at a time as GPTQModel does it.
    V1,
    /// `gptq_v2`: they are stored as they are.
    V2,
}

/// Weights of shape `[n, k]` that are `scale * (code - zero_point)`. They multiply once [packed](crate::Packed).
///
/// Every tensor is the little-endian bytes that a file has, at any alignment. Without zero points, each is the middle code.
///
/// ```
/// # use tiermul::{FloatBytes, GroupedWeights, Grouping, Packed};
/// let (tens, scale, mut y) = ([0xaa; 8], 0.5_f32.to_le_bytes(), [0.0_f32]);
/// let w = GroupedWeights::onnx(Grouping { bits: 4, group_len: 16 }, [1, 16], &tens, FloatBytes::F32(&scale), None)?;
/// tiermul::matvec(Packed::new(w)?.view(), &[127.0_f32; 16], &mut y)?;
/// assert_eq!(y, [0.5 * (10.0 - 8.0) * 127.0 * 16.0]);
/// # Ok::<(), tiermul::Error>(())
/// ```
///
/// # Errors
/// Each constructor refuses a [`Grouping`] that is out of range; a tensor, by its name, whose length doesn't fit; a
/// scale that is not finite and under 2^100; and a group index that names no group. Packing refuses indices that
/// give a group more than `group_len` steps.
#[derive(Clone, Copy)]
pub struct GroupedWeights<'a> {
    pub(crate) layout: Layout,
    pub(crate) grouping: Grouping,
    pub(crate) codes: Fields<'a>,
    zero_points: Option<Fields<'a>>,
    scales: FloatBytes<'a>,
    /// From row to row, and from group to group.
    scale_strides: [usize; 2],
    /// A tensor's name, and its `i32` for each step of the depth.
    group_indices: Option<(&'static str, &'a [u8])>,
}

/// Small integers that share 32-bit words, the first in the lowest bits. One index is a row, and the other a step or a group.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    bytes: &'a [u8],
    /// Whether a word holds neighbouring rows, and not neighbours within one.
    across: bool,
    /// In bytes: for the next row or word of rows, and for the next word or place within one.
    strides: [usize; 2],
    /// Whether a word has its even neighbours first, and then its odd ones.
    evens_first: bool,
    /// What each word has had taken off.
    deficit: u32,
}

impl<'a> Fields<'a> {
    /// A tensor of words with that many rows, and that many places in each. `rows_last` is for a transposed one.
    fn words(
        of: &'static str,
        bytes: &'a [u8],
        bits: usize,
        sizes: [usize; 2],
        across: bool,
        rows_last: bool,
    ) -> Result<Self, Error> {
        let [rows, places] =
            [0, 1].map(|axis| if across == (axis == 0) { sizes[axis].div_ceil(32 / bits) } else { sizes[axis] });
        check_bytes(of, if rows_last { [places, rows] } else { [rows, places] }, 4, bytes)?;
        let strides = if rows_last { [4, rows.wrapping_mul(4)] } else { [places.wrapping_mul(4), 4] };
        Ok(Self { bytes, across, strides, evens_first: false, deficit: 0 })
    }

    /// A tensor whose rows are padded only to whole bytes.
    fn byte_rows(of: &'static str, bytes: &'a [u8], shape: [usize; 2]) -> Result<Self, Error> {
        check_bytes(of, shape, 1, bytes)?;
        Ok(Self { bytes, across: false, strides: [shape[1], 4], evens_first: false, deficit: 0 })
    }

    #[inline(always)]
    fn word(&self, [row, place]: [usize; 2]) -> u32 {
        let rest = &self.bytes[row * self.strides[0] + place * self.strides[1]..];
        let short = || rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        rest.first_chunk().map_or_else(short, |&word| u32::from_le_bytes(word)).wrapping_add(self.deficit)
    }

    #[inline(always)]
    pub fn get(&self, bits: usize, mut index: [usize; 2]) -> u32 {
        let (each, packed) = (32 / bits, &mut index[usize::from(!self.across)]);
        let within = *packed % each;
        *packed /= each;
        let field = if self.evens_first { within % 2 * (each / 2) + within / 2 } else { within };
        self.word(index) >> (bits * field) & ((1 << bits) - 1)
    }

    /// A row's word of neighbours, if they are stored as one.
    #[inline(always)]
    pub fn word_along(&self, index: [usize; 2]) -> Option<u32> {
        (!self.across).then(|| self.word(index))
    }
}

impl Grouping {
    /// The groups of a row, and the layout, if both are in range.
    fn check(self, shape: [usize; 2]) -> Result<(usize, Layout), Error> {
        let (Self { bits, group_len }, k) = (self, shape[1]);
        let refuse = |option, value: usize, allowed| Err(Cause::Value { option, value: value as f64, allowed }.into());
        if !matches!(bits, 2 | 4 | 8) {
            refuse("bits", bits, "2, 4 or 8")
        } else if group_len == 0 || (!group_len.is_multiple_of(16) && group_len != k) {
            refuse("group_len", group_len, "a multiple of 16, or the length of a row")
        } else {
            Ok((k.div_ceil(group_len), Layout::row_major("weight", &shape)?))
        }
    }
}

impl<'a> GroupedWeights<'a> {
    /// The inputs `B`, `scales` and `zero_points` of ONNX Runtime's `MatMulNBits`. The zero points are packed integers.
    /// A node that has the deprecated input `g_idx` can't be read by this.
    pub fn onnx(
        grouping: Grouping,
        shape @ [n, _]: [usize; 2],
        b: &'a [u8],
        scales: FloatBytes<'a>,
        zero_points: Option<&'a [u8]>,
    ) -> Result<Self, Error> {
        let (groups, layout) = grouping.check(shape)?;
        let row = |fields: usize| [n, fields.div_ceil(8 / grouping.bits)];
        let codes = Fields::byte_rows("B", b, row(groups.saturating_mul(grouping.group_len)))?;
        let zero_points = zero_points.map(|bytes| Fields::byte_rows("zero_points", bytes, row(groups))).transpose()?;
        scales.check_scales("scales", [n, groups])?;
        Ok(Self { layout, grouping, codes, zero_points, scales, scale_strides: [groups, 1], group_indices: None })
    }

    /// A GPTQ layer's tensors, in `i32` words. `g_idx` gives each step of k its group, so it must be passed where `desc_act` is on.
    pub fn gptq(
        format: GptqFormat,
        grouping @ Grouping { bits, .. }: Grouping,
        shape @ [n, _]: [usize; 2],
        qweight: &'a [u8],
        scales: FloatBytes<'a>,
        qzeros: &'a [u8],
        g_idx: Option<&'a [u8]>,
    ) -> Result<Self, Error> {
        let (groups, layout) = grouping.check(shape)?;
        let codes = Fields::words("qweight", qweight, bits, shape, false, true)?;
        let deficit = if format == GptqFormat::V1 { u32::MAX / ((1 << bits) - 1) } else { 0 };
        let zero_points = Some(Fields { deficit, ..Fields::words("qzeros", qzeros, bits, [n, groups], true, true)? });
        scales.check_scales("scales", [groups, n])?;
        // Some checkpoints have no order, and leave this empty or zero.
        let g_idx = g_idx.filter(|bytes| bytes.iter().any(|&byte| byte != 0));
        Self { layout, grouping, codes, zero_points, scales, scale_strides: [1, n], group_indices: None }
            .ordered("g_idx", g_idx)
    }

    /// An AWQ layer's tensors, of the version `gemm`.
    pub fn awq(
        grouping @ Grouping { bits, .. }: Grouping,
        shape @ [n, _]: [usize; 2],
        qweight: &'a [u8],
        scales: FloatBytes<'a>,
        qzeros: &'a [u8],
    ) -> Result<Self, Error> {
        let (groups, layout) = grouping.check(shape)?;
        if bits != 4 {
            return Err(Cause::Value { option: "bits", value: bits as f64, allowed: "4, for AWQ" }.into());
        }
        let fields = |of, bytes, sizes| {
            Fields::words(of, bytes, bits, sizes, true, true).map(|fields| Fields { evens_first: true, ..fields })
        };
        let (codes, zero_points) = (fields("qweight", qweight, shape)?, Some(fields("qzeros", qzeros, [n, groups])?));
        scales.check_scales("scales", [groups, n])?;
        Ok(Self { layout, grouping, codes, zero_points, scales, scale_strides: [1, n], group_indices: None })
    }

    /// A layer's tensors in the format `pack-quantized` of compressed-tensors.
    pub fn compressed_tensors(
        grouping @ Grouping { bits, .. }: Grouping,
        shape @ [n, _]: [usize; 2],
        weight_packed: &'a [u8],
        weight_scale: FloatBytes<'a>,
        weight_zero_point: Option<&'a [u8]>,
        weight_g_idx: Option<&'a [u8]>,
    ) -> Result<Self, Error> {
        let (groups, layout) = grouping.check(shape)?;
        let codes = Fields::words("weight_packed", weight_packed, bits, shape, false, false)?;
        let zero_points =
            weight_zero_point.map(|bytes| Fields::words("weight_zero_point", bytes, bits, [n, groups], true, false));
        let (zero_points, scales) = (zero_points.transpose()?, weight_scale);
        scales.check_scales("weight_scale", [n, groups])?;
        // It holds -1 until the tool gives it an order.
        let weight_g_idx = weight_g_idx.filter(|bytes| !bytes.as_chunks().0.contains(&[0xff; 4]));
        Self { layout, grouping, codes, zero_points, scales, scale_strides: [groups, 1], group_indices: None }
            .ordered("weight_g_idx", weight_g_idx)
    }

    fn ordered(self, of: &'static str, indices: Option<&'a [u8]>) -> Result<Self, Error> {
        let (Some(bytes), k, len) = (indices, self.layout.shape[1], self.grouping.group_len) else { return Ok(self) };
        check_bytes(of, [1, k], 4, bytes)?;
        let ordered = Self { group_indices: Some((of, bytes)), ..self };
        let groups = || ordered.groups().into_iter().flat_map(|(_, groups)| groups).enumerate();
        if let Some((index, group)) = groups().find(|&(_, group)| group >= k.div_ceil(len)) {
            let (value, allowed) = (f64::from(group as i32), "the index of a group");
            return Err(Cause::ValueAt { option: of, index, value, allowed }.into());
        }
        Ok(if groups().all(|(step, group)| group == step / len) { self } else { ordered })
    }

    /// A tensor's name and the group of each step of the depth, unless the groups lie in order.
    pub(crate) fn groups(&self) -> Option<(&'static str, impl Iterator<Item = usize>)> {
        let (of, bytes) = self.group_indices?;
        Some((of, bytes.as_chunks().0.iter().map(|&index| u32::from_le_bytes(index) as usize)))
    }

    #[inline(always)]
    pub(crate) fn scale_and_zero_point(&self, bits: usize, row: usize, group: usize) -> (f32, u8) {
        let zero_point = self.zero_points.map_or(1 << (bits - 1), |fields| fields.get(bits, [row, group]));
        (self.scales.get(row * self.scale_strides[0] + group * self.scale_strides[1]), zero_point as u8)
    }
}

impl core::fmt::Debug for GroupedWeights<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "GroupedWeights {{ shape: {:?}, {:?} }}", self.layout.shape, self.grouping)
    }
}
