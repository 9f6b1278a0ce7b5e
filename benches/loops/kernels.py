"""Finds the multiply kernels among a build's symbols, and the hot loops of each."""

import re
from dataclasses import dataclass
from functools import cached_property

import flow
import registers
from listing import Function
from machine import Instruction, Machine
from tiers import PORTABLE

ENTRY = re.compile(
    r"<tiermul::tier::\w+::(?P<tier>\w+)::(?:blocks::)?\w+ as tiermul::simd::target::Target>::enter(?:_at)?::"
    r"<tiermul::(?P<path>[\w:]+)::(?P<type>\w+)(?P<arguments>.*)>"
)
# The modules and the kernels that multiply no matrices. Any other must have a hot loop.
SUPPORT = {"pack", "byte_panels", "turn", "panel", "activations", "outliers", "expand", "Fp8Widen", "Reduce", "layer"}
SUPPORT |= {"Zipping"}
# Tiles of one to four columns, which the compiler is free to give a narrower register, and rows that are only multiplied.
NARROW = re.compile(r"OuterTile<.*, \d, 1, 1, [1-9]>|ShortRows<")


@dataclass
class Kernel:
    tier: str
    # The module that it is written in.
    family: str
    # `floats`, `bytes` or `blocks`.
    kind: str
    name: str
    function: Function

    def __str__(self) -> str:
        return f"{self.tier} {self.name}"

    @property
    def machine(self) -> Machine:
        return self.function.machine

    @property
    def finishes_each_turn(self) -> bool:
        """Whether a turn is a whole tile, whose sums then go to the output."""
        return self.name.startswith(("Streamed<", "RankUpdate<", "ByColumns<"))

    def is_multiply(self, instruction: Instruction) -> bool:
        """Block formats have float multiplies too, which only scale their integer sums."""
        machine = self.machine
        if self.tier == "amx":
            return instruction.matches("tdp")
        return instruction.matches(machine.float_multiply if self.kind == "floats" else machine.integer_multiply)

    def multiplies(self, loop: flow.Loop) -> list[Instruction]:
        return list(filter(self.is_multiply, loop.instructions))

    def rank(self, loop: flow.Loop) -> tuple[bool, int, int]:
        """Puts last the loops that only write results out. Those over a remainder multiply less, or branch more."""
        machine = self.machine
        writes_out = any(each.matches(machine.store) and not machine.uses_stack(each) for each in loop.instructions)
        accumulates = bool(registers.carried(machine, loop))
        return accumulates or not writes_out, loop.most_in_a_turn(self.is_multiply), -len(loop.blocks)

    @cached_property
    def hot_loops(self) -> list[flow.Loop]:
        """The innermost loops that multiply and rank highest, shortest first."""
        loops = [loop for loop in flow.loops(self.machine, self.function.instructions()) if self.multiplies(loop)]
        innermost = [loop for loop in loops if not any(other.blocks.keys() < loop.blocks.keys() for other in loops)]
        ranks = list(map(self.rank, innermost))
        hot = [loop for loop, rank in zip(innermost, ranks, strict=True) if rank == max(ranks)]
        return sorted(hot, key=lambda loop: len(loop.instructions))


def find(functions: list[Function]) -> list[Kernel]:
    found = {}
    for function in functions:
        for entry in filter(None, map(ENTRY.match, function.names)):
            tier, modules = entry["tier"].replace("_", "-"), entry["path"].split("::")
            if tier in PORTABLE or SUPPORT.intersection([*modules, entry["type"]]) or NARROW.search(entry[0]):
                continue
            arguments = entry["arguments"]
            has_floats = re.search("<f(32|64)>|[Bb]f16", arguments)
            kind = "blocks" if "quantized" in modules else "floats" if has_floats else "bytes"
            found[entry[0]] = Kernel(tier, modules[-1], kind, entry["type"] + shorten(arguments), function)
    return sorted(found.values(), key=str)


def shorten(arguments: str) -> str:
    """Leaves out the paths, the tier that comes first, and the registers around lanes."""
    arguments = re.sub(r"^<tiermul::tier::[\w:]+, (?!\d)", "<", arguments)
    arguments = re.sub(r"tiermul::tier::[\w:]+<([fi]\d+)>", r"\1", arguments)
    return re.sub(r"\w+::", "", arguments)
