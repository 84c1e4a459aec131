"""Trained networks against the separate NumPy simulation, and what training achieves."""

import csv

import numpy as np
import pytest
import yaml
from numpy_optics import Simulation
from PIL import Image
from safetensors.numpy import load_file
from support import ROOT, blobs, execute, optonn, refusal, sets, write_spec

DESIGNS = {
    "periodic": {"optics.physics": "periodic", "optics.grid": "[23, 30]"},
    "faithful": {"optics.physics": "faithful", "layers.per_task": 2},
    "gated": {"readout.arms": "gated", "input.encoding": "amplitude", "layers.shared": 0},
    "phase": {"input.encoding": "phase", "optics.distance": "[1cm, 5cm, 2cm, 3cm]"},
    "shrunk": {"input.size": 4, "layers.per_task": 0},
    "by hand": {"readout.regions": "[[0,0,3,5],[20,19,4,5],[9,9,1,1],[5,14,7,2]]"},
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("count", [3, 400], ids=["direct", "operator"])
def test_readings_match_numpy(tmp_path, design, count):
    run = tmp_path / "run"
    optonn(
        "train", write_spec(tmp_path), "--out", run, *sets({"train.epochs": 0.3, **DESIGNS[design]})
    )
    images, _ = blobs(count, 4, (5, 8), 5)
    np.save(tmp_path / "images.npy", images)
    threads = (
        "--threads=11" if design in ("gated", "phase") else "--threads=2"
    )  # above the detectors
    found = optonn("predict", run, tmp_path / "images.npy", "--task=second", threads)["predictions"]
    simulation = Simulation(run)
    assert len(found) == count
    for index in (0, 1, count - 1):
        wanted = simulation.readings(images[index] / 255, "second")
        assert found[index]["readings"] == pytest.approx(wanted, rel=1e-4)
        assert found[index]["class"] == wanted.argmax()


def test_scores_match_numpy(run):
    simulation = Simulation(run)
    images, labels = blobs(60, 3, (6, 6), 1)
    readings = np.array([simulation.readings(image / 255, "first") for image in images])
    powers = [np.sum(abs(simulation.place(np.sqrt(image / 255))) ** 2) for image in images]
    score = optonn("eval", run)["tasks"]["first"]
    assert score["samples"] == 60
    assert score["accuracy"] == pytest.approx(np.mean(readings[:, :3].argmin(1) == labels))
    assert score["efficiency"] == pytest.approx(np.mean(readings.sum(1) / powers), 1e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"optics.physics": "faithful"},
        {"train.whiten": 4, "input.encoding": "phase"},
        {"train.loss": "paper", "train.l2": 1e-6},
        {"readout.differential": "true", "readout.detectors": "per_task"},
        {"optics.wavelength": "0.75mm", "optics.pitch": "0.4mm", "train.batch": 7},
    ],
    ids=str,
)
def test_tasks_of_different_shapes_all_learn(tmp_path, keys):
    result = optonn(
        "train", write_spec(tmp_path), "--out", tmp_path / "run", *sets({"train.epochs": 5, **keys})
    )
    assert [task["accuracy"] > 0.9 for task in result["tasks"].values()] == [True, True]
    assert result["samples_per_second"] > 0 and result["seconds"] > 0
    assert result["method"] == ("exact" if "optics.pitch" in keys else "fresnel")
    assert ("faithful" in result) == (result["physics"] != "faithful")


def test_corrected_readings_are_the_faithful_ones(tmp_path):
    """With the masks all but still, the corrected stage must see the oversampled stage's loss."""
    spec, losses = write_spec(tmp_path, optics={"physics": "faithful"}), []
    for fine, finest in (1, 0), (0, 1), (0, 0):
        keys = {"train.rate": 1e-9, "train.fine_share": fine, "train.finest_share": finest}
        optonn("train", spec, "--out", tmp_path / "run", "--overwrite", *sets(keys))
        with open(tmp_path / "run/history.csv") as file:
            losses.append(
                [
                    float(row[f"loss.{task}"])
                    for row in csv.DictReader(file)
                    for task in ("first", "second")
                ]
            )
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    assert losses[2] != pytest.approx(losses[1], rel=1e-2)


def test_run_folder(run):
    tensors = load_file(run / "model.safetensors")
    names = ["shared.0", "shared.1", "first.0", "second.0"]
    assert set(tensors) == {"detectors", *(f"phase.{name}" for name in names)}
    assert tensors["detectors"].dtype == np.int32 and tensors["detectors"].shape == (4, 4)
    for name in names:
        phase, picture = (
            tensors[f"phase.{name}"],
            np.asarray(Image.open(run / "masks" / f"{name}.png")),
        )
        assert phase.dtype == np.float32 and phase.shape == (24, 24)
        assert np.corrcoef(np.cos(phase).ravel(), picture.sum(2).ravel())[0, 1] > 0.9
    with open(run / "history.csv") as file:
        rows = list(csv.DictReader(file))
    assert [row["epoch"] for row in rows] == list("123456")
    assert float(rows[-1]["loss.second"]) < float(rows[0]["loss.second"])
    assert float(rows[-1]["validation_accuracy.first"]) > 0.9
    assert yaml.safe_load((run / "spec.yaml").read_text())["optics"]["distance"] == "3.6cm"


