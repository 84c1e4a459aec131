"""Trains each mesh method on MNIST, and prints its accuracy under gamma noise as a table."""

import argparse
import tempfile
from pathlib import Path

from common import ROOT, Optonn

ROWS: list[tuple[str, str, dict[str, object]]] = [
    ("direct", "reck", {"noise.gamma": 0.005}),
    ("roq", "reck", {"noise.gamma": 0.005}),
    ("roq_pgl", "francis", {}),
    ("roq_pgl", "francis", {"train.lasso": 0}),
    ("roq", "francis", {}),
    ("iterative", "francis", {}),
    ("naive", "francis", {}),
]


def cell(optonn: Optonn, keys: dict[str, object]) -> str:
    run, options = optonn.folder / "run", [f"--set={key}={value}" for key, value in keys.items()]
    trained = optonn("train", ROOT / "examples/mesh.yaml", "--out", run, "--overwrite", *options)
    points = optonn("sweep", run, "--vary=noise.gamma=0,0.003,0.005", "--draws=100")["points"]
    means = " / ".join(f"{100 * point['tasks']['digits']['mean']:.1f}" for point in points)
    return f"{means} ({trained['wall']:.0f} s)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print("| Method | Topology | 3 bits | 4 bits | 5 bits | 6 bits |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        optonn = Optonn(options.build, options.threads, Path(folder))
        for method, topology, changes in ROWS:
            keys = {
                "train.method": method,
                "mesh.topology": topology,
                "noise.gamma": 0.003,
                **changes,
            }
            cells = [cell(optonn, {**keys, "control.bits": bits}) for bits in range(3, 7)]
            name = f"`{method}`" + ", no lasso" * ("train.lasso" in changes)
            print(f"| {name} | `{topology}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
