"""The summary in a document: a line for each row of the ratio table, and a column for each CPU and thread count."""

from statistics import median

from results import Case, Results, by_row, numbers

START, END = "<!-- peers:summary -->\n", "<!-- /peers -->"
WORK = "Work"

# The cells of each column, by its title and then by the work.
Columns = dict[str, dict[str, str]]


def cell(cases: list[Case]) -> str:
    ratios = numbers(cases, "Ratio")
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def parse(table: str) -> Columns:
    lines = [line.strip() for line in table.splitlines() if line.strip()]
    if not lines:
        return {}
    titles, _, *rows = ([text.strip() for text in line[1:-1].split("|")] for line in lines)
    if any(len(row) != len(titles) for row in rows):
        raise ValueError("a line of the document's summary has the wrong number of columns")
    return {title: {row[0]: row[place] for row in rows} for place, title in enumerate(titles) if place}


def markdown(columns: Columns) -> str:
    works = dict.fromkeys(work for column in columns.values() for work in column)
    rows = [[work, *(column.get(work, "") for column in columns.values())] for work in works]
    titles, *lines = (f"| {' | '.join(cells)} |\n" for cells in [[WORK, *columns], *rows])
    return titles + "|---" * (1 + len(columns)) + "|\n" + "".join(lines)


def fill(document: str, results: Results, cpu: str) -> str:
    """The document with this CPU's figures in its summary. Cells without results stay as they are."""
    before, _, rest = document.partition(START)
    table, found, after = rest.partition(END)
    if not found:
        raise ValueError(f"the document needs a line {START.strip()} and then a line {END}")
    columns = parse(table)
    for threaded, threads in ((False, "one thread"), (True, "two threads")):
        for work, cases in by_row(results.table(threaded)).items():
            columns.setdefault(f"{cpu}, {threads}", {})[work] = cell(cases)
    return f"{before}{START}{markdown(columns)}{END}{after}" if columns else document
