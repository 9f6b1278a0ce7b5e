"""The rules that every hot loop keeps."""

from collections.abc import Iterator

import registers
import table
from kernels import Kernel
from machine import Machine
from tiers import FAMILIES, TIERS


def faults(kernel: Kernel) -> Iterator[str]:
    defining = TIERS[kernel.tier].instructions.get(kernel.kind) if kernel.tier in TIERS else None
    if defining is None:
        yield f"{kernel}: tiers.py names no instruction for {kernel.kind} on this tier"
        return
    if not kernel.hot_loops:
        yield f"{kernel}: no loop multiplies"
    for loop in kernel.hot_loops:
        place = f"{kernel}: the loop at {loop.instructions[0].address:#x}"
        if any(instruction.matches(kernel.machine.call) for instruction in loop.instructions):
            yield f"{place} contains a call"
        stores = registers.stored_sums(kernel.machine, loop, kernel.is_multiply)
        if kernel.finishes_each_turn:
            stores = list(filter(kernel.machine.uses_stack, stores))
        if kernel.kind != "blocks":
            stores += [each for each in loop.instructions if each.matches("tilestore")]
        if stores:
            yield f"{place} spills sums, {len(stores)} in each turn: {stores[0]}"
        if not any(instruction.matches(defining) for instruction in loop.instructions):
            yield f"{place} lacks `{defining}`"


def absences(machine: Machine, kernels: list[Kernel]) -> Iterator[str]:
    """What an architecture's build must have and doesn't, so that no rule passes for want of loops."""
    for name, tier in TIERS.items():
        if tier.machine is not machine:
            continue
        looping = [kernel for kernel in kernels if kernel.tier == name and kernel.hot_loops]
        present = {(kernel.kind, kernel.family) for kernel in looping}
        for kind in tier.instructions:
            for family in (tier.only or FAMILIES)[kind]:
                if (kind, family) not in present:
                    yield f"{name}: no `{family}` kernel for {kind} has a hot loop"
        for pattern in tier.somewhere:
            if not any(each.matches(pattern) for kernel in looping for each in kernel.hot_loops[0].instructions):
                yield f"{name}: no hot loop has `{pattern}`"


def shortfalls(kernels: list[Kernel]) -> Iterator[str]:
    """The tallest tiles for plain numbers that are further from their multipliers' peak than their tier allows."""
    for name, tier in TIERS.items():
        own = [kernel for kernel in kernels if kernel.tier == name and kernel.kind != "blocks" and kernel.hot_loops]
        if not own or not tier.least_share:
            continue
        most = max(table.rows(kernel, own) for kernel in own)
        tallest = [kernel for kernel in own if table.rows(kernel, own) == most]
        for model in tier.models:
            for kernel, each in zip(tallest, table.estimate(tallest, model), strict=True):
                if each.peak_cycles < tier.least_share * each.cycles:
                    yield f"{kernel}: {each.peak_cycles / each.cycles:.0%} of the peak on {model} ({each.limit})"
