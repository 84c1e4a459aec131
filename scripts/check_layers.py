"""Checks that a folder under src/ includes only from itself and from earlier rows, and that no
files include each other in a circle."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROWS = [
    ["base"],
    ["formats", "optics"],
    ["backend", "data"],
    ["elements"],
    ["plan"],
    ["simulation"],
    ["objectives"],
    ["methods"],
    ["spec"],
    ["model"],
    ["diffractive", "mesh"],
    ["run"],
    ["study"],
    ["hardware"],
    ["train"],
    ["sweep"],
    ["report"],
    ["api"],
]


def circles(source: Path) -> list[str]:
    """A header and its .c file count as one."""
    uses: dict[str, set[str]] = {}
    for path in sorted(source.glob("**/*.[ch]")):
        name = str(path.relative_to(source).with_suffix(""))
        included = re.findall(r'#include "([\w/]+)\.h"', path.read_text())
        uses.setdefault(name, set()).update(set(included) - {name})
    found: list[str] = []
    while True:
        try:
            TopologicalSorter({name: sorted(used) for name, used in uses.items()}).prepare()
            return found
        except CycleError as error:
            circle = error.args[1][::-1]
            found.append("a circle of includes: " + " -> ".join(circle))
            uses[circle[0]].remove(circle[1])


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    rank = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
    faults = circles(root / "src")
    for path in [*root.glob("src/**/*.[ch]"), *root.glob("cli/*.[ch]")]:
        top, own = path.relative_to(root).parts[:2]
        for used in re.findall(r'#include "(\w+)/', path.read_text()):
            if top == "cli" or (used != own and rank[used] >= rank[own]):
                faults.append(f"{path.relative_to(root)} may not include from {used}/")
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
