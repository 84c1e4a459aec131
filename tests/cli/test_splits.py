"""No test sample was trained on. The samples are noise, so only a leak can score well."""

import csv
import json

import numpy as np
import pytest
from PIL import Image
from support import execute, optonn, refusal, sets

COUNT, HONEST = 240, 0.5
RANDOM = np.random.default_rng(0)
IMAGES, LABELS = RANDOM.integers(0, 256, (COUNT + 60, 8, 8), np.uint8), np.arange(COUNT + 60) % 4
SPEC = """
model: mesh
input: {size: 8}
layers: [{outputs: 64}, {}]
tasks: [{name: a, data: set.npz, jitter: 0}]
train: {method: float, epochs: 150, batch: 32, rate: 0.02}
"""
ALL = np.arange(COUNT)


def save(folder, rows, test=None):
    arrays = {"x_train": IMAGES[rows], "y_train": LABELS[rows]}
    if test is not None:
        arrays |= {"x_test": IMAGES[test], "y_test": LABELS[test]}
    np.savez(folder / "set.npz", **arrays)


def train(folder, name="run", keys=None):
    (folder / "spec.yaml").write_text(SPEC)
    found = optonn("train", folder / "spec.yaml", "--out", folder / name, *sets(keys or {}))
    return found["tasks"]["a"]


def score(run, *options):
    return optonn("eval", run, *options)["tasks"]["a"]


def forget_results(run):
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"results": {}}))
    return run


def test_the_test_split_outlasts_any_change(tmp_path):
    save(tmp_path, ALL)
    first, run = train(tmp_path), tmp_path / "run"
    assert first["samples"] == 40 and first["accuracy"] < HONEST
    assert score(run, f"--data=a={tmp_path / 'set.npz'}")["accuracy"] > 0.75  # it learnt by heart
    for rows in ALL[::-1], np.r_[COUNT : COUNT + 7, ALL]:
        save(tmp_path, rows)
        assert score(run) == first
    save(tmp_path, np.r_[ALL, ALL][:100:-1])
    second = score(run)
    assert second["accuracy"] < HONEST and 40 < second["samples"] < 80
    assert optonn("audit", run)["views"][1]["tasks"]["a"] == second
    assert (
        optonn("export", run, "--format=npz", "--out", tmp_path / "files")["tasks"]["a"] == second
    )
    assert optonn("import", tmp_path / "files", "--out", tmp_path / "back")["tasks"]["a"] == second
    optonn("sweep", run, "--vary=noise.gamma=0", "--out", tmp_path / "sweep")
    (point,) = csv.DictReader(next(tmp_path.glob("sweep/*.csv")).read_text().splitlines())
    assert float(point["mean"]) == pytest.approx(second["accuracy"])
    save(tmp_path, ALL[:10], test=ALL[10:])
    assert score(run)["accuracy"] < HONEST
    save(tmp_path, np.arange(COUNT, COUNT + 60))
    assert "none of the run's test samples" in refusal("eval", forget_results(run))


