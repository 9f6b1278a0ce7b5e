//! Groups an indexed product's rows by expert, and multiplies each group.

use core::ops::Range;

use super::task::Task;
use crate::error::Error;
use crate::layer::Integers;
use crate::operand::{IndexedRow, Origins};
use crate::plan::batch::Batch;
use crate::plan::indexed::Indexed;
use crate::support::runs;
use crate::threads::Workspace;

/// Rows that are sorted at a time, which bounds the list's memory.
const MAX_SORTED: usize = 1 << 14;

/// # Safety
/// The origins are those of the operands that `indexed` was made for, and the output overlaps neither input.
pub unsafe fn run_indexed(indexed: &Indexed<'_>, origins: Origins, workspace: &mut Workspace) -> Result<(), Error> {
    let (rows, buffer) = workspace.with_rows(indexed.len().min(MAX_SORTED))?;
    let sort = |rows: &mut alloc::vec::Vec<IndexedRow>, positions: Range<usize>| {
        rows.clear();
        rows.extend(positions.map(|position| indexed.row(position)));
        rows.sort_unstable();
    };
    let same_expert = |one: &IndexedRow, other: &IndexedRow| one.right == other.right;

    // Scratch is reserved for the neediest group before anything is written.
    let mut bytes = 0;
    for positions in runs(indexed.len(), MAX_SORTED) {
        sort(rows, positions);
        let needs = rows.chunk_by(same_expert).map(|group| indexed.schedule(group.len()).scratch.bytes);
        bytes = needs.fold(bytes, usize::max);
    }
    let scratch = buffer.reserve(bytes)?;
    let mut each_group = |visit: &dyn Fn(Task<'_>) -> Result<(), Error>| {
        runs(indexed.len(), MAX_SORTED).try_for_each(|positions| {
            if indexed.len() > MAX_SORTED {
                sort(rows, positions);
            }
            rows.chunk_by(same_expert).try_for_each(|group| {
                let (schedule, origins) = (indexed.schedule(group.len()), origins.moved([0, group[0].right, 0]));
                visit(Task { schedule: &schedule, batch: &Batch::NONE, origins, indexed: group, scratch })
            })
        })
    };
    // SAFETY: the gate has checked every index, and the scratch suffices for every group.
    unsafe {
        if matches!(indexed.request.epilogue.integers, Integers::Checked { .. }) {
            each_group(&|task| task.check())?;
        }
        each_group(&|task| {
            task.run();
            Ok(())
        })
    }
}
