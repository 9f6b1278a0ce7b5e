"""Checks, estimates or shows the hot loops of the SIMD tiers' multiply kernels."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import check
import kernels
import listing
import table
from kernels import Kernel


def load(path: Path) -> list[Kernel]:
    found = kernels.find(listing.read(path))
    if not found:
        sys.exit(f"error: no kernel is named in {path}; build it with `-C symbol-mangling-version=v0`")
    return found


def run_check(builds: list[list[Kernel]]) -> None:
    faults = []
    for build in builds:
        faults += [fault for kernel in build for fault in check.faults(kernel)]
        faults += check.absences(build[0].machine, build)
        faults += check.shortfalls(build)
    summary = f"{len(faults)} faults in the hot loops of {sum(map(len, builds))} kernels"
    if faults:
        sys.exit("\n".join([*faults, f"error: {summary}"]))
    print(summary)


def select(everything: list[Kernel], pattern: str | None) -> list[tuple[str, Kernel]]:
    if pattern is None:
        return table.main_kernels(everything)
    matching = [kernel for kernel in everything if re.search(pattern, str(kernel))]
    chosen = [(kernel.name, kernel) for kernel in matching if kernel.hot_loops]
    if not chosen:
        sys.exit(f"error: no kernel with a hot loop matches '{pattern}'")
    return chosen


def show(kernel: Kernel) -> None:
    loop = kernel.hot_loops[0]
    print(f"{kernel}: {len(loop.instructions)} instructions, {len(kernel.multiplies(loop))} multiplies")
    for instruction in loop.instructions:
        print(f"{instruction.address:8x}  {instruction}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/loops/run", description=__doc__)
    parser.add_argument("command", choices=["check", "estimate", "show"])
    parser.add_argument("pattern", nargs="?", help="a regular expression, searched for in 'TIER KERNEL'")
    parser.add_argument("--file", type=Path, action="append", required=True, help="a build, or its listing")
    parser.add_argument("--model", action="append", help="one of llvm-mca's CPUs, in place of each tier's own")
    options = parser.parse_intermixed_args()
    if options.command == "check" and options.pattern:
        parser.error("check takes no pattern")
    builds = [load(path) for path in options.file]
    if options.command == "check":
        run_check(builds)
        return
    everything = [kernel for build in builds for kernel in build]
    chosen = select(everything, options.pattern)
    if options.command == "show":
        for _, kernel in chosen:
            show(kernel)
        return
    print(table.render(chosen, everything, options.model), end="")


if __name__ == "__main__":
    try:
        main()
    except (OSError, re.error, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
