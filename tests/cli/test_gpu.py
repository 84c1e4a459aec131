"""--device cuda, on the stand-in that runs its host logic and per-element code on a CPU."""

import shutil

import numpy as np
import pytest
from support import COMMAND, execute, optonn, readings, write_spec

STAND_IN = {"LD_LIBRARY_PATH": str(COMMAND.parent / "tests/stand-in")}
CUDA = "--device=cuda"


@pytest.mark.parametrize("route", ["fft", "matrices", "tensor-cores"])
def test_training_in_small_tiles_follows_the_cpu(tmp_path, route):
    spec = write_spec(
        tmp_path,
        optics={"physics": "faithful", "oversample": 2, "grid": [16, 20]},
        input={"encoding": "phase"},
        train={"epochs": 0.3, "rate": 0.01, "whiten": 2, "finest_share": 0.2, "batch": 15},
    )
    env = {**STAND_IN, "OPTONN_CUDA_ROUTE": route, "STAND_IN_BYTES": "700000"}
    assert optonn("train", spec, "--out", tmp_path / "gpu", CUDA, env=env)["kernels"] == "cuda"
    optonn("train", spec, "--out", tmp_path / "cpu")
    assert readings(tmp_path / "gpu") == pytest.approx(readings(tmp_path / "cpu"), rel=1e-2)


def test_scores_sweeps_and_fields_match_the_cpu(run, tmp_path):
    for command in ["audit"], ["sweep", "--vary=noise.shift=20um", "--draws=2"]:
        gpu, cpu = (
            optonn(*command, run, *device, env=STAND_IN) for device in ([CUDA], ["--device=cpu"])
        )
        for found, wanted in zip(*(r.get("views") or r["points"] for r in (gpu, cpu)), strict=True):
            for measure in {"accuracy", "efficiency", "mean"} & {*found["tasks"]["first"]}:
                assert found["tasks"]["first"][measure] == pytest.approx(
                    wanted["tasks"]["first"][measure], 1e-4
                )
    np.save(tmp_path / "in.npy", np.random.default_rng(0).random((3, 9, 14)))
    gap = "--wavelength=1mm", "--pitch=0.4mm", "--distance=3mm"
    for device in "cuda", "cpu":
        paths = tmp_path / "in.npy", tmp_path / f"{device}.npy"
        optonn("propagate", *paths, *gap, f"--device={device}", env=STAND_IN)
    assert np.load(tmp_path / "cuda.npy") == pytest.approx(np.load(tmp_path / "cpu.npy"), abs=1e-5)


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"STAND_IN_FAULT": "1"}, "disagrees with the CPU"), ({"STAND_IN_BYTES": "99"}, "no room")],
)
def test_a_faulty_device_is_not_used(trained, tmp_path, fault, message):
    done = execute(
        "train", trained / "spec.yaml", "--out", tmp_path / "x", CUDA, env=STAND_IN | fault
    )
    assert done.returncode and message in done.stderr and not (tmp_path / "x").exists()


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
def test_a_missing_device_is_a_clear_error(run):
    done = execute("eval", run, CUDA)
    assert done.returncode == 2
    assert "no usable CUDA device" in done.stderr or "cannot load the cuda module" in done.stderr
