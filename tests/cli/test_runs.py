"""Checkpoints, and the safety of a run folder."""

import csv
import json
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import COMMAND, ENVIRONMENT, execute, optonn, refusal, sets, write_set, write_spec


def start(*arguments):
    return subprocess.Popen(
        [COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        env=ENVIRONMENT,
    )


def wait_for_line(process, text):
    assert any(text in line for line in process.stderr), f"never printed {text}"


def contents(run):
    return [(run / name).read_bytes() for name in ("model.safetensors", "history.csv")]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    spec = write_spec(
        folder,
        optics={"physics": "faithful", "grid": 40},
        train={"epochs": 20, "fine_share": 0.3, "finest_share": 0.2},
    )
    optonn("train", spec, "--out", folder / "run")
    return spec, contents(folder / "run")


@pytest.mark.heavy
def test_resuming_after_ctrl_c_in_each_stage_gives_the_same_bits(unbroken, tmp_path):
    spec, wanted = unbroken
    for epoch in (2, 12, 17):
        with start("train", spec, "--out", tmp_path, "--resume") as process:
            wait_for_line(process, f"epoch {epoch} ")
            process.send_signal(signal.SIGINT)
            assert "--resume" in process.stderr.read()
        assert process.returncode == 130
        assert "--resume" in refusal("eval", tmp_path)
    optonn("train", tmp_path / "spec.yaml", "--out", tmp_path, "--resume")
    assert contents(tmp_path) == wanted


@pytest.mark.heavy
def test_training_by_the_operator_resumes_to_the_same_bits(tmp_path):
    spec = write_spec(
        tmp_path,
        optics={"physics": "faithful", "grid": 40, "oversample": 2},
        noise={"phase": 0.1},
        train={"by": "operator", "epochs": 40, "fine_share": 0.7},
    )
    optonn("train", spec, "--out", tmp_path / "unbroken")
    for epoch in (2, 20):
        with start("train", spec, "--out", tmp_path / "run", "--resume") as process:
            wait_for_line(process, f"epoch {epoch} ")
            process.send_signal(signal.SIGINT)
            process.stderr.read()
        assert process.returncode == 130
    optonn("train", spec, "--out", tmp_path / "run", "--resume")
    assert contents(tmp_path / "run") == contents(tmp_path / "unbroken")


@pytest.mark.heavy
def test_resuming_after_kill_gives_the_same_bits(unbroken, tmp_path):
    spec, wanted = unbroken
    with start("train", spec, "--out", tmp_path) as process:
        wait_for_line(process, "epoch 1 ")
        process.send_signal(signal.SIGSTOP)
        assert "another training" in refusal("train", spec, "--out", tmp_path, "--resume")
        time.sleep(0.6)  # so that a checkpoint is due
        process.send_signal(signal.SIGCONT)
        wait_for_line(process, "epoch 5 ")
        process.kill()
    assert load_file(tmp_path / "checkpoint.safetensors")["counters"][0] > 0
    optonn("train", spec, "--out", tmp_path, "--resume")
    assert contents(tmp_path) == wanted


@pytest.mark.heavy
def test_a_failed_write_leaves_the_last_checkpoint_whole(unbroken, tmp_path):
    spec, wanted = unbroken
    with start("train", spec, "--out", tmp_path) as process:
        wait_for_line(process, "epoch 3 ")
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    before = (tmp_path / "checkpoint.safetensors").read_bytes()
    done = execute(
        "train",
        spec,
        "--out",
        tmp_path,
        "--resume",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == before
    assert not list(tmp_path.glob("*.partial"))
    optonn("train", spec, "--out", tmp_path, "--resume")
    assert contents(tmp_path) == wanted


def test_a_run_is_replaced_only_when_told(run, trained):
    spec, before = trained / "spec.yaml", contents(run)
    assert "--overwrite" in refusal("train", spec, "--out", run)
    assert "seed: 1" in refusal("train", spec, "--out", run, "--resume", "--set=train.seed=1")
    refusal("train", spec, "--out", run, "--overwrite", "--set=input.size=99")
    assert contents(run) == before
    (run / "notes.txt").write_text("mine")
    optonn("train", spec, "--out", run, "--overwrite", "--set=layers.shared=1")
    assert contents(run) != before and (run / "notes.txt").exists()
    assert not (run / "masks/shared.1.png").exists()


def test_resuming_refuses_changed_data(tmp_path):
    spec = write_spec(tmp_path)
    optonn("train", spec, "--out", tmp_path / "run")
    images = tmp_path / "first/train-images-idx3-ubyte"
    images.write_bytes(images.read_bytes()[:-1] + b"\xff")
    assert "other data" in refusal("train", spec, "--out", tmp_path / "run", "--resume")


def test_a_moved_run_needs_no_data(tmp_path):
    result = optonn("train", write_spec(tmp_path), "--out", tmp_path / "run")
    shutil.rmtree(tmp_path / "first")
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    np.save(tmp_path / "x.npy", np.zeros((6, 6)))
    assert optonn("eval", moved)["tasks"] == result["tasks"]
    assert set(optonn("predict", moved, tmp_path / "x.npy")["predictions"][0]["readings"]) == {0}


DAMAGE = {
    "cut": lambda content: content[:-100],
    "empty": lambda content: b"",
    "header": lambda content: content[:20] + b"\xff" + content[21:],
    "length": lambda content: b"\xff" * 8 + content[8:],
    "one bit": lambda content: content[:-999] + bytes([content[-999] ^ 1]) + content[-998:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_files_are_refused_and_a_model_can_be_rebuilt(run, damage):
    model, checkpoint = run / "model.safetensors", run / "checkpoint.safetensors"
    whole = model.read_bytes()
    model.write_bytes(DAMAGE[damage](whole))
    assert "model.safetensors" in refusal("eval", run)
    optonn("train", run / "spec.yaml", "--out", run, "--resume")
    assert model.read_bytes() == whole
    checkpoint.write_bytes(DAMAGE[damage](checkpoint.read_bytes()))
    assert "damaged checkpoint" in refusal("train", run / "spec.yaml", "--out", run, "--resume")


def test_edited_tensors_are_checked_and_scored_afresh(run):
    before, tensors = optonn("eval", run)["tasks"], load_file(run / "model.safetensors")
    edits = {
        "NaN": np.full((24, 24), np.nan, np.float32),
        "[24, 23]": np.zeros((24, 23), np.float32),
    }
    for message, phase in edits.items():
        save_file({**tensors, "phase.shared.0": phase}, run / "model.safetensors")
        assert message in refusal("eval", run)
    save_file({**tensors, "detectors": tensors["detectors"] + 20}, run / "model.safetensors")
    assert "off the" in refusal("eval", run)
    save_file(
        {**tensors, "phase.shared.0": np.zeros((24, 24), np.float32)}, run / "model.safetensors"
    )
    assert optonn("eval", run)["tasks"] != before


def test_a_newer_format_is_refused(run):
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps({**record, "format": 99}))
    assert "newer optonn" in refusal("eval", run)


def test_scoring_refuses_what_training_fixed(run, tmp_path):
    assert "fixed by training" in refusal("eval", run, "--set", "optics.grid=30")
    other = write_set(tmp_path / "five", classes=5)
    assert "classes 0 to 2" in refusal("eval", run, "--data", f"first={other}")
    assert "first, second" in refusal("eval", run, "--data", f"third={other}")


def test_names_stay_text(tmp_path):
    name = '=../a, "b": #ü'
    spec = write_spec(tmp_path, tasks=[{"name": name, "data": "first"}])
    assert list(optonn("train", spec, "--out", tmp_path / "run")["tasks"]) == [name]
    assert list(optonn("eval", tmp_path / "run")["tasks"]) == [name]
    with open(tmp_path / "run/history.csv") as file:
        assert f"loss.{name}" in next(csv.reader(file))
    assert len(list((tmp_path / "run/masks").iterdir())) == 3


def test_a_kept_score_follows_changed_test_data(tmp_path):
    trained = optonn("train", write_spec(tmp_path), "--out", tmp_path / "run")["tasks"]
    record = tmp_path / "run/run.json"
    written = record.stat().st_ino
    assert optonn("eval", record.parent)["tasks"] == trained
    assert record.stat().st_ino == written  # the score was reused
    shutil.rmtree(tmp_path / "first")
    write_set(tmp_path / "first", test=45)
    assert optonn("eval", record.parent)["tasks"]["first"]["samples"] == 45
    assert {v["tasks"]["first"]["samples"] for v in optonn("audit", record.parent)["views"]} == {45}
    shutil.rmtree(tmp_path / "first")
    done = execute("eval", record.parent, "--json")
    assert json.loads(done.stdout)["tasks"]["first"]["samples"] == 45
    assert "kept" in done.stderr


@pytest.mark.parametrize(("old", "new"), [("width,height", "height,width"), ("dog", "emu")])
def test_resuming_refuses_renamed_columns_and_classes(train, tmp_path, old, new):
    rows = (f"{n / 7},{n % 5 / 3},{('cat', 'dog')[n % 2]}\n" for n in range(40))
    table = tmp_path / "table.csv"
    table.write_text("width,height,label\n" + "".join(rows))
    keys = {"tasks.blobs.data": table, "train.epochs": 1}
    train("run", keys)
    table.write_text(table.read_text().replace(old, new))
    command = "train", tmp_path / "mesh.yaml", "--out", tmp_path / "run", "--resume"
    assert "other names" in refusal(*command, *sets(keys))
