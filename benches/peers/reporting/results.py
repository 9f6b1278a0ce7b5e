"""Reads the files that `run --output` writes, and publishes them."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

Record = dict[str, str]

# These guide work on the library, and say nothing to its users.
TARGETS = {"To reach", "Goal", "Result", "ik result"}


@dataclass(frozen=True)
class Case:
    """One row of results. Its name is GROUP/TYPE/MxNxK/LAYOUT[/FORM][/threads:COUNT], or catalog/NAME."""

    record: Record

    def __getitem__(self, column: str) -> str:
        return self.record[column]

    def number(self, column: str) -> float | None:
        return float(self[column]) if self[column] else None

    def seconds(self, column: str) -> dict[str, float]:
        """A column that lists NAME=SECONDS."""
        pairs = (pair.split("=") for pair in self[column].split(",") if pair)
        return {name: float(seconds) for name, seconds in pairs}

    @property
    def parts(self) -> list[str]:
        return self["Case"].split("/")

    @property
    def group(self) -> str:
        return self.parts[0]

    @property
    def types(self) -> str:
        return self.parts[1]

    @property
    def shape(self) -> list[int]:
        return [int(size) for size in self.parts[2].split("x")]

    @property
    def is_threaded(self) -> bool:
        return self.parts[-1].startswith("threads:")


@dataclass(frozen=True)
class Results:
    cases: list[Case]
    sweeps: list[Record]

    def table(self, threaded: bool) -> list[Case]:
        """The cases of the ratio table that had a peer."""
        return [case for case in self.cases if case["Row"] and case["Ratio"] and case.is_threaded == threaded]

    def host(self) -> str:
        for record in [*(case.record for case in self.cases), *self.sweeps]:
            return record["Host"].replace("`", "")
        raise ValueError("the files hold no results")


def read(paths: Iterable[Path]) -> Results:
    """A case or sweep that was run again keeps its place, and takes its last figures."""
    latest: dict[str, dict[str, Record]] = {"Case": {}, "Sweep": {}}
    hosts: dict[str, Path] = {}
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            reader = csv.DictReader(file, delimiter="\t")
            kind = reader.fieldnames[0] if reader.fieldnames else ""
            if kind not in latest:
                raise ValueError(f"{path} is not a file of `run --output`")
            for record in reader:
                if None in record or None in record.values():
                    raise ValueError(f"{path}, line {reader.line_num}: the wrong number of columns")
                latest[kind][record[kind]] = record
                hosts[record["Host"]] = path
    if len(hosts) > 1:
        found = "; ".join(f"{host} in {path}" for host, path in hosts.items())
        raise ValueError(f"the results are from several hosts: {found}")
    return Results([Case(record) for record in latest["Case"].values()], list(latest["Sweep"].values()))


def published(folder: Path, cpu: str) -> list[Path]:
    """The files of a CPU's cases and of its sweeps."""
    name = "-".join(re.findall(r"\w+", cpu.lower()))
    return [folder / f"{name}.tsv", folder / f"{name}-sweeps.tsv"]


def write(path: Path, records: list[Record], cpu: str, method: str) -> None:
    """Leaves out the targets, and gives `method` to the records that have none."""
    records = [{**record, "CPU": cpu, "Method": record.get("Method", method)} for record in records]
    columns = dict.fromkeys(column for record in records for column in record if column not in TARGETS)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), delimiter="\t", lineterminator="\n", extrasaction="ignore")
        writer.writeheader()
        writer.writerows(records)


def grouped(cases: Iterable[Case], key: Callable[[Case], str]) -> dict[str, list[Case]]:
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return dict(groups)


def by_row(cases: Iterable[Case]) -> dict[str, list[Case]]:
    return grouped(cases, lambda case: case["Row"])


def numbers(cases: Iterable[Case], column: str) -> list[float]:
    return [number for case in cases if (number := case.number(column)) is not None]
