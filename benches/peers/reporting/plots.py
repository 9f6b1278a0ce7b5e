"""The plots. Each function returns None if the results lack its cases."""

# The linters' environment has no matplotlib.
# mypy: disable-error-code="import-not-found"

import math
from collections.abc import Iterator
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from results import Case, Results, by_row, grouped, numbers

OURS, SLOWER, INK = "#0072b2", "#d55e00", "#333333"
PEER_COLOURS = ["#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c564b", "#7f7f7f", "#bcbd22", "#9467bd"]
HEADLINE_TYPES = {
    "f32": "f32",
    "f16": "f16",
    "u8i8": "int8",
    "q8_0": "Q8_0",
    "q4_0": "Q4_0",
    "q4_k": "Q4_K",
    "q6_k": "Q6_K",
}
HEADLINE_ROWS = {1: ("#9ecae1", "1 row"), 7: ("#4292c6", "7 rows"), 512: ("#08519c", "512 rows")}
HEADLINE_LAYER = "1152x6912/nk"


def host(case: Case) -> str:
    return case["Host"].replace("`", "")


def headline(results: Results) -> Figure | None:
    cases = {case["Case"].split("/", 1)[1]: case for case in results.table(threaded=False)}
    types = [name for name in HEADLINE_TYPES if all(f"{name}/{m}x{HEADLINE_LAYER}" in cases for m in HEADLINE_ROWS)]
    if not types:
        return None
    figure = Figure(figsize=(8.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for offset, (m, (colour, label)) in enumerate(HEADLINE_ROWS.items(), -1):
        ratios = numbers((cases[f"{name}/{m}x{HEADLINE_LAYER}"] for name in types), "Ratio")
        bars = axes.bar([place + offset * 0.29 for place in range(len(types))], ratios, 0.27, color=colour, label=label)
        axes.bar_label(bars, fmt="%.2f", fontsize=7.5, padding=2, bbox={"color": "white", "pad": 0.3})
    axes.axhline(1, color=INK, linewidth=1, linestyle="--", label="fastest exact peer")
    axes.set_xticks(range(len(types)), [HEADLINE_TYPES[name] for name in types])
    axes.set_ylabel("times as fast")
    axes.margins(x=0.02, y=0.2)
    axes.legend(ncols=4, loc="upper left")
    figure.suptitle("tiermul against the fastest other library on each product", fontweight="bold")
    axes.set_title(f"1152 × 6912 weights, not packed; one thread; {host(next(iter(cases.values())))}", fontsize=9)
    return figure


def ratio_panel(axes: Axes, cases: list[Case], names: list[str]) -> None:
    for name, row in by_row(cases).items():
        line = names.index(name)
        # Spread over the line's height, so that equal ratios don't hide each other.
        heights = [line + 0.6 * ((place + 0.5) / len(row) - 0.5) for place in range(len(row))]
        colours = [SLOWER if ratio < 1 else OURS for ratio in numbers(row, "Ratio")]
        axes.scatter(numbers(row, "Ratio"), heights, s=16, c=colours, linewidths=0, zorder=3)
    for line in range(0, len(names), 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f3f3f3", zorder=0)
    axes.axvline(1, color=INK, linewidth=0.6)
    axes.set_xscale("log")
    ratios = numbers(cases, "Ratio")
    low, high = min(*ratios, 1) / 1.15, max(*ratios, 1) * 1.15
    ticks = [tick for tick in (0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50) if low <= tick <= high]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), ylim=(len(names) - 0.5, -0.5), xlabel="fastest exact peer's time over tiermul's")
    axes.set_yticks(range(len(names)), names)
    axes.grid(axis="x", color="#dddddd", linewidth=0.5)


def ratios(results: Results) -> Figure | None:
    panels = {"One thread": results.table(threaded=False), "Two threads": results.table(threaded=True)}
    panels = {title: cases for title, cases in panels.items() if cases}
    every = [case for cases in panels.values() for case in cases]
    if not every:
        return None
    names = list(by_row(every))
    figure = Figure(figsize=(10, 1.4 + 0.3 * len(names)), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, cases) in zip(row, panels.items(), strict=True):
        ratio_panel(axes, cases, names)
        axes.set_title(title)
    figure.suptitle(f"A dot for each case; {host(every[0])}")
    return figure


def curve_panel(axes: Axes, cases: list[Case]) -> None:
    cases = sorted(cases, key=lambda case: case.shape[0])
    rows = [case.shape[0] for case in cases]

    def rates(seconds: list[float | None]) -> list[float]:
        return [2e-9 * math.prod(case.shape) / (time or math.nan) for case, time in zip(cases, seconds, strict=True)]

    axes.plot(
        rows,
        rates([case.number("Seconds") for case in cases]),
        "o-",
        color=OURS,
        lw=2.4,
        ms=4,
        label="tiermul",
        zorder=4,
    )
    axes.plot(rows, rates([case.number("Limit seconds") for case in cases]), "--", color=INK, lw=1.2, label="limit")
    times = [case.seconds("Exact peers") for case in cases]
    for place, name in enumerate(sorted({name for peers in times for name in peers}, key=str.lower)):
        colour = PEER_COLOURS[place % len(PEER_COLOURS)]
        axes.plot(rows, rates([peers.get(name) for peers in times]), color=colour, lw=1.1, label=name)
    axes.set_xscale("log")
    ticks = [m for m in (1, 4, 16, 64, 256, 1024) if rows[0] <= m <= rows[-1]]
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel="rows of X, m", ylim=(0, None))
    axes.grid(color="#eeeeee")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, fontsize=8, columnspacing=1, handlelength=1.5)


def curves(results: Results) -> Figure | None:
    cases = [case for case in results.cases if case.group == "curve"]
    if not cases:
        return None
    panels = grouped(cases, lambda case: case.types)
    figure = Figure(figsize=(max(3.7 * len(panels), 6), 4.6), layout="constrained")
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (types, members) in zip(row, panels.items(), strict=True):
        curve_panel(axes, members)
        axes.set_title(types)
    row[0].set_ylabel("GOP/s")
    _, n, k = cases[0].shape
    figure.suptitle(f"{n} × {k} weights; one thread; {host(cases[0])}")
    return figure


def drawn(results: Results) -> Figure | None:
    cases = [case for case in results.cases if case.group == "drawn"]
    if not cases:
        return None
    ratios = numbers(cases, "Ratio")
    figure = Figure(figsize=(8.5, 3.6), layout="constrained")
    axes = figure.subplots()
    terms = [math.prod(case.shape) for case in cases]
    axes.scatter(terms, ratios, s=12, c=[SLOWER if ratio < 1 else OURS for ratio in ratios], linewidths=0, zorder=3)
    axes.axhline(1, color=INK, linewidth=1, linestyle="--")
    axes.set(xscale="log", yscale="log", xlabel="m · n · k", ylabel="times as fast")
    ticks = [tick for tick in (0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10) if min(ratios) <= tick <= max(ratios)]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.yaxis.set_minor_locator(NullLocator())
    figure.suptitle("Shapes drawn at random, against the fastest other library on each", fontweight="bold")
    axes.set_title(f"{len(cases)} products in f32 and f64; one thread; {host(cases[0])}", fontsize=9)
    return figure


def draw(results: Results, folder: Path) -> Iterator[Path]:
    with rc_context({"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}):
        for plot in (headline, ratios, curves, drawn):
            if figure := plot(results):
                folder.mkdir(parents=True, exist_ok=True)
                path = folder / f"{plot.__name__}.png"
                figure.savefig(path, dpi=110)
                yield path
