"""Sweeps against SciPy's statistics, and against runs scored one at a time."""

import csv
import json
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from support import COMMAND, ENVIRONMENT, execute, optonn, refusal, write_spec

SEED = "--set=train.seed=5"


def scores(result, task="second"):
    return [point["tasks"][task] for point in result["points"]]


def test_statistics_match_scipy(run):
    """Draws are seeded, so the means of the first n give each draw's accuracy."""
    results = [
        scores(optonn("sweep", run, "--vary=noise.phase=0.8", f"--draws={n}", "--above=60%"))[0]
        for n in range(1, 13)
    ]
    draws = np.diff([0] + [(n + 1) * result["mean"] for n, result in enumerate(results)])
    assert "interval" not in results[0] and draws.std() > 0
    for n in 4, 12:
        found, own = results[n - 1], draws[:n]
        assert (found["std"], found["min"]) == pytest.approx((own.std(ddof=1), own.min()))
        wanted = stats.t.interval(0.95, n - 1, own.mean(), stats.sem(own))
        assert found["interval"] == pytest.approx(np.clip(wanted, 0, 1), abs=1e-4)
        passes = stats.binomtest(int(np.sum(own >= 0.6 - 1e-9)), n)
        assert found["yield"] == passes.statistic
        assert found["yield_interval"] == pytest.approx(passes.proportion_ci(method="wilson"))


def test_a_grid_equals_its_points_taken_alone(run):
    axes = ["--vary=noise.reading=0,0.05", "--vary=noise.shift=0:20um:3"]
    result = optonn("sweep", run, *axes, "--draws=3")
    assert [point["draws"] for point in result["points"]] == [1, 3, 3, 3, 3, 3]
    assert scores(result)[0]["mean"] == optonn("eval", run)["tasks"]["second"]["accuracy"]
    for point in result["points"]:
        alone = [f"--vary={key}={value}" for key, value in point["set"].items()]
        assert optonn("sweep", run, *alone, "--draws=3")["points"] == [point]
    as_json, as_csv, as_svg = map(Path, result["files"])
    assert json.loads(as_json.read_text())["points"] == result["points"]
    rows = list(csv.DictReader(as_csv.open()))[1::2]
    assert [float(row["mean"]) for row in rows] == pytest.approx(
        [s["mean"] for s in scores(result)]
    )
    assert float(rows[1]["noise.shift"]) == 10e-6
    assert "noise.shift (um)" in list(ElementTree.parse(as_svg).getroot().itertext())
    assert "95% interval" in execute("sweep", run, *axes, "--draws=3").stdout


@pytest.mark.parametrize(
    "vary",
    [
        "noise.phase=0,2",
        "noise.detector=0,2",
        "noise.reading=0,1",
        "noise.photons=0,30",
        "noise.shift=0,150um",
        "noise.gap=0,3cm",
        "noise.wavelength=0,260nm",
        "noise.crosstalk=0,0.25",
        "noise.splitter=0,0.5",
        "masks.levels=0,2",
    ],
)
def test_each_error_costs_accuracy(run, vary):
    result = optonn("sweep", run, "--vary", vary, "--draws=6")
    clean, noisy = np.add(*([s["mean"] for s in scores(result, t)] for t in ("first", "second")))
    assert noisy < clean - 0.02


def test_training_hardens_against_a_shift(tmp_path):
    spec, means = write_spec(tmp_path, train={"epochs": 10}), []
    for shift in "0", "36um":
        optonn("train", spec, "--out", tmp_path / shift, f"--set=noise.shift={shift}")
        means.append(
            scores(optonn("sweep", tmp_path / shift, "--vary=noise.shift=36um"))[0]["mean"]
        )
    assert means[1] > means[0] + 0.1