def test_audit_compares_physics_and_keeps_its_results(run, trained, tmp_path):
    result = optonn("audit", run)
    views = {view["name"]: view["tasks"] for view in result["views"]}
    assert list(views) == ["periodic", "sampled", "faithful 2x", "faithful 4x", "faithful 8x"]
    assert views["sampled"] == optonn("eval", run)["tasks"]
    other = optonn(
        "eval", run, "--set", "optics.physics=faithful", "--data", f"first={trained / 'first'}"
    )
    assert other["tasks"] == {"first": pytest.approx(views["faithful 4x"]["first"], 1e-4)}
    light = [views[f"faithful {factor}x"]["first"]["efficiency"] for factor in (2, 4, 8)]
    assert abs(light[2] - light[1]) < abs(light[1] - light[0]) / 2
    assert result["convergence"]["to"] == "faithful 8x"
    assert (run / "run.json").read_text().count("faithful 8x") == 1
    assert "faithful 8x   second" in execute("audit", run).stdout


def test_task_is_told_from_the_readings(run, tmp_path):
    np.save(tmp_path / "a.npy", blobs(12, 3, (6, 6), 7)[0])
    np.save(tmp_path / "b.npy", blobs(12, 4, (5, 8), 7)[0])
    found = optonn("predict", run, tmp_path / "a.npy", tmp_path / "b.npy")["predictions"]
    assert [p["task"] for p in found] == ["first"] * 12 + ["second"] * 12
    assert [len(p["readings"]) for p in found] == [3] * 12 + [4] * 12
    assert optonn("eval", run)["task_identification"]["error_rate"] < 0.05
    assert "--task" in refusal("predict", run, tmp_path / "a.npy", "--set", "readout.arms=gated")


def test_differential_detectors_are_neighbours(tmp_path):
    run = tmp_path / "run"
    optonn(
        "train",
        write_spec(tmp_path, readout={"differential": True, "detectors": "per_task"}),
        "--out",
        run,
    )
    boxes = load_file(run / "model.safetensors")["detectors"]
    assert len(boxes) == 14 and np.array_equal(boxes[0::2, 0], boxes[1::2, 0])
    images, _ = blobs(4, 4, (5, 8), 3)
    np.save(tmp_path / "x.npy", images)
    for image, found in zip(
        images,
        optonn("predict", run, tmp_path / "x.npy", "--task=second")["predictions"],
        strict=True,
    ):
        plus, minus = Simulation(run).readings(image / 255, "second")[6:].reshape(4, 2).T
        assert found["readings"][0::2] == pytest.approx(plus, rel=1e-4)
        assert found["class"] == np.argmax((plus - minus) / (plus + minus))


@pytest.mark.heavy
def test_default_layout_and_fashion_mnist(tmp_path):
    keys = {"tasks.digits.data": "drawn-digits", "train.limit": 3000, "train.epochs": 1}
    result = optonn("train", ROOT / "examples/demo.yaml", "--out", tmp_path, *sets(keys))
    assert (
        result["tasks"]["digits"]["accuracy"] > 0.75
        and result["tasks"]["fashion"]["accuracy"] > 0.65
    )
    corners = (
        [(40, c) for c in (40, 90, 140)]
        + [(90, c) for c in (30, 70, 110, 150)]
        + [(140, c) for c in (40, 90, 140)]
    )
    assert load_file(tmp_path / "model.safetensors")["detectors"].tolist() == [
        [*c, 20, 20] for c in corners
    ]


def test_training_hardens_against_the_noise_that_a_sweep_draws(tmp_path):
    spec, means = write_spec(tmp_path, train={"epochs": 8}), []
    for name, noise in ("plain", 0), ("hardened", 0.7):
        optonn("train", spec, "--out", tmp_path / name, f"--set=noise.phase={noise}")
        points = optonn("sweep", tmp_path / name, "--vary=noise.phase=0,0.7", "--draws=20")[
            "points"
        ]
        scores = optonn("eval", tmp_path / name)["tasks"]
        assert points[0]["tasks"]["first"]["mean"] == scores["first"]["accuracy"]
        means.append(np.mean([task["mean"] for task in points[1]["tasks"].values()]))
    assert means[1] > means[0] + 0.05


@pytest.mark.parametrize(("distance", "noted"), [("auto", False), ("2mm", True)])
def test_gaps_too_short_to_steer_light_are_noted(tmp_path, distance, noted):
    spec = write_spec(tmp_path, optics={"distance": distance})
    done = execute("train", spec, "--out", tmp_path / "run")
    assert ("lengthen optics.distance" in done.stderr) == noted


@pytest.mark.parametrize(
    ("masks", "middle"), [({}, np.pi), ({"response": [[g, g / 50, 1] for g in range(201)]}, 2)]
)
def test_masks_sit_in_the_middle_of_their_range(tmp_path, masks, middle):
    spec = write_spec(tmp_path, masks=masks, train={"l2": 1e-3})
    optonn("train", spec, "--out", tmp_path / "run")
    for name, phase in load_file(tmp_path / "run" / "model.safetensors").items():
        if name.startswith("phase"):
            assert phase.mean() == pytest.approx(middle, abs=0.2)
