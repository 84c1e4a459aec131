"""Reproduces both papers. Finished parts are kept, and an interrupted one goes on."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from figures import DRAWERS
from parts import PARTS, Lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--out", type=Path, default=Path("runs/reproduce"))
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; choose from {', '.join(PARTS)}")
    threads = [f"--threads={options.threads}"] if options.threads else []
    lab = Lab(options.build / "optonn", options.out, threads)
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.parts or PARTS:
        kept = options.out / f"{name}.json"
        if not kept.exists():
            draft = kept.with_suffix(".partial")
            draft.write_text(json.dumps({"format": 1, "result": PARTS[name](lab)}))
            draft.replace(kept)
        print(f"\n## {name}\n")
        DRAWERS[name](json.loads(kept.read_text())["result"], options.out)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:  # the command has said why
        sys.exit(error.returncode)
