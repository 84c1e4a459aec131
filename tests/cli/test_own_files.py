"""No command loses what it didn't write, and projects can be moved."""

import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file, save_file
from support import COMMAND, ENVIRONMENT, ROOT, execute, optonn, refusal, write_set, write_spec

QUICK = "--set=train.epochs=0.2"


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def visible(folder):
    return {name for name in files(folder) if not name.startswith(".")}


def interrupt(*arguments):
    line = [COMMAND, *map(str, arguments)]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        assert any("epoch 1 " in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    assert process.returncode == 130


@pytest.mark.parametrize("mode", ["--quiet", "--overwrite", "--resume"])
@pytest.mark.parametrize("name", ["spec.yaml", "history.csv", "run.json", "model.safetensors"])
def test_training_refuses_a_users_file_under_a_runs_name(trained, tmp_path, name, mode):
    (tmp_path / name).write_text("format: 2\nmodel: mesh\ntasks: [{name: a, data: b}]\n")
    before = files(tmp_path)
    assert name in refusal("train", trained / "spec.yaml", "--out", tmp_path, mode)
    assert files(tmp_path) == before


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to(os.devnull)])
def test_pipes_and_links_stay(run, trained, make):
    (run / "history.csv").unlink()
    for name in "history.csv", "report.html":
        make(run / name)
    assert "not a regular file" in refusal("report", run)
    assert "history.csv" in refusal("train", trained / "spec.yaml", "--out", run, "--overwrite")
    assert not (run / "history.csv").is_file() and not (run / "report.html").is_file()


@pytest.mark.parametrize("listed", [True, False], ids=["listed", "as in format 1"])
def test_an_overwrite_removes_all_that_is_stale_and_nothing_else(run, trained, tmp_path, listed):
    optonn("sweep", run, "--vary=train.epochs=0")
    optonn("report", run)
    if not listed:
        (run / ".optonn-files.json").unlink()
    mine = {"masks/shared.7.png", "report/accuracy.png", "sweeps/a.json", "data.2024.partial"}
    for name in mine:
        (run / name).write_text("{}")
    command = "train", trained / "spec.yaml", QUICK, "--set=layers.shared=1", "--out"
    optonn(*command, run, "--overwrite")
    optonn(*command, tmp_path / "fresh")
    assert visible(run) == visible(tmp_path / "fresh") | mine
    assert files(run / "masks").items() > files(tmp_path / "fresh/masks").items()


def test_edited_figures_pictures_and_tables_stay(run, trained):
    optonn("report", run)
    table = optonn("sweep", run, "--vary=noise.phase=0")["files"][1]
    edited = [run / "report/loss.svg", run / "masks/shared.0.png", run / table]
    for path in edited:
        path.write_text("mine")
    assert "loss.svg" in refusal("report", run)
    assert optonn("sweep", run, "--vary=noise.phase=0")["files"][1] != table
    optonn("train", trained / "spec.yaml", "--out", run, "--overwrite", QUICK)
    assert [path.read_text() for path in edited] == ["mine"] * 3


def test_notes_in_a_runs_spec_survive_an_overwrite(run):
    spec = run / "spec.yaml"
    text = "# notes\n" + spec.read_text().replace("  epochs: 6", "  epochs: 0.2")
    spec.write_text(text)
    optonn("train", spec, "--out", run, "--overwrite")
    assert spec.read_text() == text
    optonn("train", spec, "--out", run, "--overwrite", "--set=train.seed=1")
    assert (run / "spec.1.yaml").read_text() == text
    assert yaml.safe_load(spec.read_text())["train"]["seed"] == 1


def test_an_interrupted_overwrite_keeps_the_old_run_and_resumes(run, trained, tmp_path):
    before, scores = files(run), optonn("eval", run)
    command = "train", trained / "spec.yaml", "--set=train.epochs=30", f"--set=train.from={run}"
    optonn(*command, "--out", tmp_path / "unbroken")
    interrupt(*command, "--out", run, "--overwrite")
    assert files(run).items() >= before.items() and optonn("eval", run) == scores
    optonn(*command, "--out", run, "--resume")
    assert files(run)["model.safetensors"] == files(tmp_path / "unbroken")["model.safetensors"]
    assert files(run).keys() == before.keys()


