"""Fails unless the folders of src/ import only from those below them, and no files import each other in a circle."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

ROOT = Path(__file__).parent.parent
PATH = re.compile(r"\b(?:crate|super|self)::(?:\w+::)*(?:\{[^;]*?\}(?=;)|\w+)")
# Comments, macros, whose paths are their users', and what an inline module takes from its own file.
IGNORED = re.compile(r"//.*|(?s:macro_rules! .*?\n}\n)|  use super::.*")


def module_of(file: Path) -> Module:
    parts = file.relative_to(ROOT / "src").with_suffix("").parts
    return parts[:-1] if parts[-1] in ("mod", "lib") else parts


def imports(file: Path, modules: set[Module]) -> set[Module]:
    """The modules that a file's code names. Those of `tier::arch` are each architecture's."""
    own, found = module_of(file), set()
    folders = [module[1] for module in modules if len(module) == 3 and module[0] == "tier" and module[1] != "portable"]
    for path in PATH.findall(IGNORED.sub("", file.read_text())):
        head, _, names = path.rstrip("}").partition("{")
        for name in names.split(","):
            target = own
            for part in (head + name.strip()).split("::"):
                target = {"crate": (), "super": target[:-1], "self": target}.get(part, (*target, part))
            for folder in folders if target[:2] == ("tier", "arch") else [""]:
                spelled = tuple(folder if part == "arch" else part for part in target)
                found.add(max((module for module in modules if spelled[: len(module)] == module), key=len))
    return found - {own}


def main() -> None:
    # The order is the drawing's, so that the page can't go stale.
    drawn = re.findall(r"^(\w+)(?:/|\.rs) ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    files = {module_of(file): file for file in (ROOT / "src").rglob("*.rs")}
    graph = {module: imports(file, set(files)) for module, file in files.items()}
    if sorted(drawn) != sorted({(*module, "lib")[0] for module in files}):
        sys.exit("docs/architecture.md doesn't draw exactly what is in src/")
    for module, targets in graph.items():
        for target in targets:
            if drawn.index((*target, "lib")[0]) < drawn.index((*module, "lib")[0]):
                sys.exit(f"{files[module]} imports from above: {files[target]}")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        sys.exit("these import each other: " + ", ".join("::".join(module) for module in error.args[1]))


if __name__ == "__main__":
    main()
