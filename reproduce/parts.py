"""The work behind each figure. A part trains what it lacks, and returns JSON."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Result = dict[str, Any]

TABLE_1 = ["digits-alone", "fashion-alone", "ten-detectors", "twenty-detectors", "as-published"]
# The two-task design behind the studies of tolerance and of real masks.
BY_SAMPLES = (
    "examples/multitask.yaml",
    "tasks.digits.weight=2",
    "train={by: samples, epochs: 14, rate: 0.03, whiten: 16, efficiency: 0.032, fine_share: 0.45}",
)
HARDENED = "noise={phase: 0.2, detector: 0.05}", "train.efficiency=0.04"
WEIGHTS = "0.1,0.2,0.33,0.5,0.8,1.25,2,3,5,10"
# A name, and its changes to examples/mesh.yaml. The paper's methods train at noise 0.003, but its
# slides give plain ROQ none.
PAPER = ["mesh.topology=francis", "noise.gamma=0.003"]
MESH_METHODS = {
    "naive": [*PAPER, "train.method=naive"],
    "iterative": [*PAPER, "train.method=iterative"],
    "roq, no noise": ["mesh.topology=francis", "noise.gamma=0", "train.method=roq"],
    "roq": [*PAPER, "train.method=roq"],
    "roq_pgl": [*PAPER, "train.method=roq_pgl"],
    "roq_pgl, no lasso": [*PAPER, "train.method=roq_pgl", "train.lasso=0"],
    "roq on reck": ["train.method=roq"],
    "direct on reck": [],
}


@dataclass
class Lab:
    command: Path
    folder: Path
    options: list[str]

    def __call__(self, *arguments: object) -> Result:
        line = [str(self.command), *map(str, arguments), "--json", *self.options]
        result: Result = json.loads(subprocess.check_output(line))
        return result

    def trained(self, name: str, spec: str = "", *changes: str) -> Path:
        run = self.folder / name
        if not (run / "run.json").exists():
            path = ROOT / (spec or f"reproduce/specs/{name}.yaml")
            self("train", path, "--out", run, "--resume", *(f"--set={key}" for key in changes))
        return run

    def sweep(self, source: Path, *axes: str, options: tuple[str, ...] = ()) -> list[Result]:
        result = self("sweep", source, *(f"--vary={axis}" for axis in axes), *options)
        return list(result["points"])


def table_1(lab: Lab) -> Result:
    runs = {name: lab.trained(name) for name in TABLE_1}
    baselines = runs["digits-alone"], runs["fashion-alone"]
    return {
        name: {
            "own": lab("eval", run)["tasks"],
            "faithful": lab("eval", run, "--set=optics.physics=faithful")["tasks"],
            "cost": {} if run in baselines else lab("cost", run, *baselines)["tasks"],
        }
        for name, run in runs.items()
    }


def figures_2_and_3(lab: Lab) -> Result:
    return lab("report", lab.trained("ten-detectors"))


def figure_4(lab: Lab) -> Result:
    run = lab.trained("ten-detectors")
    return {
        "grid": lab.sweep(run, "noise.phase=0:0.3:4", "noise.detector=0:0.2:5"),
        "mean": lab.sweep(run, "noise.detector_mean=0,0.2", "noise.detector=0.05"),
        "reading": lab.sweep(run, "noise.reading=0,0.01,0.02,0.05"),
    }


def figure_5(lab: Lab) -> Result:
    axes = f"tasks.fashion.weight={WEIGHTS}", "train.l2=0,1e-7", "train.seed=0:4:5"
    options = (f"--out={lab.folder / 'weights'}",)
    return {"points": lab.sweep(ROOT / "reproduce/specs/weights.yaml", *axes, options=options)}


def figure_5b(lab: Lab) -> Result:
    """The two extreme ratios, for long enough that overfitting would show."""
    options = f"--out={lab.folder / 'extremes'}", "--set=train.epochs=20", "--set=train.l2=1e-7"
    spec = ROOT / "reproduce/specs/weights.yaml"
    return {"points": lab.sweep(spec, "tasks.fashion.weight=0.1,10", options=options)}


def figure_7(lab: Lab) -> Result:
    axes = "noise.splitter=-0.1:0.1:5", "noise.phase=0,0.075,0.15", "noise.detector=0,0.1,0.2"
    return {"grid": lab.sweep(lab.trained("ten-detectors"), *axes, options=("--draws=5",))}


def roq(lab: Lab) -> Result:
    axes = "control.bits=3:6:4", "noise.gamma=0:0.005:6"
    return {
        name: lab.sweep(
            ROOT / "examples/mesh.yaml",
            *axes,
            options=(f"--out={lab.folder / 'meshes'}", *(f"--set={key}" for key in changes)),
        )
        for name, changes in MESH_METHODS.items()
    }


def tolerance(lab: Lab) -> Result:
    """Beyond the papers, under faithful physics."""
    default = lab.trained("default", *BY_SAMPLES)
    hardened = lab.trained("hardened", *BY_SAMPLES, *HARDENED)
    misaligned = lab.trained("misaligned", "examples/misaligned.yaml")
    noise, shift = ("noise.phase=0.2", "noise.detector=0.05"), ("noise.shift=36um",)
    cases = [
        (default, noise, 3),
        (hardened, noise, 5),
        (misaligned, shift, 5),
        (default, shift, 3),
    ]
    return {
        f"{run.name}, {' and '.join(axes)}": {
            "clean": lab("eval", run)["tasks"],
            "noisy": lab.sweep(run, *axes, options=(f"--draws={draws}",))[0],
        }
        for run, axes, draws in cases
    }


def real_masks(lab: Lab) -> Result:
    """Rounding after training, beside a little more training for the device."""
    usual, result = lab.trained("default", *BY_SAMPLES), {}
    corrected = "train={epochs: 0.63, rate: 0.012, fine_share: 1, finest_share: 0}"
    devices = {"8-levels": ("masks.levels=8", corrected)}
    if table := os.environ.get("SLM_RESPONSE"):
        devices["slm"] = f"masks.response={table}", "train={epochs: 2, rate: 0.02}"
    for name, (key, training) in devices.items():
        changes = key, training, f"train.from={usual}"
        result[name] = {
            "any phase": lab("eval", usual)["tasks"],
            "rounded": lab("eval", usual, f"--set={key}")["tasks"],
            "trained": lab("eval", lab.trained(name, *BY_SAMPLES, *changes))["tasks"],
        }
    return result


PARTS: dict[str, Callable[[Lab], Result]] = {
    "table-1": table_1,
    "figures-2-and-3": figures_2_and_3,
    "figure-4": figure_4,
    "figure-5": figure_5,
    "figure-5b": figure_5b,
    "figure-7": figure_7,
    "roq": roq,
    "tolerance": tolerance,
    "real-masks": real_masks,
}
