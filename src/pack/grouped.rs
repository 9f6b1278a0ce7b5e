//! Repacks grouped integer weights into blocks, and reads them back.

use alloc::vec::Vec;
use core::ops::Range;

use super::interleave::{Interleaver, block_panels, visit_blocks};
use super::panels::{Contents, PanelShape, Share, make_panels};
use crate::error::{Cause, Error};
use crate::format::grouped::{KINDS, LEN, places, spread, weight};
use crate::operand::grouped::{GroupedWeights, Grouping};
use crate::operand::{BlockRows, Matrix};
use crate::support::{reserve, runs};
use crate::tables::blocks::GROUPED_KERNELS;
use crate::tier::Tier;

/// The steps of the depth, sorted by group; or nothing, if they already are.
fn order(weights: &GroupedWeights<'_>) -> Result<Vec<u32>, Error> {
    let (depth, len) = (weights.layout.shape[1], weights.grouping.group_len);
    let (mut order, mut counts) = (Vec::new(), Vec::new());
    let Some((of, groups)) = weights.groups() else { return Ok(order) };
    u32::try_from(depth).map_err(|_| Cause::Size { of, shape: weights.layout.shape })?;
    reserve(&mut order, depth).and_then(|()| reserve(&mut counts, depth.div_ceil(len))).map_err(Error::memory)?;
    order.resize(depth, 0);
    counts.resize(depth.div_ceil(len), 0);
    for (index, group) in groups.enumerate() {
        let place = order.get_mut(group * len + counts[group]).filter(|_| counts[group] < len);
        let allowed = "a group that is not yet full";
        *place.ok_or(Cause::ValueAt { option: of, index, value: group as f64, allowed })? = index as u32;
        counts[group] += 1;
    }
    Ok(order)
}

/// Writes the block of a row that starts at step `first`. Beyond the depth it has zeros.
#[inline(always)]
fn make_block<const BITS: usize>(
    weights: &GroupedWeights<'_>,
    order: &[u32],
    group: usize,
    [row, first]: [usize; 2],
    block: &mut [u8],
) {
    let ([scales, zero_points, _], depth, each) = (places([BITS, group]), weights.layout.shape[1], 32 / BITS);
    for (word, to) in block.as_chunks_mut().0.iter_mut().enumerate().take(LEN / each) {
        let first = first + word * each;
        let whole = (order.is_empty() && first + each <= depth).then(|| weights.codes.word_along([row, first / each]));
        let code = |step: usize| weights.codes.get(BITS, [row, order.get(step).map_or(step, |&step| step as usize)]);
        let gathered = || (first..depth.min(first + each)).rev().fold(0, |word, step| word << BITS | code(step));
        *to = spread(whole.flatten().unwrap_or_else(gathered), BITS).to_le_bytes();
    }
    for (sub, first) in (first..first + LEN).step_by(group).enumerate() {
        let (scale, zero_point) = if first < depth {
            weights.scale_and_zero_point(BITS, row, first / weights.grouping.group_len)
        } else {
            (0.0, 0)
        };
        block[scales + 4 * sub..][..4].copy_from_slice(&scale.to_le_bytes());
        block[zero_points + sub] = zero_point;
    }
}

/// # Safety
/// `share` is as [`make_panels`] requires.
pub unsafe fn pack_grouped(weights: &GroupedWeights<'_>, tier: Tier, share: Share<'_>) -> Result<Contents, Error> {
    let (Grouping { bits, group_len }, depth, order) = (weights.grouping, weights.layout.shape[1], order(weights)?);
    let suits = |&[own, group]: &[usize; 2]| own == bits && (group_len.is_multiple_of(group) || group_len >= depth);
    let kind = KINDS.iter().rposition(suits).expect("the grouping has been checked");
    let kernels = GROUPED_KERNELS[kind].by_tier[tier.index()];
    let (interleaver, make_block) =
        (Interleaver::new(kernels), [make_block::<2>, make_block::<4>, make_block::<8>][bits / 4]);
    let fill = |_, rows: Range<usize>, target: Matrix| {
        let mut blocks = BlockRows::ZEROS;
        for panel in runs(rows.len(), kernels.lanes) {
            for block in 0..depth.div_ceil(LEN) {
                for (row, to) in panel.clone().zip(&mut blocks.0) {
                    make_block(weights, &order, KINDS[kind][1], [rows.start + row, block * LEN], to);
                }
                // SAFETY: the buffer has these rows' blocks, and the target their panel.
                unsafe { interleaver.put(blocks.matrix(), panel.len(), target.at(panel.start, block).start) };
            }
        }
    };
    let panels = PanelShape { encoding: Some(kind as u8), ..block_panels(kernels) };
    // SAFETY: the contracts agree.
    let contents = unsafe { make_panels(weights.layout.shape, panels, tier, share, &fill) }?;
    Ok(Contents { order, ..contents })
}

/// # Safety
/// The contents came from [`pack_grouped`] for that tier.
pub unsafe fn read_grouped(contents: &Contents, tier: Tier, row: usize, floats: &mut [f32]) -> Result<(), Error> {
    let (kind, len) = (contents.stored.encoding().expect("they are grouped"), floats.len());
    let decode = |block: usize, bytes: &[u8]| {
        for step in block * LEN..len.min((block + 1) * LEN) {
            floats[contents.order.get(step).map_or(step, |&step| step as usize)] =
                weight(KINDS[kind], bytes, step % LEN);
        }
    };
    // SAFETY: these are the kernels that they were packed for.
    unsafe { visit_blocks(GROUPED_KERNELS[kind].by_tier[tier.index()], contents, [row, len], decode) }
}
