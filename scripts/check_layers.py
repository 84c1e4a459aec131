"""Checks that a folder under src/ includes only from itself and from earlier rows."""

import re
import sys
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


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    rank = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
    faults = []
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
