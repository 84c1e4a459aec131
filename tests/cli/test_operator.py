"""Training by the operator: when it is chosen, and that it learns."""

import csv

import numpy as np
import pytest
import yaml
from support import blobs, optonn, refusal, sets, write_spec

OPERATOR = "--set=train.by=operator"


def stored_keys(run):
    return yaml.safe_load((run / "spec.yaml").read_text())["train"]


@pytest.mark.parametrize(
    "keys",
    [
        {"optics.physics": "faithful", "optics.oversample": 2},
        {"input.encoding": "phase"},
        {"readout.arms": "gated", "readout.detectors": "per_task", "optics.grid": 32},
        {"masks.levels": 4, "noise": "{phase: 0.1, shift: 5um, reading: 0.02}"},
        {"masks.response": "[[0, 0, 0.5], [100, 3, 1], [200, 5.5, 0.7]]"},
    ],
)
def test_it_learns_and_its_history_foretells_the_score(tmp_path, keys):
    spec = write_spec(tmp_path, train={"epochs": 12, "validation": 0.25})
    result = optonn("train", spec, "--out", tmp_path / "run", OPERATOR, *sets(keys))
    least = 0.7 if "masks.response" in keys else 0.95  # lossy masks need more steps than these
    assert min(task["accuracy"] for task in result["tasks"].values()) >= least
    with open(tmp_path / "run/history.csv") as file:
        rows = list(csv.reader(file))
    assert float(rows[-1][0]) == 12
    assert float(rows[-1][6]) == pytest.approx(result["tasks"]["first"]["efficiency"], 0.1)
    assert stored_keys(tmp_path / "run")["by"] == "operator"


def noise(count):
    return np.random.default_rng(0).random((count, 24, 24)) ** 8, np.arange(count) % 3


@pytest.mark.parametrize(
    ("data", "keys", "by"),
    [
        (blobs(20000, 3, (4, 4), 0), {}, "operator"),
        (blobs(20000, 3, (4, 4), 0), {"tasks.t.jitter": 1}, "samples"),
        (blobs(20000, 3, (4, 4), 0), {"noise.shift": "9um"}, "samples"),
        (blobs(20000, 3, (4, 4), 0), {"masks.levels": 4}, "samples"),
        (blobs(20000, 3, (4, 4), 0), {"format": 1}, "samples"),
        (blobs(100, 3, (4, 4), 0), {}, "samples"),
        (noise(20000), {"train.inputs": 16}, "samples"),
    ],
)
def test_auto_takes_it_for_much_data_of_few_patterns(tmp_path, data, keys, by):
    np.savez(tmp_path / "data.npz", x=data[0], y=data[1])
    spec = {
        "format": keys.get("format", 2),
        "model": "diffractive",
        "optics": {"grid": 32, "physics": "periodic", "oversample": 2},
        "input": {"size": 24},
        "tasks": [{"name": "t", "data": "data.npz"}],
        "train": {"epochs": 0.5},
    }
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec))
    changes = sets({key: value for key, value in keys.items() if key != "format"})
    optonn("train", tmp_path / "spec.yaml", "--out", tmp_path / "run", *changes)
    assert stored_keys(tmp_path / "run")["by"] == by


def test_more_epochs_give_more_steps_and_none_give_none(tmp_path):
    spec = write_spec(tmp_path)
    steps = [
        optonn("train", spec, "--out", tmp_path / str(n), OPERATOR, f"--set=train.epochs={n}")
        for n in (0, 0.5, 2)
    ]
    assert 0 == steps[0]["steps"] < steps[1]["steps"] < steps[2]["steps"]


def test_jitter_is_refused(tmp_path):
    changes = OPERATOR, "--set=tasks.second.jitter=1"
    message = refusal("train", write_spec(tmp_path), "--out", tmp_path / "run", *changes)
    assert "train.by" in message and "second" in message