def test_training_keys_train_a_run_a_value_and_resume(tmp_path):
    spec = write_spec(tmp_path, train={"epochs": 12})
    command = ["sweep", spec, "--vary=train.seed=0,1", "--vary=noise.phase=0,1", "--out", tmp_path]
    with subprocess.Popen(
        [COMMAND, *command], stderr=subprocess.PIPE, text=True, env=ENVIRONMENT
    ) as process:
        assert any("seed=1" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "same sweep again" in process.stderr.read()
    (first,) = tmp_path.glob("run+train.seed=0*/model.safetensors")
    written = first.stat().st_mtime_ns
    points = optonn(*command)["points"]
    assert first.stat().st_mtime_ns == written and points[0]["run"] == points[1]["run"]
    optonn("train", spec, "--out", tmp_path / "alone", "--set=train.seed=1")
    models = [Path(run, "model.safetensors") for run in (points[2]["run"], tmp_path / "alone")]
    assert models[0].read_bytes() == models[1].read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary=noise.fase=0", "noise.phase"),
        ("--vary=noise.phase=0.1,-0.1", "out of range"),
        ("--vary=noise.phase=1:1:5", "empty"),
        ("--vary=noise.phase=0:1:200 --vary=noise.reading=0:1:200", "more than 10000"),
        ("--vary=noise.phase=0 --draws=0", "draws"),
        ("--vary=noise.phase=0 --above=95", "0.95 or 95%"),
        ("--vary=noise.shift=1,2", "no unit"),
        ("--vary=input.size=10,99", "larger than the grid"),
        ("--vary=train.seed=0:2000:2001", "limit is 1000"),
        ("--vary=tasks.first.full_scale=1,255", "tasks must stay the same"),
        ("--vary=slm.bits=8", "export"),
    ],
)
def test_bad_sweeps_are_refused_before_any_work(run, arguments, message):
    assert message in refusal("sweep", run, *arguments.split())
    assert not (run / "sweeps").exists()


def test_the_accuracy_hardware_product(run, tmp_path):
    alone = {}
    for name in "first", "second":
        spec = write_spec(tmp_path, tasks=[{"name": name, "data": name}])
        alone |= optonn("train", spec, "--out", tmp_path / f"{name}-alone")["tasks"]
    baselines = tmp_path / "first-alone", tmp_path / "second-alone"
    result = optonn("cost", run, *baselines, "--layer-cost=10")
    assert (result["cost"], result["baseline_cost"]) == (4 * 10 + 4, 6 * 10 + 7)
    ratio = optonn("eval", run)["tasks"]["first"]["accuracy"] / alone["first"]["accuracy"]
    assert result["tasks"]["first"]["product"] == pytest.approx(ratio * 67 / 44)
    assert "second" in refusal("cost", run, baselines[0])


def test_a_sweep_says_what_was_set(run):
    plain = optonn("sweep", run, "--vary=noise.reading=0")
    result = optonn("sweep", run, "--vary=noise.reading=0", "--set=masks.levels=2")
    assert plain["set"] == {} and result["set"] == {"masks.levels": 2}
    assert Path(plain["files"][0]).exists() and result["files"] != plain["files"]
    assert json.loads(Path(result["files"][0]).read_text())["set"] == result["set"]
    rows = Path(result["files"][1]).read_text().splitlines()
    assert next(csv.DictReader(rows))["set"] == "masks.levels=2"
    (run / "sweeps/mine.json").write_text("not JSON")
    page = Path(optonn("report", run)["report"]).read_text()
    assert page.count("With masks.levels=2.") == 1 and (run / "report/sweep.2.svg").exists()


def test_trained_runs_are_reused_only_for_the_same_data_and_start(tmp_path):
    project = tmp_path / "project"
    optonn("train", write_spec(project, train={"epochs": 0.3}), "--out", project / "start")

    def trained():
        keys = "--vary=train.seed=1", f"--set=train.from={project}/start"
        result = optonn("sweep", project / "spec.yaml", *keys, "--out", project / "out")
        return Path(result["points"][0]["run"]).name

    names = [trained()]
    project = project.rename(tmp_path / "moved")
    assert trained() == names[0]
    optonn("train", project / "spec.yaml", "--out", project / "start", "--overwrite", SEED)
    names.append(trained())
    images = project / "first/train-images-idx3-ubyte"
    images.write_bytes(images.read_bytes()[:-1] + b"\xff")
    names.append(trained())
    assert len(set(names)) == 3 and trained() == names[2]
