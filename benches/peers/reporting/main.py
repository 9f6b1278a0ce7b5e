"""Turn the files of `run --output` into one CPU's published results, its summary in a document, and plots."""

import argparse
import csv
import sys
from pathlib import Path

import plots
import results
import tables

DOCS = Path(__file__).resolve().parents[3] / "docs"


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/peers/report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="results; later rows replace earlier ones")
    parser.add_argument("--cpu", help="its name in the summary and the published files, such as 'Zen 4' [the host]")
    parser.add_argument("--method", default="benches/peers/run", help="the command that made the files [%(default)s]")
    parser.add_argument("--document", type=Path, default=DOCS / "performance.md", help="[docs/performance.md]")
    parser.add_argument("--results", type=Path, default=DOCS / "results", metavar="FOLDER", help="[docs/results]")
    parser.add_argument("--plots", type=Path, default=DOCS / "plots", metavar="FOLDER", help="[docs/plots]")
    arguments = parser.parse_args()
    try:
        cpu = arguments.cpu or results.read(arguments.files).host()
        files = results.published(arguments.results, cpu)
        found = results.read([*filter(Path.exists, files), *arguments.files])
        text = tables.fill(arguments.document.read_text(encoding="utf-8"), found, cpu)
        arguments.document.write_text(text, encoding="utf-8")
        print(arguments.document)
        for path, records in zip(files, ([case.record for case in found.cases], found.sweeps), strict=True):
            if records:
                results.write(path, records, cpu, arguments.method)
                print(path)
        for path in plots.draw(found, arguments.plots):
            print(path)
    except KeyError as error:
        sys.exit(f"error: the results lack {error}")
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
