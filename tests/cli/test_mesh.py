"""Meshes against NumPy, working from the documented conventions and the exported tables."""

import csv
import json
import re
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file
from scipy.linalg import block_diag
from support import COMMAND, ENVIRONMENT, blobs, optonn, refusal, sets

TOPOLOGIES = ["reck", "clements", "francis"]


def rebuild(rotations, signs):
    matrix = np.eye(len(signs))
    for a, b, phase in rotations:
        c, s = np.cos(phase), np.sin(phase)
        matrix[a], matrix[b] = c * matrix[a] + s * matrix[b], c * matrix[b] - s * matrix[a]
    return np.array(signs)[:, None] * matrix


def orthogonal(size, seed=0):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size)))[0]


def awkward_matrices(size):
    random = np.random.default_rng(size)
    yield from (np.eye(size), -np.eye(size), np.eye(size)[::-1], orthogonal(size))
    yield orthogonal(size) * np.r_[-1, np.ones(size - 1)]
    yield np.eye(size)[random.permutation(size)] * random.choice([-1, 1], size)
    yield block_diag(orthogonal(size // 2), orthogonal(size - size // 2))


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("size", [1, 2, 3, 9, 63, 64, pytest.param(256, marks=pytest.mark.heavy)])
def test_decomposition_rebuilds_the_matrix(tmp_path, size, topology):
    for matrix in awkward_matrices(size):
        np.save(tmp_path / "m.npy", matrix)
        found = optonn("decompose", tmp_path / "m.npy", "--topology", topology)
        assert abs(rebuild(found["rotations"], found["signs"]) - matrix).max() < 1e-12
        assert len(found["rotations"]) == size * (size - 1) // 2
        assert all(0 <= phase < 2 * np.pi for *_, phase in found["rotations"])
        assert topology == "francis" or all(b == a + 1 for a, b, _ in found["rotations"])
    if size > 2:
        assert (
            found["depth"]
            == {"reck": 2 * size - 3, "clements": size, "francis": len(found["rotations"])}[
                topology
            ]
        )


def test_decomposition_takes_rounding_but_not_defects(tmp_path):
    path, matrix = tmp_path / "m.npy", orthogonal(9)
    np.save(path, matrix + 1e-7)
    assert optonn("decompose", path)["rebuild_error"] < 1e-6
    faults = {
        "by up to 0.21": matrix * 1.1,
        "NaN": matrix * np.nan,
        "square": matrix[:4],
        "complex": matrix * 1j,
    }
    for message, fault in faults.items():
        np.save(path, fault)
        assert re.search(f"m.npy: .*{message}", refusal("decompose", path))


def table(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def exported_outputs(folder, images, sizes):
    blocks = {}
    for row in table(folder / "ports.csv"):
        place = tuple(int(row[key]) for key in ("layer", "block_row", "block_col"))
        blocks.setdefault(place, {"U": [], "V": [], "ports": []})["ports"].append(
            [float(row[key]) for key in ("sign_u", "sign_v", "gain")]
        )
    for row in table(folder / "heaters.csv"):
        place = tuple(int(row[key]) for key in ("layer", "block_row", "block_col"))
        volts, rotations = int(row["code"]) * 10.8 / 31, blocks[place][row["factor"]]
        assert float(row["volts"]) == pytest.approx(volts) and volts < 4.36 * 2**0.5
        assert int(row["order"]) == len(rotations)
        rotations.append((int(row["wire_a"]), int(row["wire_b"]), np.pi * (volts / 4.36) ** 2))
    resized = [
        Image.fromarray(image / np.float32(255)).resize((5, 5), Image.BILINEAR) for image in images
    ]
    values = np.array([np.asarray(image).ravel() for image in resized])
    for layer, outputs in enumerate(sizes):
        weights = np.zeros((40, 40))
        for (index, row, column), block in blocks.items():
            sign_u, sign_v, gain = np.array(block["ports"]).T
            n = len(gain)
            assert (gain >= 0).all()
            if index == layer:
                weights[row * n : row * n + n, column * n : column * n + n] = (
                    rebuild(block["U"], sign_u) * gain @ rebuild(block["V"], sign_v)
                )
        values = np.maximum(values, 0) @ weights[:outputs, : values.shape[1]].T
    return values


@pytest.mark.parametrize(
    ("method", "topology"),
    [
        ("direct", "reck"),
        ("direct", "clements"),
        ("roq", "francis"),
        ("roq_pgl", "clements"),
        ("iterative", "reck"),
        ("naive", "francis"),
    ],
)
def test_eval_scores_exactly_what_is_exported(train, tmp_path, method, topology):
    result = train(
        "run",
        {
            "train.method": method,
            "mesh.topology": topology,
            "control.gain_bits": 6 * (method == "roq"),
        },
    )
    optonn("export", tmp_path / "run", "--format", "dac", "--out", tmp_path / "dac")
    images, labels = blobs(60, 4, (9, 12), 1)
    wanted = exported_outputs(tmp_path / "dac", images, [14, 5])[:, :4]
    np.save(tmp_path / "x.npy", images)
    found = optonn("predict", tmp_path / "run", tmp_path / "x.npy")["predictions"]
    assert np.allclose([p["readings"] for p in found], wanted, atol=1e-4)
    assert result["tasks"]["blobs"]["accuracy"] == np.mean(wanted.argmax(1) == labels)
    assert method == "naive" or result["tasks"]["blobs"]["accuracy"] > 0.9
    volts = np.array([float(row["volts"]) for row in table(tmp_path / "dac/heaters.csv")])
    assert result["chip"]["mzis"] == len(volts) == 4 * 7 * 12 + 2 * 5 * 6
    assert result["chip"]["heater_watts"] == pytest.approx(np.sum(volts**2) / 1000, 1e-5)
    assert json.loads((tmp_path / "dac/manifest.json").read_text())["tasks"] == result["tasks"]
    if method == "roq":
        gains = abs(load_file(tmp_path / "run/model.safetensors")["gain.0"])
        assert np.allclose(gains / gains.max() * 63, np.round(gains / gains.max() * 63), atol=1e-4)


def test_the_lasso_shrinks_the_weights(train, tmp_path):
    for name, weight in ("with", 0.5), ("without", 0):
        train(name, {"train.method": "roq_pgl", "train.lasso": weight})
    with_lasso, without = (
        np.sum(load_file(tmp_path / name / "model.safetensors")["gain.0"] ** 2)
        for name in ("with", "without")
    )
    assert with_lasso < 0.8 * without


def test_a_stage_can_start_from_an_earlier_run(train, tmp_path):
    train("float", {"train.method": "float"})
    assert "no codes" in refusal(
        "export", tmp_path / "float", "--format=dac", "--out", tmp_path / "x"
    )
    assert not list(tmp_path.glob("x*"))
    views = optonn("audit", tmp_path / "float")["views"]
    assert views[0]["tasks"] == views[1]["tasks"]
    assert train("naive", {"train.method": "naive", "train.from": tmp_path / "float"})["steps"] == 0
    train("whole", {"train.method": "naive"})
    models = [(tmp_path / name / "model.safetensors").read_bytes() for name in ("naive", "whole")]
    assert models[0] == models[1]
    keys = sets({"train.from": tmp_path / "float", "layers.0.outputs": 9})
    assert "25 to 14, not 25 to 9" in refusal(
        "train", tmp_path / "mesh.yaml", "--out", tmp_path / "y", *keys
    )


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_each_kind_of_noise_costs_accuracy(train, tmp_path, topology):
    train("run", {"mesh.topology": topology, "noise.gamma": 0})
    clean = optonn("eval", tmp_path / "run")["tasks"]["blobs"]["accuracy"]
    for key, size in ("gamma", 0.1), ("crosstalk", 0.4), ("dead", 0.5), ("gain", 2):
        command = ["sweep", tmp_path / "run", f"--vary=noise.{key}=0:{size}:2", "--draws=12"]
        first, second = points = optonn(*command)["points"]
        assert (first["tasks"]["blobs"]["mean"], first["tasks"]["blobs"]["std"]) == (clean, 0)
        assert second["set"] == {f"noise.{key}": size} and second["tasks"]["blobs"]["mean"] < 0.8
        assert (second["tasks"]["blobs"]["std"] > 0) == (key != "crosstalk")
        assert optonn(*command)["points"] == points


def test_bad_sweeps_and_exports_are_refused(train, tmp_path):
    train("run", {"train.epochs": 1})
    faults = {
        "noise.gama=0": "noise.gamma",
        "noise.gamma=0,-1": "out of range",
        "noise.gamma=": "missing",
        "noise.gamma=0:1:0": "count",
        "noise.gamma=0:1:1e9": "count",
        "control.bits=3,0": "out of range",
    }
    for vary, message in faults.items():
        assert message in refusal("sweep", tmp_path / "run", "--vary", vary)
    assert "dac" in refusal("export", tmp_path / "run", "--format=stl", "--out", tmp_path / "x")
    assert "in use" in refusal(
        "export", tmp_path / "run", "--format=dac", "--out", tmp_path / "set"
    )
    assert len(list((tmp_path / "set").iterdir())) == 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"control.bits": 0}, "out of range"),
        ({"control.bits": 1}, "no code but 0"),
        ({"control.v_max": 500}, "no code but 0"),
        ({"layers.1.outputs": 3}, "4 classes"),
        ({"optics.grid": 30}, "for a mesh model"),
    ],
)
def test_bad_specs(train, tmp_path, keys, message):
    assert message in refusal(
        "train", tmp_path / "mesh.yaml", "--out", tmp_path / "run", *sets(keys)
    )


@pytest.mark.parametrize("method", ["direct", "roq_pgl"])
def test_resuming_gives_the_same_bits(train, tmp_path, method):
    keys = {"train.method": method, "train.epochs": 400}
    train("whole", keys)
    command = [COMMAND, "train", tmp_path / "mesh.yaml", "--out", tmp_path / "parts", *sets(keys)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        assert any("epoch 100 " in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    assert process.returncode == 130
    optonn(*command[1:], "--resume")
    models = [(tmp_path / name / "model.safetensors").read_bytes() for name in ("parts", "whole")]
    assert models[0] == models[1]
