"""The Python package against the command."""

import multiprocessing
import os
import signal

import numpy as np
import pytest
import support
import yaml
from safetensors.numpy import load_file

pytestmark = pytest.mark.heavy  # Python cannot load a sanitized library


@pytest.fixture
def optonn():
    import optonn

    return optonn


def test_a_dict_with_arrays_trains_as_the_command_does(optonn, trained, tmp_path):
    spec = yaml.safe_load((trained / "spec.yaml").read_text())
    spec["tasks"][0]["data"] = support.blobs(240, 3, (6, 6), 0), support.blobs(60, 3, (6, 6), 1)
    run = optonn.train(spec, out=tmp_path / "a", set={"tasks.second.data": trained / "second"})
    assert (
        run.evaluate()["tasks"]
        == run.result["tasks"]
        == support.optonn("eval", trained / "run")["tasks"]
    )
    stored = load_file(trained / "run/model.safetensors")
    assert list(run.phases) == ["shared.0", "shared.1", "first.0", "second.0"]
    assert all(np.array_equal(stored[name], array) for name, array in run.tensors.items())
    with pytest.raises(optonn.InputError, match="already holds a run"):
        optonn.train(trained / "spec.yaml", out=tmp_path / "a")


def test_a_run_answers_as_the_command_does(optonn, run, tmp_path):
    loaded, (images, labels) = optonn.load(run), support.blobs(5, 3, (6, 6), 9)
    for form in images, images / 255, (images / 255).astype(">f4"), images.tolist():
        assert loaded.predict(form, task="first").readings == pytest.approx(support.readings(run))
    found = loaded.predict(run.with_name("probes.npy"), "first")
    accuracy = loaded.evaluate({"first": (images, labels)})["tasks"]["first"]["accuracy"]
    assert np.mean(found.classes == labels) == accuracy and found.tasks == ["first"] * 5
    swept = loaded.sweep({"noise.phase": np.array([0, 0.5]), "noise.shift": "9um"}, draws=3)
    axes = "--vary=noise.phase=0,0.5", "--vary=noise.shift=9um"
    assert swept["points"] == support.optonn("sweep", run, *axes, "--draws=3")["points"]
    assert loaded.audit() == support.optonn("audit", run) and loaded.report().exists()
    assert loaded.cost(loaded)["tasks"]["first"]["product"] == 1
    written = loaded.export("gds", tmp_path / "out", set={"masks.index": 1.5})
    assert (
        optonn.import_run(tmp_path / "out", tmp_path / "back").result["tasks"] == written["tasks"]
    )
    with pytest.raises(ValueError, match="scale is unclear"):
        loaded.predict(images * 1.0)


def test_tools(optonn, trained):
    wave = optonn.propagate(np.ones((2, 1, 6, 5)), 1e-6, 20e-6, 1000.25e-6, physics="periodic")
    assert wave.shape == (2, 1, 6, 5) and wave == pytest.approx(1j * np.ones(wave.shape), abs=1e-5)
    c, s = np.cos(0.3), np.sin(0.3)
    assert optonn.decompose([[c, s], [-s, c]])["rotations"].tolist() == [(0, 1, pytest.approx(0.3))]
    assert yaml.safe_load(optonn.init("mesh", set={"control.bits": 3}))["control"]["bits"] == 3
    assert optonn.data_info(trained / "second")["classes"] == 4


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_and_errors_in_progress_leave_a_checkpoint(optonn, trained, tmp_path, stop):
    def progress(activity, done, total, note):
        if "training" in activity and 2 * done == total:
            if stop is ZeroDivisionError:
                raise stop
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(stop):
        optonn.train(trained / "spec.yaml", out=tmp_path, progress=progress)
    assert load_file(tmp_path / "checkpoint.safetensors")["counters"][0] > 0
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    optonn.train(trained / "spec.yaml", out=tmp_path, resume=True)
    assert (tmp_path / "model.safetensors").read_bytes() == (
        trained / "run/model.safetensors"
    ).read_bytes()


def classify(run):
    return run.predict(support.blobs(50, 3, (6, 6), 9)[0], "first").classes.tolist()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_after_the_parent_has_used_its_threads(optonn, run, start):
    loaded = optonn.load(run, threads=2)
    wanted = classify(loaded)
    with multiprocessing.get_context(start).Pool(2) as pool:
        assert pool.map_async(classify, [loaded] * 2).get(60) == [wanted] * 2


def test_steps_keep_their_threads_when_there_are_more_than_masks_or_samples(optonn, tmp_path):
    seen = []

    def watch(activity, done, total, note):
        if activity.startswith("training"):
            seen.append(frozenset(os.listdir("/proc/self/task")))

    keys = {"optics.grid": 100, "train.batch": 6, "train.epochs": 0.2}
    optonn.train(
        support.write_spec(tmp_path), tmp_path / "run", set=keys, threads=9, progress=watch
    )
    assert len(seen) > 10
    assert frozenset.union(*seen) == seen[0]
