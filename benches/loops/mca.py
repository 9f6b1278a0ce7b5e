"""Estimates loops with `llvm-mca`, which assumes that every load hits the first-level cache."""

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from flow import Loop
from kernels import Kernel
from machine import Instruction, Machine

ITERATIONS = 300
# A limit this far below the simulated cycles doesn't explain them.
EXPLAINED = 0.9


@dataclass(frozen=True)
class Estimate:
    cycles: float
    # The cycles that the loop's multiplies need by themselves.
    peak_cycles: float
    limit: str


def estimate(kernels: list[Kernel], model: str) -> list[Estimate]:
    """For the first hot loop of each kernel."""
    machine = kernels[0].machine
    loops = simulate(machine, model, [unfolded(kernel.hot_loops[0]) for kernel in kernels], ITERATIONS)
    multiplies = [[on_registers(each) for each in kernel.multiplies(kernel.hot_loops[0])] for kernel in kernels]
    peaks = simulate(machine, model, multiplies, 1)
    resources = loops["TargetInfo"]["Resources"]
    estimates = []
    for loop, peak in zip(loops["CodeRegions"], peaks["CodeRegions"], strict=True):
        cycles = loop["SummaryView"]["TotalCycles"] / ITERATIONS
        estimates.append(Estimate(cycles, peak["SummaryView"]["BlockRThroughput"], limit(loop, resources, cycles)))
    return estimates


def on_registers(multiply: Instruction) -> Instruction:
    """The same multiply without its load."""
    *registers, last = multiply.operands
    return replace(multiply, operands=(*registers, registers[-1])) if " ptr " in last else multiply


def unfolded(loop: Loop) -> list[Instruction]:
    """Splits the load off each `vpdp*`, since the models mistime the forms that read memory."""
    instructions = []
    for each in loop.instructions:
        if each.mnemonic.startswith(("vpdp", "vdpbf16")) and (address := re.search(r"\[.*\]", each.operands[-1])):
            instructions += [Instruction(each.address, "prefetcht0", (address[0],)), on_registers(each)]
        else:
            instructions.append(each)
    return instructions


def simulate(machine: Machine, model: str, regions: list[list[Instruction]], iterations: int) -> Any:
    lines = [machine.syntax, "head:"]
    for region in regions:
        lines.append("# LLVM-MCA-BEGIN")
        for each in region:
            is_direct_jump = each.matches(machine.jump) and each.operands[-1].startswith("0x")
            has_label = is_direct_jump or each.mnemonic == "adrp"
            lines.append(str(replace(each, operands=(*each.operands[:-1], "head")) if has_label else each))
        lines.append("# LLVM-MCA-END")
    command = ["llvm-mca-22", f"-mtriple={machine.triple}", f"-mcpu={model}", f"-iterations={iterations}", "-json"]
    run = subprocess.run(command, input="\n".join(lines) + "\n", check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(run.stdout)


def limit(region: Any, resources: list[str], cycles: float) -> str:
    """The busiest ports, or the width of dispatch; or latency, if neither is nearly full."""
    summary = region["SummaryView"]
    pressure: dict[str, float] = defaultdict(float)
    for use in region["ResourcePressureView"]["ResourcePressureInfo"]:
        # The row after the last instruction has the totals.
        if use["InstructionIndex"] == len(region["Instructions"]):
            name = re.sub(r"^(\w+Port|Zn\d|\w+Unit)|\..*", "", resources[use["ResourceIndex"]], flags=re.DOTALL)
            pressure[name] = max(pressure[name], use["ResourceUsage"])
    busiest = max(pressure.values())
    dispatch = summary["TotaluOps"] / ITERATIONS / summary["DispatchWidth"]
    if max(busiest, dispatch) < EXPLAINED * cycles:
        return "latency"
    if dispatch > busiest:
        return "dispatch"
    names = [name for name, use in pressure.items() if use >= EXPLAINED * busiest]
    return " ".join(f"p{int(name)}" if name.isdigit() else name for name in names)