def test_pictures_are_known_by_their_pixels(tmp_path):
    for index in ALL:
        (folder := tmp_path / "set" / "wxyz"[LABELS[index]]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(IMAGES[index]).save(folder / f"{index}.png")
    first = train(tmp_path, keys={"tasks.a.data": tmp_path / "set"})
    for path in list(tmp_path.glob("set/*/*.png")):
        Image.open(path).convert("RGB").save(path.with_name(f"{path.stem[::-1]}.bmp"))
        path.unlink()
    assert score(tmp_path / "run") == first and first["accuracy"] < HONEST


@pytest.mark.parametrize(
    ("rows", "test", "samples"),
    [
        (np.r_[ALL, ALL, ALL], None, 120),
        (ALL, np.arange(COUNT - 40, COUNT + 10), 50),
        (ALL, ALL, 40),
    ],
)
def test_copies_stay_on_one_side(tmp_path, rows, test, samples):
    save(tmp_path, rows, test)
    found = train(tmp_path)
    assert found["samples"] == samples and found["accuracy"] < HONEST
    assert score(forget_results(tmp_path / "run")) == found


def test_a_truth_table_is_tested_on_its_repeats(tmp_path):
    save(tmp_path, ALL % 4)
    (tmp_path / "spec.yaml").write_text(SPEC)
    done = execute("train", tmp_path / "spec.yaml", "--out", tmp_path / "run", "--json")
    assert "repeats a few samples" in done.stderr
    assert json.loads(done.stdout)["tasks"]["a"] == {"accuracy": 1, "samples": 40}


def test_tasks_on_the_same_samples_share_one_test(tmp_path):
    save(tmp_path, ALL)
    np.savez(tmp_path / "other.npz", x=IMAGES[ALL[::-1]], y=LABELS[ALL[::-1]])
    spec = SPEC.replace("0}]", "0}, {name: b, data: other.npz, jitter: 0}]")
    (tmp_path / "two.yaml").write_text(spec)
    found = optonn("train", tmp_path / "two.yaml", "--out", tmp_path / "run")["tasks"]
    assert found["a"] == found["b"] and found["a"]["accuracy"] < HONEST


@pytest.mark.parametrize("version", [1, 2])
def test_a_later_run_is_not_tested_on_what_an_earlier_one_saw(tmp_path, version):
    save(tmp_path, ALL)
    train(tmp_path, keys={"format": version})
    np.savez(tmp_path / "more.npz", x=IMAGES[::-1], y=LABELS[::-1])
    keys = {"train.from": tmp_path / "run", "tasks.a.data": tmp_path / "more.npz"}
    found = train(tmp_path, "later", keys)
    assert found["samples"] == 50 and found["accuracy"] < HONEST
    save(tmp_path, ALL[1:])
    if version == 1:
        arguments = "train", tmp_path / "spec.yaml", "--out", tmp_path / "third", *sets(keys)
        assert "train.from" in refusal(*arguments)


def strip_to_format_1(run):
    """Leaves only what the first release recorded."""
    record = json.loads((run / "run.json").read_text())
    del record["tasks"][0]["data_crc32"]
    (run / "run.json").write_text(json.dumps(record | {"format": 1}))


def test_format_1_is_scored_only_while_its_data_is_the_same(tmp_path):
    save(tmp_path, ALL)
    first, run = train(tmp_path, keys={"format": 1}), tmp_path / "run"
    strip_to_format_1(run)
    assert score(forget_results(run)) == first and first["accuracy"] < HONEST
    optonn("export", run, "--format=npz", "--out", tmp_path / "files")
    manifest = json.loads((path := tmp_path / "files/manifest.json").read_text())
    del manifest["shapes"][0]["data_crc32"]
    path.write_text(json.dumps(manifest))
    assert optonn("import", path.parent, "--out", tmp_path / "same")["tasks"]["a"] == first
    save(tmp_path, ALL[1:])
    assert score(run) == first  # as it was kept
    for command in ("audit", run), ("sweep", run, "--vary=noise.gamma=0,0.01"):
        assert "has changed" in refusal(*command)
    assert "tasks" not in optonn("import", path.parent, "--out", tmp_path / "changed")
    later = "--out", tmp_path / "later", *sets({"format": 1, "train.from": run})
    assert "has changed" in refusal("train", tmp_path / "spec.yaml", *later)


def test_format_1_drops_training_samples_that_join_its_test_split(tmp_path):
    test = np.arange(COUNT, COUNT + 60)
    save(tmp_path, ALL, test)
    first = train(tmp_path, keys={"format": 1})
    strip_to_format_1(tmp_path / "run")
    save(tmp_path, ALL, np.r_[test, ALL])
    assert score(tmp_path / "run") == first
    save(tmp_path, ALL[100:], np.r_[test, ALL[:100]])
    assert "has changed" in refusal("audit", tmp_path / "run")
