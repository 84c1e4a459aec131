"""Two and three local ranks against one process."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import COMMAND, ENVIRONMENT, optonn, readings, sets, write_set, write_spec

pytestmark = pytest.mark.heavy  # Open MPI leaks by design
LOCAL = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]


def launch(ranks, *arguments):
    line = ["mpirun", *LOCAL, "--mca", "mpi_yield_when_idle", 1, "-n", ranks, COMMAND, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*map(str, line), "--json"], **pipes, text=True, env=ENVIRONMENT)


def shared(ranks, *arguments):
    with launch(ranks, *arguments) as job:
        output, errors = job.communicate(timeout=120)
    assert job.returncode == 0, errors
    return json.loads(output)


def history(run):
    return np.genfromtxt(run / "history.csv", delimiter=",", skip_header=1)


@pytest.mark.parametrize(
    ("ranks", "batch", "by"),
    [(2, 15, "samples"), (3, 16, "samples"), (3, 2, "samples"), (3, 16, "operator")],
)
def test_masks_match_one_process(tmp_path, ranks, batch, by):
    spec = write_spec(
        tmp_path,
        optics={"physics": "faithful", "oversample": 2},
        noise={"phase": 0.1},
        train={"epochs": batch / 16, "batch": batch, "rate": 0.01, "l2": 1e-4, "finest_share": 0.1}
        | {"by": by},
    )
    alone = optonn("train", spec, "--out", tmp_path / "one")
    result = shared(ranks, "train", spec, "--out", tmp_path / "many")
    assert result["ranks"] == ranks
    assert result["tasks"]["first"] == pytest.approx(alone["tasks"]["first"], 1e-4)
    assert readings(tmp_path / "many") == pytest.approx(readings(tmp_path / "one"), 1e-3)
    assert history(tmp_path / "many") == pytest.approx(history(tmp_path / "one"), 1e-3, nan_ok=True)


@pytest.mark.parametrize("method", ["direct", "roq_pgl"])
def test_meshes_match_one_process(train, tmp_path, method):
    keys = {"train.method": method, "train.epochs": 0.5, "control.bits": 14, "train.lasso": 0.1}
    train("one", keys)
    shared(3, "train", tmp_path / "mesh.yaml", "--out", tmp_path / "many", *sets(keys))
    one, many = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "many"))
    assert many["gain.1"] == pytest.approx(one["gain.1"], abs=1e-3)


@pytest.mark.parametrize("axis", ["noise.reading=0,0.1", "train.seed=1:4:4"])
def test_sweeps_match_one_process(run, tmp_path, axis):
    command = "sweep", run, "--vary=noise.phase=0,0.5", "--vary", axis, "--draws=4", "--threads=1"
    many = shared(3, *command, "--out", tmp_path / "many")["points"]
    one = optonn(*command, "--out", tmp_path / "one")["points"]
    assert [point["tasks"] for point in many] == [point["tasks"] for point in one]


def test_a_lost_rank_ends_the_job_and_other_ranks_resume_it(tmp_path):
    spec = write_spec(tmp_path, optics={"grid": 64}, train={"epochs": 40})
    with launch(3, "train", spec, "--out", tmp_path / "run") as job:
        checkpoint = tmp_path / "run/checkpoint.safetensors"
        assert any("epoch" in line and load_file(checkpoint)["counters"][0] for line in job.stderr)
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert "signal 9" in job.communicate(timeout=60)[1] and job.returncode
    assert (
        shared(2, "train", spec, "--out", tmp_path / "run", "--resume")["tasks"]["first"][
            "accuracy"
        ]
        > 0.9
    )
    assert list(history(tmp_path / "run")[:, 0]) == list(range(1, 41))


def test_a_refusal_on_one_rank_ends_the_job(run, trained):
    with launch(2, "train", trained / "spec.yaml", "--out", run) as job:
        assert "already holds a run" in job.communicate(timeout=60)[1] and job.returncode == 2


def test_the_command_links_neither_mpi_nor_cuda():
    linked = subprocess.check_output(["ldd", COMMAND, COMMAND.with_name("liboptonn.so")], text=True)
    assert "libc.so" in linked and not any(
        name in linked for name in ("libmpi", "libcuda", "libcufft")
    )


@pytest.mark.parametrize(
    ("command", "other", "message"),
    [
        ("train", "--set=train.seed=1", "spec or options"),
        ("train", "--set=tasks.first.data={}/other", "their data"),
        ("sweep", "--set=masks.levels=2", "data or options"),
        ("sweep", "--draws=3", "data or options"),
    ],
)
def test_ranks_with_other_arguments_are_refused(run, trained, tmp_path, command, other, message):
    write_set(tmp_path / "other", test=30)
    source = [trained / "spec.yaml"] if command == "train" else [run, "--vary=noise.phase=1"]
    first = [command, *source, "--out", tmp_path / "out"]
    with launch(1, *first, ":", "-n", 1, COMMAND, *first, other.format(tmp_path)) as job:
        assert message in job.communicate(timeout=60)[1] and job.returncode == 2
    assert not (tmp_path / "out").exists()


def test_ranks_leave_a_finished_run_alone(run, trained):
    written = (run / "model.safetensors").stat().st_ino
    result = shared(2, "train", trained / "spec.yaml", "--out", run, "--resume")
    assert result["tasks"] == optonn("eval", run)["tasks"]
    assert (run / "model.safetensors").stat().st_ino == written


def test_a_lone_rank_takes_every_core_unless_bound_on_purpose(tmp_path):
    line = [COMMAND, "train", write_spec(tmp_path), "--overwrite", "--out", tmp_path / "run"]

    def threads(*launcher):
        subprocess.run([*launcher, *line], env=ENVIRONMENT, check=True, capture_output=True)
        return load_file(tmp_path / "run/checkpoint.safetensors")["counters"][3]

    assert threads("mpirun", "--allow-run-as-root", "-n", "1") == threads()
    assert threads("mpirun", "--allow-run-as-root", "-n", "1", "--bind-to", "hwthread") == 1


def test_without_the_module_only_one_rank_can_work(tmp_path):
    line = [shutil.copy(COMMAND, tmp_path), "train", write_spec(tmp_path), "--overwrite", "--out"]

    def as_rank(**variables):
        env = ENVIRONMENT | variables
        return subprocess.run([*line, tmp_path / "run"], env=env, capture_output=True, text=True)

    assert as_rank(PMI_RANK="0", PMI_SIZE="1").returncode == 0
    assert as_rank(PMIX_RANK="0").returncode == 0
    assert "start only one" in as_rank(PMI_RANK="0", PMI_SIZE="2").stderr