def test_resuming_leaves_a_finished_run_alone(run):
    command = "train", run / "spec.yaml", "--out", run, "--resume"
    tensors = load_file(run / "model.safetensors")
    save_file(
        tensors | {"phase.shared.0": 0 * tensors["phase.shared.0"]}, run / "model.safetensors"
    )
    optonn("audit", run)
    scores, before = optonn("eval", run)["tasks"], files(run)
    assert optonn(*command)["tasks"] == scores and files(run) == before
    (run / "run.json").unlink()
    optonn(*command)
    assert (run / "model.1.safetensors").read_bytes() == before["model.safetensors"]
    (run / "spec.yaml").write_text(before["spec.yaml"].decode().replace("seed: 0", "seed: 7"))
    assert "train.seed: 7" in refusal(*command)


@pytest.mark.heavy  # Python cannot load a sanitized library
def test_a_run_that_is_still_open_cannot_write_over_its_replacement(run, trained):
    import optonn as package

    old = package.load(run, set={"masks.levels": 4})
    optonn("train", trained / "spec.yaml", "--out", run, "--overwrite", QUICK)
    before = files(run)
    old.evaluate()
    old.sweep({"noise.phase": [0]})
    with pytest.raises(package.Error, match="replaced"):
        old.report()
    assert files(run) == before


@pytest.mark.heavy  # Python cannot load a sanitized library
def test_results_kept_side_by_side_all_stay(run):
    import optonn as package

    def kept():
        return len(json.loads((run / "run.json").read_text())["results"])

    before = kept()
    for opened in [package.load(run, set={"masks.levels": levels}) for levels in (2, 4)]:
        opened.evaluate()
    assert kept() == before + 2


def test_an_empty_folder_is_filled_in_place(run, tmp_path):
    for name in "here", "real":
        (tmp_path / name).mkdir()
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "here/.hidden").write_text("mine")
    optonn("export", run, "--format=npz", "--out", ".", cwd=tmp_path / "here")
    imported = optonn("import", tmp_path / "here", "--out", tmp_path / "link")
    assert optonn("eval", tmp_path / "real")["tasks"] == imported["tasks"]
    assert (tmp_path / "link").is_symlink() and (tmp_path / "here/.hidden").read_text() == "mine"
    assert "in use" in refusal("export", run, "--format=npz", "--out", tmp_path / "link")
    assert not list(tmp_path.rglob("*.partial"))


def samples(run):
    """As the data is now; a kept score of data that is missing comes with a note."""
    done = execute("eval", run, "--json", "--set=masks.levels=8")
    assert done.returncode == 0 and "kept" not in done.stderr, done.stderr
    return json.loads(done.stdout)["tasks"]["first"]["samples"]


def test_a_project_moves_whole_and_a_run_moves_alone(tmp_path):
    old, new = tmp_path / "old", tmp_path / "deeper/new"
    spec = write_spec(old, train={"epochs": 30})
    optonn("train", spec, "--out", old / "runs/done")
    interrupt("train", spec, "--out", old / "runs/half")
    shutil.copytree(old / "runs/half", old / "runs/twin")
    alone = shutil.copytree(old / "runs/done", tmp_path / "other/runs/done")
    write_set(tmp_path / "other/first", test=30)
    assert samples(alone) == 60

    new.parent.mkdir()
    old.rename(new)
    record = (new / "runs/done/run.json").read_text()
    optonn("eval", new / "runs/done")
    assert (new / "runs/done/run.json").read_text() == record  # its scores were still kept
    optonn("train", new / "spec.yaml", "--out", new / "runs/half", "--resume")
    optonn("train", new / "runs/twin/spec.yaml", "--out", new / "runs/twin", "--resume")
    assert len({files(run)["model.safetensors"] for run in (new / "runs").iterdir()}) == 1
    write_set(old / "first", test=30)  # another project, in the old place
    assert samples(new / "runs/done") == samples(new / "runs/half") == 60


def test_a_run_of_format_1_resumes_from_a_spec_that_states_none(tmp_path):
    spec = write_spec(tmp_path, train={"epochs": 30})
    for name, start in ("whole", optonn), ("run", interrupt):
        start("train", spec, "--out", tmp_path / name, "--set=format=1")
    command = "train", spec, "--out", tmp_path / "run", "--resume"
    assert "format: 1" in refusal(*command, "--set=format=2")
    optonn(*command)
    whole, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "run"))
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


def test_a_stored_run_can_be_overwritten(trained, tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/mesh-1", tmp_path / "run")
    scores = optonn("train", trained / "spec.yaml", "--out", run, "--overwrite", QUICK)["tasks"]
    assert optonn("eval", run)["tasks"] == scores and not (run / "spec.1.yaml").exists()
