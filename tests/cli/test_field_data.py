"""Complex fields as a task's data."""

import signal
import subprocess

import numpy as np
import pytest
import yaml
from support import COMMAND, ENVIRONMENT, execute, optonn, refusal

GRID, SHAPE = 24, (12, 16)


def tilted_beams(count, seed):
    """Of amplitude 1 everywhere, so that only the phase tells the three classes apart."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    tilts = 0.8 * (labels - 1)[:, None, None] * np.arange(SHAPE[1])
    offsets = random.uniform(0, 2 * np.pi, (count, 1, 1))
    phases = tilts + offsets + random.normal(0, 0.2, (count, *SHAPE))
    return np.exp(1j * phases).astype(np.complex64), labels


TRAIN, TEST = tilted_beams(150, 0), tilted_beams(60, 1)


def write_fields(folder, change=lambda fields: fields, **arrays):
    usual = {"x_train": change(TRAIN[0]), "y_train": TRAIN[1]}
    usual |= {"x_test": change(TEST[0]), "y_test": TEST[1]}
    np.savez(folder / "beams.npz", **usual | arrays)
    return folder / "beams.npz"


def write_spec(folder, **sections):
    spec = {
        "model": "diffractive",
        "optics": {"grid": GRID, "physics": "sampled"},
        "layers": {"shared": 2, "per_task": 0},
        "tasks": [{"name": "beams", "data": "beams.npz"}],
        "train": {"epochs": 8, "batch": 16},
    }
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec | sections))
    return folder / "spec.yaml"


def accuracy(result):
    return result["tasks"]["beams"]["accuracy"]


def predictions(run, fields, folder):
    np.save(folder / "probes.npy", fields)
    return optonn("predict", run, folder / "probes.npy")["predictions"]


def readings(run, fields, folder):
    return np.array([found["readings"] for found in predictions(run, fields, folder)])


def weights(run):
    return (run / "model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def beams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beams")
    write_fields(folder)
    optonn("train", write_spec(folder), "--out", folder / "run")
    return folder / "run"


def test_classes_that_differ_only_in_phase_are_learnt(beams, tmp_path):
    assert accuracy(optonn("eval", beams)) > 0.95
    assert accuracy(optonn("eval", beams, "--device=reference")) > 0.95
    flat = write_fields(tmp_path, lambda fields: np.abs(fields).astype(np.complex64) * 1j)
    assert accuracy(optonn("eval", beams, f"--data=beams={flat}")) < 0.6


def test_predict_takes_one_field_or_many(beams, tmp_path):
    found = [one["class"] for one in predictions(beams, TEST[0], tmp_path)]
    assert np.mean(found == TEST[1]) == pytest.approx(accuracy(optonn("eval", beams)))
    many = readings(beams, TEST[0][:2], tmp_path)
    np.testing.assert_allclose(readings(beams, TEST[0][1], tmp_path), many[1:], rtol=1e-5)


def test_data_info_gives_the_mean_amplitude(tmp_path):
    info = optonn("data", "info", write_fields(tmp_path, lambda fields: 3 * fields))
    assert (info["classes"], info["image_size"]) == (3, list(SHAPE))
    assert info["splits"]["train"]["mean"] == pytest.approx(3)
    assert info["splits"]["test"]["per_class"] == [20, 20, 20]


@pytest.mark.parametrize(
    "change",
    [np.asfortranarray, lambda x: x.astype(">c8"), lambda x: np.asfortranarray(x, ">c16")],
    ids=["fortran", "big-endian", "double-big-endian-fortran"],
)
def test_every_layout_trains_to_the_same_bits(beams, tmp_path, change):
    write_fields(tmp_path, change)
    optonn("train", write_spec(tmp_path), "--out", tmp_path / "run")
    assert weights(tmp_path / "run") == weights(beams)


def test_the_keys_for_images_do_not_apply(beams, tmp_path):
    write_fields(tmp_path)
    spec = write_spec(tmp_path, input={"size": 7, "encoding": "intensity"})
    optonn("train", spec, "--out", tmp_path / "run", "--set=tasks.beams.full_scale=9")
    assert weights(tmp_path / "run") == weights(beams)


def test_npy_files_without_a_test_split_give_up_a_sixth(tmp_path):
    (tmp_path / "set").mkdir()
    np.save(tmp_path / "set/x.npy", TRAIN[0][:144])
    np.save(tmp_path / "set/y.npy", TRAIN[1][:144])
    spec = write_spec(tmp_path, tasks=[{"name": "beams", "data": "set"}])
    optonn("train", spec, "--out", tmp_path / "run")
    task = optonn("eval", tmp_path / "run")["tasks"]["beams"]
    assert task["samples"] == 24 and task["accuracy"] > 0.9


@pytest.mark.parametrize("shape", [SHAPE, (11, 5), (1, 3)])
def test_a_field_has_one_value_a_pixel_and_is_centred(beams, tmp_path, shape):
    fields = TEST[0][:3, : shape[0], : shape[1]]
    margins = [((GRID - side) // 2, (GRID - side + 1) // 2) for side in shape]
    whole = readings(beams, np.pad(fields, [(0, 0), *margins]), tmp_path)
    np.testing.assert_allclose(readings(beams, fields, tmp_path), whole, rtol=1e-3)


def test_fields_larger_than_the_grid_are_refused(beams, tmp_path):
    write_fields(tmp_path, lambda fields: np.tile(fields, 2))
    message = refusal("train", write_spec(tmp_path), "--out", tmp_path / "run")
    assert "12x32" in message and "optics.grid" in message
    np.save(tmp_path / "wide.npy", np.tile(TEST[0], 2))
    assert "do not fit on the 24x24 grid" in refusal("predict", beams, tmp_path / "wide.npy")


def test_a_mesh_refuses_fields(train, tmp_path):
    data = write_fields(tmp_path)
    message = "complex fields, which only masks can take"
    spec, out = tmp_path / "mesh.yaml", tmp_path / "refused"
    assert message in refusal("train", spec, "--out", out, f"--set=tasks.blobs.data={data}")
    train("run", {"train.epochs": 0})
    np.save(tmp_path / "fields.npy", TEST[0])
    assert message in refusal("eval", tmp_path / "run", f"--data=blobs={data}")
    assert message in refusal("predict", tmp_path / "run", tmp_path / "fields.npy")


@pytest.mark.parametrize("split", ["x_train", "x_test"])
def test_splits_may_not_mix_fields_and_images(tmp_path, split):
    real = (TRAIN if split == "x_train" else TEST)[0].real ** 2
    data = write_fields(tmp_path, **{split: real})
    assert "astype(complex)" in refusal("data", "info", data)


@pytest.mark.parametrize("value", [complex(np.nan, 0), complex(0, np.inf), 1e60j])
def test_a_value_that_is_not_finite_is_named(tmp_path, value):
    fields = TRAIN[0].astype(np.complex128)
    fields[7, 2, 3] = value
    message = refusal("data", "info", write_fields(tmp_path, x_train=fields))
    assert "x_train" in message and "[7, 2, 3]" in message
    assert ("single precision" in message) == bool(np.isfinite(value))


@pytest.mark.parametrize("shape", [(150, 192), (150, 12, 16, 1)])
def test_other_shapes_are_refused_with_the_right_one(tmp_path, shape):
    data = write_fields(tmp_path, x_train=TRAIN[0].reshape(shape))
    assert "[count, rows, columns]" in refusal("data", "info", data)


@pytest.mark.parametrize("scale", [1e-11, 1e11])
def test_the_unit_of_a_field_does_not_matter(tmp_path, scale):
    write_fields(tmp_path, lambda fields: scale * fields)
    optonn("train", write_spec(tmp_path), "--out", tmp_path / "run")
    assert accuracy(optonn("eval", tmp_path / "run")) > 0.95


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_fields_whose_power_single_precision_cannot_hold_are_refused(tmp_path, scale):
    data = write_fields(tmp_path, lambda fields: scale * fields)
    assert "scale them to between 1e-12 and 1e+12" in refusal("data", "info", data)


def test_real_inputs_to_a_task_of_fields_get_a_note(beams, tmp_path):
    np.save(tmp_path / "real.npy", np.ones(SHAPE))
    done = execute("predict", beams, tmp_path / "real.npy")
    assert done.returncode == 0 and "real values count as images" in done.stderr


def test_resuming_gives_the_same_bits_and_notices_changed_phases(tmp_path):
    write_fields(tmp_path)
    spec, out = write_spec(tmp_path, train={"epochs": 150, "batch": 16}), tmp_path / "run"
    optonn("train", spec, "--out", tmp_path / "unbroken")
    command = [COMMAND, "train", spec, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        next(line for line in process.stderr if "epoch 2 " in line)
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    assert process.returncode == 130
    write_fields(tmp_path, np.conj)
    assert "data" in refusal("train", spec, "--out", out, "--resume")
    write_fields(tmp_path)
    optonn("train", spec, "--out", out, "--resume")
    assert weights(out) == weights(tmp_path / "unbroken")
