//! Packs plain numbers once, and reads them back.

use super::lines::pack;
use super::panels::{Contents, PanelShape, Share, make_panels};
use crate::error::Error;
use crate::kernel::PanelLayout;
use crate::operand::{Element, Kind, Matrix, Operand, Origins, Stored, Strides, copy};
use crate::simd::LaneGroup;
use crate::support::{CACHE_LINE, MAX_RANK, runs};
use crate::tables::{FloatOperand, RightKernels};
use crate::tier::Tier;

/// How one type is packed on one tier.
pub enum Packer {
    /// Panels of the elements as they are, a step of depth to each row.
    Floats(&'static RightKernels),
    /// The panels that these kernels, which multiply bytes and flip nothing, would fill in scratch.
    Bytes(&'static RightKernels),
    /// Aligned rows, for complex numbers, and for bytes on tiers that multiply words: panels would be twice the size, and slower for it.
    Rows,
}

impl Packer {
    #[inline]
    pub fn for_floats<T: FloatOperand>(tier: Tier) -> Self {
        Self::Floats(&T::KERNELS.right[tier.index()])
    }

    #[cfg(feature = "int8")]
    pub fn for_bytes<T: crate::tables::int8::Byte>(tier: Tier) -> Self {
        let [after_unsigned, after_signed] = T::ON_THE_RIGHT.map(|pairing| &pairing.right[tier.index()]);
        let kernels = if after_unsigned.offset == 0 { after_unsigned } else { after_signed };
        if kernels.packers.layout.group == LaneGroup::FourBytes { Self::Bytes(kernels) } else { Self::Rows }
    }

    fn shape(&self, kind: Kind) -> PanelShape {
        match *self {
            Self::Rows => PanelShape { steps_unit: CACHE_LINE / 4, ..PanelShape::new(1, kind.bytes(), 1) },
            Self::Floats(kernels) => {
                PanelShape { group: Some(LaneGroup::Float), ..PanelShape::new(kernels.packed.nr, kind.bytes(), 1) }
            }
            Self::Bytes(RightKernels { packed, packers, .. }) => {
                let PanelLayout { lines, group, group_bytes } = packers.layout;
                PanelShape {
                    steps_unit: packed.lanes,
                    group: Some(group),
                    ..PanelShape::new(lines, group_bytes, group.elements())
                }
            }
        }
    }

    /// # Safety
    /// `source` is a readable operand of that kind, which is the packer's. `share` is as [`make_panels`] requires.
    pub unsafe fn pack(&self, kind: Kind, source: &Source, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
        let (shape, bytes) = (source.stored.layout.shape, kind.bytes());
        let fill = |entry, rows: core::ops::Range<usize>, target: Matrix| {
            let (source, depth) = (source.matrix(entry, kind).at(rows.start, 0), shape.matrix()[1]);
            // SAFETY: these are the source's rows, and the target has their panels, with the depth rounded up.
            unsafe {
                match *self {
                    Self::Floats(kernels) => runs(rows.len(), kernels.packed.nr).for_each(|panel| {
                        let to = Matrix { stride: bytes as isize, ..target.at(panel.start, 0) };
                        copy(source.at(panel.start, 0), to, panel.len(), depth, bytes);
                    }),
                    Self::Rows => copy(source, target, rows.len(), depth, bytes),
                    Self::Bytes(RightKernels { packed, packers, .. }) => {
                        pack(packers, source, [rows.len(), depth], target.start, target.stride as usize * packed.nr);
                    }
                }
            }
        };
        source.stored.check("w", false)?;
        // SAFETY: the contracts agree.
        let contents = unsafe { make_panels(shape, self.shape(kind), tier, share, &fill) }?;
        Ok(Contents { stored: Stored { conjugated: source.stored.conjugated, ..contents.stored }, ..contents })
    }
}

/// An operand that is to be packed.
pub struct Source {
    pub stored: Stored,
    /// It is their `a`.
    pub origins: Origins,
}

impl Source {
    #[inline]
    pub fn new(operand: &impl Operand) -> Self {
        Self {
            stored: operand.stored(),
            origins: Origins { a: operand.origin(), apart: operand.apart(), ..Origins::NULL },
        }
    }

    /// One of its batch entries.
    pub fn matrix(&self, mut entry: usize, kind: Kind) -> Matrix {
        let (layout, mut offset) = (&self.stored.layout, 0);
        for (&size, &stride) in layout.shape.padded.iter().zip(&layout.strides.padded).take(MAX_RANK - 2).rev() {
            (offset, entry) = (offset + (entry % size) as isize * stride, entry / size);
        }
        let strides = Strides::input(&self.stored, layout.shape.matrix(), layout.strides.matrix(), kind);
        Matrix::new(self.origins.a.wrapping_offset(self.stored.bytes(offset, kind)), strides)
    }
}

/// # Safety
/// The contents were packed from `T`s.
pub unsafe fn read_elements<T: Element>(contents: &Contents, row: usize, elements: &mut [T]) -> Result<(), Error> {
    let (panel, place) = contents.panel_of(row, elements.len())?;
    let group = contents.stored.panels.and_then(|panels| panels.group).map_or(1, LaneGroup::elements);
    for (step, element) in elements.iter_mut().enumerate() {
        // SAFETY: the row is in the panel, where each step has a group of every row's elements.
        *element = unsafe { *panel.at(0, step / group).start.cast::<T>().add(place * group + step % group) };
        if contents.stored.conjugated {
            let [real, imaginary] = T::as_pair(*element);
            *element = T::from_pair([real, -imaginary]);
        }
    }
    Ok(())
}
