//! Packs 8-bit floats once, and reads them back.

use core::ops::Range;

use super::panels::{Contents, PanelShape, Share, make_panels};
use crate::error::Error;
use crate::kernel::fp8::{E4M3_REBIAS, FP8_BLOCK_BYTES, FP8_BLOCK_LEN, halves, pair};
use crate::operand::Matrix;
use crate::operand::fp8::{Fp8, Fp8Weights};
use crate::simd::{Floats, Vector};
use crate::tables::blocks::FP8_KERNELS;
use crate::tier::Tier;
use crate::tier::portable::lanes::Portable;

/// Where a block of a panel of that width has one row's scale, and its first word.
#[inline(always)]
fn places(block: *mut u8, width: usize, row: usize) -> (*mut f32, *mut u16) {
    (block.cast::<f32>().wrapping_add(row), block.cast::<u16>().wrapping_add(2 * width + row))
}

/// # Safety
/// `share` is as [`make_panels`] requires.
pub unsafe fn pack_fp8(weights: &Fp8Weights<'_>, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
    let (shape, is_e4m3) = (weights.layout.shape, weights.kind == Fp8::E4M3);
    let width = FP8_KERNELS[weights.kind as usize][tier.index()].panel_columns;
    let fill = |_, rows: Range<usize>, target: Matrix| {
        for (at, row) in rows.enumerate() {
            for (block, codes) in weights.codes[row * shape[1]..][..shape[1]].chunks(FP8_BLOCK_LEN).enumerate() {
                let (scale, words) = places(target.at(at - at % width, block).start, width, at % width);
                let (pairs, last) = codes.as_chunks();
                let pairs = pairs.iter().copied().chain(last.first().map(|&code| [code, 0]));
                // SAFETY: the target has this block of the row's panel, which is aligned for both.
                unsafe {
                    scale.write(weights.scale(row, block) * if is_e4m3 { E4M3_REBIAS } else { 1.0 });
                    pairs.enumerate().for_each(|(step, codes)| words.add(step * width).write(pair(is_e4m3, codes)));
                }
            }
        }
    };
    let panels =
        PanelShape { encoding: Some(weights.kind as u8), ..PanelShape::new(width, FP8_BLOCK_BYTES, FP8_BLOCK_LEN) };
    // SAFETY: the contracts agree.
    unsafe { make_panels(shape, panels, tier, share, &fill) }
}

/// # Safety
/// The contents came from [`pack_fp8`] for that tier.
pub unsafe fn read_fp8(contents: &Contents, tier: Tier, row: usize, floats: &mut [f32]) -> Result<(), Error> {
    let ((panel, place), kind) =
        (contents.panel_of(row, floats.len())?, contents.stored.encoding().expect("they are FP8"));
    let width = FP8_KERNELS[kind][tier.index()].panel_columns;
    let halves = if kind == Fp8::E4M3 as usize { halves::<_, true> } else { halves::<_, false> };
    for (step, float) in floats.iter_mut().enumerate() {
        let (scale, words) = places(panel.at(0, step / FP8_BLOCK_LEN).start, width, place);
        // SAFETY: the panel has this step of the row, and portable vectors need no features.
        unsafe {
            let half = halves(Vector::splat((*words.add(step % FP8_BLOCK_LEN / 2 * width)).into()), step % 2 == 1);
            Portable::<f32, 1>::from_halves(half).mul(Vector::splat(*scale)).store((&raw mut *float).cast());
        }
    }
    Ok(())
}
