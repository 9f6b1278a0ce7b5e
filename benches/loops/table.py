"""The table of estimates, as TSV."""

import re

import mca
import registers
import tiles
from kernels import Kernel
from tiers import TIERS, TILE_MODEL

HEADER = ["Tier", "Kernel", "Tile", "Registers", "Stack", "Cycles", "Of peak", "Limit", "CPU model", "Method"]
METHOD = "simulated by llvm-mca, or counted: bash benches/loops/run estimate"
# The operands that the table shows by default, by what they put in a kernel's name.
HEADLINES = {
    "f32": r"<f32>, Native<f32>",
    "int8": r"Native<i32>|WordPairs|ByteQuads|^(Tiles<Tdpb|Squares<Mmla)<",
    "bf16": r"Tdpbf16|Bf16",
    "Q4_K": r"\bWithMinsBy32\b|Interleaved<.*\bQ4_K\b",
    "Q4_K, borrowed": r"Borrowed<.*\bQ4_K\b",
    "Q8_0": r"\bSignedBytes\b|Interleaved<.*\bQ8_0\b",
}
# Matrix instructions count their rows in bands of these many.
BANDS = {"Tiles": 16, "BlockTiles": 16, "FoldedTiles": 16, "Squares": 2, "BlockSquares": 4}


def main_kernels(kernels: list[Kernel]) -> list[tuple[str, Kernel]]:
    """For each tier, headline and family, the kernel with most rows, and then with most multiplies in a turn."""
    chosen = []
    for operands, pattern in HEADLINES.items():
        matching = [kernel for kernel in kernels if re.search(pattern, kernel.name) and kernel.hot_loops]
        for tier, family in sorted({(kernel.tier, kernel.family) for kernel in matching}, reverse=True):
            rivals = [kernel for kernel in matching if (kernel.tier, kernel.family) == (tier, family)]
            best = max(rivals, key=lambda each: (rows(each, kernels), len(each.multiplies(each.hot_loops[0]))))
            chosen.append((f"{family} {operands}", best))
    return chosen


def rows(kernel: Kernel, kernels: list[Kernel]) -> int:
    """By its first constant. A kernel without one is its family's full tile."""
    if band := BANDS.get(kernel.name.split("<")[0]):
        return band * int(found[1] if (found := re.search(r"(\d+)>$", kernel.name)) and kernel.kind != "blocks" else 1)
    relatives = (each for each in kernels if (each.tier, each.family) == (kernel.tier, kernel.family))
    for candidates in [kernel], relatives:
        if counts := [int(found[1]) for each in candidates if (found := re.search(r", (\d+)", each.name))]:
            return max(counts)
    return 6 if kernel.family == "outer" else 1


def tile(kernel: Kernel, kernels: list[Kernel]) -> str:
    """Rows by accumulators in each, where the loop carries those from turn to turn."""
    count, sums = rows(kernel, kernels), len(registers.carried(kernel.machine, kernel.hot_loops[0]))
    if kernel.family != "matvec" and sums and sums % count == 0:
        return f"{count} × {sums // count}"
    return f"{count} row{'s' * (count > 1)}"


def estimate(kernels: list[Kernel], model: str) -> list[mca.Estimate]:
    return list(map(tiles.estimate, kernels)) if model == TILE_MODEL else mca.estimate(kernels, model)


def render(chosen: list[tuple[str, Kernel]], kernels: list[Kernel], models: list[str] | None) -> str:
    """A row for each kernel and each of its tier's models."""
    lines = [HEADER]
    for name, tier in TIERS.items():
        own = [(label, kernel) for label, kernel in chosen if kernel.tier == name]
        for model in (models or tier.models) if own else []:
            for (label, kernel), each in zip(own, estimate([kernel for _, kernel in own], model), strict=True):
                loop, machine = kernel.hot_loops[0], kernel.machine
                counts = [str(len(count(machine, loop))) for count in (registers.used, registers.stack_accesses)]
                speed = [f"{each.cycles:.1f}", f"{each.peak_cycles / each.cycles:.0%}", each.limit]
                lines.append([name, label, tile(kernel, kernels), *counts, *speed, model, METHOD])
    return "".join("\t".join(cells) + "\n" for cells in lines)
