//! Panels of bytes that meet floats.

use core::marker::PhantomData;

use crate::simd::{Floats, Ints, Kernel, Vector, Vectors};

/// One panel of floats, and what to add to each of its columns.
///
/// A kernel's caller promises that the panel has `steps` writable rows, and that `shifts` has a lane for each column of
/// a whole panel. For [`Ungroup`] it may be null instead.
pub struct BytePanelArgs {
    pub floats: *mut u8,
    pub steps: usize,
    pub shifts: *const u8,
    /// For [`Shift`]: the vectors of each row that have been written.
    pub vectors: usize,
    /// For [`Ungroup`]: a packed panel with a row for every four `steps`, which are a multiple of that.
    pub groups: *const u8,
    pub signed: bool,
}

/// Takes the zero points from widened bytes.
pub struct Shift<B>(PhantomData<B>);

impl<B: Vectors> Kernel for Shift<B> {
    type Args = BytePanelArgs;

    #[inline(always)]
    unsafe fn run(&BytePanelArgs { floats, steps, shifts, vectors, .. }: &BytePanelArgs) {
        for step in 0..steps {
            for vector in 0..vectors.min(B::TILE.vectors) {
                let at = floats.add((step * B::TILE.vectors + vector) * size_of::<B::F32>());
                B::F32::load(at).add(Vector::load(shifts.add(vector * size_of::<B::F32>()))).store(at);
            }
        }
    }
}

/// Fills the panel from weights that were packed for integer products.
pub struct Ungroup<B>(PhantomData<B>);

impl<B: Vectors> Kernel for Ungroup<B> {
    type Args = BytePanelArgs;

    #[inline(always)]
    unsafe fn run(&BytePanelArgs { floats, steps, shifts, groups, signed, .. }: &BytePanelArgs) {
        let (vectors, size, sign) = (B::TILE.vectors, size_of::<B::F32>(), if signed { 0x80 } else { 0 });
        for index in 0..steps / 4 * vectors {
            let groups = <B::F32 as Floats>::Ints::load(groups.add(index * size)).xor(Ints::splat_bytes(sign));
            let mut shift = B::F32::splat(0.0 - f32::from(sign));
            if !shifts.is_null() {
                shift = shift.add(Vector::load(shifts.add(index % vectors * size)));
            }
            for within in 0..4 {
                let unsigned = groups.shift_right(8 * within as u32).and(Vector::splat(0xff));
                let place = (index / vectors * 4 + within) * vectors + index % vectors;
                B::F32::from_ints(unsigned).add(shift).store(floats.add(place * size));
            }
        }
    }
}
