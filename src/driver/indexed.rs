//! Groups an indexed product's rows by expert, and multiplies each group.

use core::ops::Range;

use super::Origins;
use super::share::Task;
use crate::epilogue::Integers;
use crate::matrix::runs;
use crate::plan::{Batch, Indexed, Pick};
use crate::{Error, Workspace};

/// Rows that are sorted at a time, which bounds the list's memory.
const MAX_PICKS: usize = 1 << 14;

/// # Safety
/// As for [`run`](super::run), for the operands that `indexed` was made for.
pub unsafe fn run(indexed: &Indexed<'_>, origins: Origins, workspace: &mut Workspace) -> Result<(), Error> {
    let (picks, buffer) = workspace.with_picks(indexed.len().min(MAX_PICKS))?;
    let sort = |picks: &mut alloc::vec::Vec<Pick>, positions: Range<usize>| {
        picks.clear();
        picks.extend(positions.map(|position| indexed.pick(position)));
        picks.sort_unstable();
    };
    let same_expert = |one: &Pick, other: &Pick| one.right == other.right;

    // Scratch is reserved for the neediest group before anything is written.
    let mut bytes = 0;
    for positions in runs(indexed.len(), MAX_PICKS) {
        sort(picks, positions);
        let needs = picks.chunk_by(same_expert).map(|group| indexed.schedule(group.len()).scratch.total);
        bytes = needs.fold(bytes, usize::max);
    }
    let scratch = buffer.reserve(bytes)?;
    let mut each_group = |visit: &dyn Fn(Task<'_>) -> Result<(), Error>| {
        runs(indexed.len(), MAX_PICKS).try_for_each(|positions| {
            if indexed.len() > MAX_PICKS {
                sort(picks, positions);
            }
            picks.chunk_by(same_expert).try_for_each(|group| {
                let (schedule, origins) = (indexed.schedule(group.len()), origins.moved([0, group[0].right, 0]));
                visit(Task { schedule: &schedule, batch: &Batch::NONE, origins, picks: group, scratch })
            })
        })
    };
    // SAFETY: the gate has checked every index, and the scratch suffices for every group.
    unsafe {
        if matches!(indexed.epilogue().integers, Integers::Checked { .. }) {
            each_group(&|task| task.check())?;
        }
        each_group(&|task| {
            task.run();
            Ok(())
        })
    }
}
