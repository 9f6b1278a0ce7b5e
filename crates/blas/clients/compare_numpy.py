"""Compares NumPy with and without the library preloaded. A table goes to stdout, and a summary to stderr.

A ratio is OpenBLAS's median time over tiermul's. The two take turns at each case.
"""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from numpy_cases import Case, drawn, listed

HEADINGS = "Type", "Shapes", "Threads", "tiermul GFLOP/s", "OpenBLAS GFLOP/s", "Ratio", "CPU", "Method"
# The summary counts products that take longer than this, and lists those under that ratio.
LEAST_SECONDS = 50e-9
LEAST_RATIO = 0.9


class Contender:
    """A Python of its own. Between turns it is stopped, or its idle threads would spin on the other's cores."""

    def __init__(self, threads: int, preload: str) -> None:
        variables = {"TIERMUL_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads), "LD_PRELOAD": preload}
        command = [sys.executable, str(Path(__file__).with_name("time_numpy.py"))]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | variables, text=True)
        self.versions = self.answer()

    def answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline() or sys.exit("a contender failed")
        self.process.send_signal(signal.SIGSTOP)
        return line.strip()

    def seconds(self, case: Case, budget: float) -> float:
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps([case, budget]), file=self.process.stdin, flush=True)
        return float(self.answer())

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Result(NamedTuple):
    case: Case
    ours: float
    theirs: float

    def ratio(self) -> float:
        return self.theirs / self.ours

    def rates(self) -> list[float]:
        return [self.case.operations() / seconds / 1e9 for seconds in (self.ours, self.theirs)]


def race(contenders: list[Contender], cases: list[Case], rounds: int, budget: float) -> list[Result]:
    # A round covers every case, so that a noisy moment spoils one turn of each at most.
    turns = [[[each.seconds(case, budget) for each in contenders] for case in cases] for _ in range(rounds)]
    return [
        Result(case, *(statistics.median(times) for times in zip(*pairs, strict=True)))
        for case, *pairs in zip(cases, *turns, strict=True)
    ]


def summarise(results: list[Result], threads: int) -> list[tuple[str, str, list[float]]]:
    """Prints the summary of the drawn shapes, and gives their rows of the table."""
    results = sorted((result for result in results if result.theirs > LEAST_SECONDS), key=Result.ratio)
    slow = [result for result in results if result.ratio() < LEAST_RATIO]
    means = [statistics.geometric_mean(rates) for rates in zip(*map(Result.rates, results), strict=True)]
    worst, tally = results[0], f"{len(slow)} of {len(results)} under {LEAST_RATIO}"
    heading = f"threads={threads}, drawn: geometric mean {means[0] / means[1]:.2f}, worst {worst.ratio():.2f}, {tally}"
    lines = (f"  {it.ratio():.2f}  {it.case.dtype} {it.case.shapes()}: {it.ours * 1e6:.1f} µs" for it in slow)
    print(heading, *lines, sep="\n", file=sys.stderr)
    return [
        ("float32, float64", f"drawn, geometric mean; {tally}", means),
        (worst.case.dtype, f"drawn, worst: {worst.case.shapes()}", worst.rates()),
    ]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("library", help="libtiermul_blas.so")
    parser.add_argument("--seed", type=int, default=1, help="of the drawn shapes")
    parser.add_argument("--drawn", type=positive, default=240, help="how many shapes to draw")
    parser.add_argument("--only-drawn", action="store_true", help="leave out the listed shapes")
    parser.add_argument("--threads", type=positive, nargs="+", default=[1, 2], help="the counts to compare at")
    parser.add_argument("--rounds", type=positive, default=5, help="turns of each contender at each case")
    parser.add_argument("--seconds", type=float, default=0.003, help="of a turn at a drawn shape; others get 5 times")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    cpu = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(*HEADINGS, sep="\t")
    for threads in options.threads:
        with closing(Contender(threads, options.library)) as ours, closing(Contender(threads, "")) as theirs:
            results = race([ours, theirs], [] if options.only_drawn else listed(), options.rounds, 5 * options.seconds)
            rows = [(result.case.dtype, result.case.shapes(), result.rates()) for result in results]
            results = race([ours, theirs], drawn(options.seed, options.drawn), options.rounds, options.seconds)
        method = f"bash crates/blas/bench --seed {options.seed}; {theirs.versions}"
        for dtype, shapes, (our_rate, their_rate) in rows + summarise(results, threads):
            figures = f"{our_rate:.4g}", f"{their_rate:.4g}", f"{our_rate / their_rate:.2f}"
            print(dtype, shapes, threads, *figures, cpu[1] if cpu else os.uname().machine, method, sep="\t", flush=True)


if __name__ == "__main__":
    main()
