//! Groups an indexed product's rows by expert, and multiplies each group.

use alloc::vec::Vec;
use core::ops::Range;

use super::task::Task;
use crate::error::Error;
use crate::layer::Integers;
use crate::operand::{IndexedRow, Origins};
use crate::path::schedule::Schedule;
use crate::plan::batch::Batch;
use crate::plan::indexed::Indexed;
use crate::support::runs;
use crate::threads::{Threads, Workspace};

/// Rows that are sorted at a time, which bounds the list's memory.
const MAX_SORTED: usize = 1 << 14;

fn groups(rows: &[IndexedRow]) -> impl Iterator<Item = &[IndexedRow]> {
    rows.chunk_by(|one, other| one.right == other.right)
}

/// The schedules for groups of any size. It keeps those of the smallest, which planning would slow down.
struct Schedules<'i, 'a> {
    indexed: &'i Indexed<'a>,
    threads: Threads<'a>,
    kept: [Option<Schedule<'a>>; 4],
}

impl<'i, 'a> Schedules<'i, 'a> {
    fn new(indexed: &'i Indexed<'a>, threads: Threads<'a>) -> Self {
        Self { indexed, threads, kept: [None; 4] }
    }

    fn of(&mut self, group: &[IndexedRow]) -> &Schedule<'a> {
        let kept = &mut self.kept[group.len().min(self.kept.len()) - 1];
        kept.take_if(|kept| kept.route.geometry.rows != group.len());
        kept.get_or_insert_with(|| self.indexed.schedule(group.len(), self.threads))
    }

    fn task<'s>(&'s mut self, group: &'s [IndexedRow], origins: Origins, scratch: *mut u8) -> Task<'s> {
        let origins = origins.moved([0, group[0].right, 0]);
        Task { schedule: self.of(group), batch: &Batch::NONE, origins, indexed: group, scratch }
    }
}

/// # Safety
/// The origins are those of the operands that `indexed` was made for, and the output overlaps neither input.
pub unsafe fn run_indexed(indexed: &Indexed<'_>, origins: Origins, workspace: &mut Workspace) -> Result<(), Error> {
    let (count, origins) = (indexed.len(), &origins);
    if let Some((tiny, threads)) = indexed.row_by_row() {
        threads.share_ranges(count, &|positions| {
            for row in indexed.rows(positions) {
                // SAFETY: the gate has checked every index, and only this range has the row.
                unsafe { tiny.run(origins.moved([row.left, row.right, row.output])) };
            }
        });
        return Ok(());
    }
    let (rows, buffer) = workspace.with_rows(count.min(MAX_SORTED))?;
    let sort = |rows: &mut Vec<IndexedRow>, positions: Range<usize>| {
        rows.clear();
        rows.extend(indexed.rows(positions));
        rows.sort_unstable();
    };
    // Threads take whole groups if there are enough of those, and otherwise share each.
    let all = indexed.request.threads;
    let mut schedules = Schedules::new(indexed, all);
    let (mut work, mut most, mut bytes) = (0_u64, 0, 0);
    for positions in runs(count, MAX_SORTED) {
        sort(rows, positions);
        for group in groups(rows) {
            let schedule = schedules.of(group);
            (work, most) = (work.saturating_add(schedule.work), schedule.work.max(most));
            bytes = schedule.scratch.bytes.max(bytes);
            if schedule.threads.count > 1 {
                bytes = indexed.schedule(group.len(), Threads::ALONE).scratch.bytes.max(bytes);
            }
        }
    }
    let sharing = all.for_work(work);
    let takes_groups = sharing.count > 1 && most <= work / 4 / sharing.count as u64;
    // Scratch is reserved for the neediest group before anything is written.
    let scratch = buffer.reserve(bytes)?;
    let mut each_list = |visit: &mut dyn FnMut(&[IndexedRow]) -> Result<(), Error>| {
        runs(count, MAX_SORTED).try_for_each(|positions| {
            if count > MAX_SORTED {
                sort(rows, positions);
            }
            visit(rows)
        })
    };
    // SAFETY: the gate has checked every index, and the scratch suffices for every group. One thread claims a group's
    // first row.
    unsafe {
        if matches!(indexed.request.epilogue.integers, Integers::Checked { .. }) {
            each_list(&mut |rows| groups(rows).try_for_each(|group| schedules.task(group, *origins, scratch).check()))?;
        }
        each_list(&mut |rows| {
            if takes_groups {
                sharing.share_with_scratch(rows.len(), scratch, bytes, &|scratch, claimed| {
                    let mut schedules = Schedules::new(indexed, Threads::ALONE);
                    let firsts = claimed.filter(|&row| row == 0 || rows[row - 1].right != rows[row].right);
                    for group in firsts.filter_map(|first| groups(&rows[first..]).next()) {
                        schedules.task(group, *origins, scratch).run();
                    }
                });
            } else {
                groups(rows).for_each(|group| schedules.task(group, *origins, scratch).run());
            }
            Ok(())
        })
    }
}
