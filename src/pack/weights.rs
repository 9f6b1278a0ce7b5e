//! The layouts of packed weights, and the code that fills them once.

use alloc::vec::Vec;

use super::lines::pack;
use crate::error::{Cause, Error};
use crate::kernel::PanelLayout;
use crate::operand::{Element, Kind, Layout, Matrix, Panels, Planes, Stored, Strides, copy};
use crate::simd::LaneGroup;
use crate::support::{Axes, CACHE_LINE, CacheLine, MAX_RANK, reserve, runs};
use crate::tables::{BlockKernels, FloatOperand, RightKernels};
use crate::tier::Tier;

/// How one type is packed on one tier.
pub enum Packer {
    /// Panels of the elements as they are, a step of depth to each row.
    Floats(&'static RightKernels, Kind),
    /// The panels that these kernels, which multiply bytes and flip nothing, would fill in scratch.
    Bytes(&'static RightKernels, Kind),
    /// Aligned rows, for complex numbers, and for bytes on tiers that multiply words: panels would be twice the size, and slower for it.
    Rows(Kind),
    /// A vector's worth of rows with their blocks' fields interleaved, which adds no byte.
    Blocks(&'static BlockKernels),
}

impl Panels {
    /// `None` if a size overflows.
    fn new(packer: &Packer, tier: Tier, columns: usize, depth: usize) -> Option<Self> {
        let (width, group, step_bytes, steps) = match *packer {
            Packer::Rows(kind) => (1, None, kind.bytes(), depth.checked_next_multiple_of(CACHE_LINE / 4)?),
            Packer::Floats(kernels, kind) => (kernels.packed.nr, Some(LaneGroup::Float), kind.bytes(), depth),
            Packer::Bytes(RightKernels { packed, packers, .. }, _) => {
                let PanelLayout { lines, group, group_bytes } = packers.layout;
                (lines, Some(group), group_bytes, depth.div_ceil(group.elements()).next_multiple_of(packed.lanes))
            }
            Packer::Blocks(blocks) => (blocks.lanes, None, blocks.block_bytes, depth / blocks.record.len),
        };
        let stride = steps.checked_mul(step_bytes)?;
        let matrix_bytes = columns.next_multiple_of(width).checked_mul(stride)?.checked_next_multiple_of(CACHE_LINE)?;
        let strides = Strides { stride: stride.try_into().ok()?, step: (width * step_bytes) as isize };
        Some(Self {
            tier,
            transposed: false,
            strides,
            group,
            matrix_len: columns.checked_mul(depth)?.max(1),
            matrix_bytes,
        })
    }
}

impl Packer {
    #[inline]
    pub fn for_floats<T: FloatOperand>(tier: Tier) -> Self {
        Self::Floats(&T::KERNELS.right[tier.index()], T::KIND)
    }

    #[cfg(feature = "int8")]
    pub fn for_bytes<T: crate::tables::int8::Byte>(tier: Tier) -> Self {
        let [after_unsigned, after_signed] = T::ON_THE_RIGHT.map(|pairing| &pairing.right[tier.index()]);
        let kernels = if after_unsigned.offset == 0 { after_unsigned } else { after_signed };
        let keeps_bytes = kernels.packers.layout.group == LaneGroup::FourBytes;
        if keeps_bytes { Self::Bytes(kernels, T::KIND) } else { Self::Rows(T::KIND) }
    }

    #[inline]
    pub fn in_rows<T: Element>(_: Tier) -> Self {
        Self::Rows(T::KIND)
    }

    /// Inlined where the type is known, so that a program links only the one that it needs.
    #[inline(always)]
    pub fn fill(&self) -> Fill {
        if matches!(self, Self::Blocks(_)) { fill_blocks } else { fill_elements }
    }

    fn kind(&self) -> Kind {
        match *self {
            Self::Floats(_, kind) | Self::Bytes(_, kind) | Self::Rows(kind) => kind,
            Self::Blocks(_) => Kind::F32,
        }
    }
}

/// Fills one matrix of panels with `columns` by `depth` weights, which must be readable.
type Fill = unsafe fn(&Packer, Matrix, Option<Planes>, [usize; 2], Matrix);

/// The [`Fill`] for floats and bytes.
unsafe fn fill_elements(
    packer: &Packer,
    source: Matrix,
    _: Option<Planes>,
    [columns, depth]: [usize; 2],
    target: Matrix,
) {
    match *packer {
        Packer::Floats(kernels, kind) => {
            for panel in runs(columns, kernels.packed.nr) {
                let to = Matrix { stride: kind.bytes() as isize, ..target.at(panel.start, 0) };
                // SAFETY: the panel is inside both.
                unsafe { copy(source.at(panel.start, 0), to, panel.len(), depth, kind.bytes()) };
            }
        }
        // SAFETY: the target has as many rows, each at least as long.
        Packer::Rows(kind) => unsafe { copy(source, target, columns, depth, kind.bytes()) },
        Packer::Bytes(kernels, _) => {
            let panel_stride = target.stride as usize * kernels.packed.nr;
            // SAFETY: the panels have their depth rounded up to whole vectors.
            unsafe { pack(&kernels.packers, source, [columns, depth], target.start, panel_stride) };
        }
        Packer::Blocks(_) => unreachable!("blocks have a fill of their own"),
    }
}

/// The [`Fill`] for blocks.
unsafe fn fill_blocks(
    packer: &Packer,
    source: Matrix,
    planes: Option<Planes>,
    [columns, depth]: [usize; 2],
    target: Matrix,
) {
    let Packer::Blocks(kernels) = packer else { unreachable!("elements have a fill of their own") };
    let (widths, lanes) = ((kernels.field_widths)(), kernels.lanes);
    for (row, block) in (0..columns).flat_map(|row| (0..depth / kernels.record.len).map(move |block| (row, block))) {
        let (from, to) = (source.at(row, block).start, target.at(row - row % lanes, block).start);
        // SAFETY: the block is one of the source's.
        let joined = planes.map(|planes| unsafe { planes.join(from) });
        let from = joined.as_ref().map_or(from.cast_const(), |block| block.as_ptr());
        for (offset, &width) in widths[..kernels.block_bytes].iter().enumerate().filter(|(_, width)| **width > 0) {
            let place = to.wrapping_add(offset * lanes + row % lanes * usize::from(width));
            // SAFETY: the field is inside the block, and its lane inside the interleaved one.
            unsafe {
                match (width, from.add(offset)) {
                    (4, from) => place.cast::<u32>().write_unaligned(u32::from_le_bytes(*from.cast())),
                    (2, from) => place.cast::<u16>().write_unaligned(u16::from_le_bytes(*from.cast())),
                    (_, from) => *place = *from,
                }
            }
        }
    }
}

/// Packs every matrix of an operand.
///
/// # Safety
/// `origin` is that of a readable operand stored as `source`, of the type that the packer and its fill are for.
pub unsafe fn pack_weights(
    (packer, fill): (&Packer, Fill),
    (origin, planes): (*const u8, Option<Planes>),
    source: &Stored,
    tier: Tier,
) -> Result<(Vec<CacheLine>, Stored), Error> {
    source.check("w", false)?;
    let (Layout { shape, strides }, layout) = (source.layout, Layout::row_major("w", &source.layout.shape)?);
    let [columns, depth] = shape.matrix();
    let too_large = || Cause::Size { of: "w", shape };
    let [kept_columns, kept_depth] = if layout.is_empty() { [0; 2] } else { [columns, depth] };
    let panels = Panels::new(packer, tier, kept_columns, kept_depth).ok_or_else(too_large)?;
    let entries = layout.len() / panels.matrix_len;
    let count = entries
        .checked_mul(panels.matrix_bytes / size_of::<CacheLine>())
        .filter(|count| count.checked_mul(size_of::<CacheLine>()).is_some());
    let (count, mut lines) = (count.ok_or_else(too_large)?, Vec::new());
    reserve(&mut lines, count).map_err(Error::memory)?;
    lines.resize(count, CacheLine([0; CACHE_LINE]));

    let matrix_strides = Strides::input(source, [columns, depth], strides.matrix(), packer.kind());
    let mut index = Axes::new(&[0; MAX_RANK][..shape.rank()], 0);
    for entry in 0..entries {
        let offset = source.layout.offset_of(&index).expect("the index is that of an entry");
        let from = origin.wrapping_offset(source.bytes(offset, packer.kind()));
        let to = lines.as_mut_ptr().cast::<u8>().wrapping_add(entry * panels.matrix_bytes);
        // SAFETY: this is one of the source's matrices, and its own zeroed part of the lines.
        unsafe {
            fill(packer, Matrix::new(from, matrix_strides), planes, [columns, depth], Matrix::new(to, panels.strides))
        };
        index.advance(&shape, MAX_RANK - 2);
    }
    Ok((lines, Stored { layout, panels: Some(panels), scales_apart: false, ..*source }))
}
