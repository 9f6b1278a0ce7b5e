#!/usr/bin/env python3
"""Print the latest results of `cargo bench --bench matrix` as a Markdown table, in GOP/s."""

import argparse
import json
import os
import re
import sys
from collections import defaultdict
from pathlib import Path

# GOP/s by (types, shape), then by tier.
Rates = dict[tuple[str, str], dict[str, float]]


def default_directory() -> Path:
    target = os.environ.get("CARGO_TARGET_DIR", Path(__file__).resolve().parent.parent / "target")
    return Path(os.environ.get("CRITERION_HOME", Path(target) / "criterion"))


def read_rates(directory: Path) -> Rates:
    rates: Rates = defaultdict(dict)
    for path in directory.glob("*/*/*/new/estimates.json"):
        nanoseconds = json.loads(path.read_text())["median"]["point_estimate"]
        benchmark = json.loads(path.with_name("benchmark.json").read_text())
        row = rates[benchmark["group_id"], benchmark["value_str"]]
        row[benchmark["function_id"]] = benchmark["throughput"]["Elements"] / nanoseconds
    return rates


def row_order(row: tuple[str, str]) -> tuple[str, list[int]]:
    types, shape = row
    return types, [int(size) for size in re.findall(r"\d+", shape)]


def markdown(rates: Rates) -> str:
    """A row for each pairing of types and shape, and a column for each tier, fastest first."""
    best: dict[str, float] = defaultdict(float)
    for row in rates.values():
        for tier, rate in row.items():
            best[tier] = max(best[tier], rate)
    tiers = sorted(best, key=lambda tier: -best[tier])

    lines = [["types", "m x n x k", *(f"{tier}, GOP/s" for tier in tiers)]]
    for key in sorted(rates, key=row_order):
        lines.append([*key, *(f"{rates[key][tier]:.1f}" if tier in rates[key] else "" for tier in tiers)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)) + " |"
        for line in lines
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "directory", nargs="?", type=Path, default=default_directory(), help="criterion's output directory"
    )
    directory = parser.parse_args().directory
    try:
        rates = read_rates(directory)
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"can't read the results in {directory}: {error!r}")
    if not rates:
        sys.exit(f"no results in {directory}: run `cargo bench --bench matrix` first")
    print(markdown(rates))


if __name__ == "__main__":
    main()
