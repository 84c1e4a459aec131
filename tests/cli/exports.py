"""A small design, and helpers to export it and read it back."""

import shutil

import numpy as np
from safetensors.numpy import load_file, save_file
from support import optonn, refusal, sets, write_spec

TURN = 2 * np.pi
ROWS, COLUMNS = 13, 18
PLATE = {"masks.index": 1.5, "plate.base": "50um", "plate.frame": "100um"}
RISING = {"slm.direction": "rising"}


def make_design(folder):
    """Not square, with no symmetry, and with phases at the edges of the range."""
    optonn("train", write_spec(folder, optics={"grid": [ROWS, COLUMNS]}), "--out", folder / "run")
    tensors = load_file(folder / "run/model.safetensors")
    tensors["phase.shared.0"][0, :4] = -0.1, -1e-17, TURN, 7
    tensors["phase.shared.0"][5:7, 5:7] = [[0, 6], [6, 0]]  # steps that meet corner to corner
    save_file(tensors, folder / "run/model.safetensors")
    return folder / "run"


def tensors_of(run):
    return load_file(run / "model.safetensors")


def phases(run):
    return tensors_of(run)["phase.shared.0"].astype(float)


def apart(first, second):
    return abs(np.angle(np.exp(1j * (first - second)))).max()


def export(run, folder, kind, keys, *options):
    keys = {**(RISING if kind == "slm" and "masks.response" not in keys else {}), **keys}
    return optonn("export", run, "--format", kind, "--out", folder, *sets(keys), *options)


def reimport(folder):
    shutil.rmtree(folder.with_name("back"), ignore_errors=True)
    optonn("import", folder, "--out", folder.with_name("back"), "--no-score")
    return folder.with_name("back")


def import_refusal(folder):
    return refusal("import", folder, "--out", folder.with_name("refused"))
