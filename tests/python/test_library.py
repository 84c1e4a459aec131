"""optonn.Network against a separate simulation, and against the command."""

import copy
import gc
import pickle

import numpy as np
import pytest
import support
import yaml
from benches import GRID, PITCH, PLAIN, REGIONS, RICH, powers, random_fields, simulate, spec
from numpy.testing import assert_allclose, assert_array_equal
from numpy_optics import Simulation

pytestmark = pytest.mark.heavy  # Python cannot load a sanitized library


@pytest.fixture
def optonn():
    import optonn

    return optonn


@pytest.mark.parametrize("physics", ["sampled", "periodic"])
@pytest.mark.parametrize("path", [PLAIN, RICH, [{"gap": "1cm"}]], ids=["plain", "rich", "bare"])
def test_fields_and_readings_match_numpy(optonn, path, physics):
    network, fields = optonn.Network(spec(path, physics)), random_fields(2, 35)
    phases = {name: random_fields(seed=i).real for i, name in enumerate(network.phases)}
    network.phases.update(phases)
    for at in None, *phases.keys() & {"a", "b"}:
        wanted = simulate(path, phases, fields, physics, at)
        assert_allclose(network.field(fields, at), wanted, atol=1e-4)
        assert_allclose(network.field(fields[1, 2], at), wanted[1, 2], atol=1e-4)
    wanted = powers(simulate(path, phases, fields[0], physics))
    assert_allclose(network.readings(fields[0]), wanted, rtol=1e-4)
    assert_allclose(network.readings(fields[0, 1]), wanted[1], rtol=1e-4)
    assert network.field(fields[:0]).shape == (0, 35, *GRID)


def test_a_lens_focuses_a_beam_on_a_finer_camera(optonn):
    waist, focal, wavelength = 0.4e-3, 0.1, 532e-9
    network = optonn.Network(
        {
            "optics": {"grid": 80},
            "source": {"waist": "0.4mm"},
            "path": [{"lens": "100mm"}, {"gap": "100mm"}],
            "camera": {"pitch": "4um", "size": [60, 70]},
        }
    )
    assert network.camera.shape == (60, 70) and network.camera.pitch == pytest.approx(4e-6)
    plane, power = network.plane(), abs(network.field(np.ones((80, 80)))) ** 2
    assert power.shape == plane.shape
    x = (np.arange(plane.shape[1]) - (plane.shape[1] - 1) / 2) * plane.pitch
    width = 2 * np.sqrt((power * x**2).sum() / power.sum())
    assert width == pytest.approx(wavelength * focal / (np.pi * waist), rel=0.01)


def test_phases_are_live_rounded_and_outlive_the_network(optonn):
    network, field = optonn.Network(spec(masks={"levels": 4})), random_fields()
    assert network.grid == optonn.Plane(GRID, pytest.approx(PITCH))
    assert network.detectors.tolist() == REGIONS
    view = network.phases["a"]
    network.phases["a"] = 1.4
    assert_allclose(view, np.pi / 2, rtol=1e-6)
    view[:10] = 3
    found = network.field(field)
    assert_allclose(view[:10], np.pi, rtol=1e-6)
    assert_allclose(found, simulate(PLAIN, network.phases, field), atol=1e-4)
    kept = view.copy()
    del network
    gc.collect()
    others = [optonn.Network(spec()) for _ in range(3)]
    assert_array_equal(view, kept)
    assert "c" not in others[0].phases


def test_bad_arguments_are_refused_and_change_nothing(optonn, tmp_path):
    network, field = optonn.Network(spec()), random_fields()
    before, spoiled = network.field(field), np.zeros(GRID)
    spoiled[3, 4] = np.nan
    for message, call in [
        ("no mask 'c'; the masks are: a, b", lambda: network.phases["c"]),
        ("no mask 'c'", lambda: network.phases.update({"c": 0})),
        ("no mask 'c'", lambda: network.field(field, at="c")),
        (r"shape \(20, 28\), not \(28,\)", lambda: network.phases.update({"a": np.ones(28)})),
        ("cannot be complex", lambda: network.phases.update({"a": field})),
        (r"mask a.*\[3, 4\] is NaN", lambda: network.phases.update({"a": spoiled})),
        ("NaN", lambda: network.field(spoiled)),
        ("NaN", lambda: network.readings(spoiled)),
        ("scale them", lambda: network.readings(1e30 * field)),
        ("overflows", lambda: network.field(np.full(GRID, 3e38))),
        (r"give \[..., 20, 28\]", lambda: network.field(field.T)),
        ("cannot be", lambda: network.field("light")),
        ("do not fit", lambda: network.readings(np.ones((40, 40), complex))),
        ("no task 'mine'", lambda: network.field(field, task="mine")),
        ("no detectors", lambda: optonn.Network(spec(readout={})).readings(field)),
        ("not int", lambda: optonn.Network(3)),
        ("missing.yaml", lambda: optonn.Network(tmp_path / "missing.yaml")),
        ("not a run", lambda: optonn.Network(tmp_path)),
        ("is a mesh", lambda: optonn.Network(support.ROOT / "examples/mesh.yaml")),
    ]:
        with pytest.raises(optonn.InputError, match=message):
            call()
    assert_array_equal(network.field(field), before)
    network.phases["b"][0, 0] = np.inf
    with pytest.raises(optonn.InputError, match="mask b"):
        network.save(tmp_path / "run")


def test_an_edited_run_is_saved_and_scored(optonn, run, tmp_path):
    images = support.blobs(5, 3, (6, 6), 9)[0]
    network = optonn.Network(optonn.load(run))
    assert_allclose(network.readings(images)[:, :3], support.readings(run)[:, :3], rtol=1e-4)
    network.save(tmp_path / "same")
    scores = (support.optonn("eval", folder)["tasks"] for folder in (run, tmp_path / "same"))
    assert next(scores)["second"] == pytest.approx(next(scores)["second"])
    network.phases["shared.1"] += np.linspace(0, 3, 24)
    network.save(tmp_path / "edited")
    wanted = [Simulation(tmp_path / "edited").readings(image / 255, "first") for image in images]
    assert_allclose(network.readings(images), wanted, rtol=1e-3)
    assert_array_equal(
        optonn.Network(tmp_path / "edited").readings(images), network.readings(images)
    )
    assert not np.allclose(optonn.Network(run).readings(images), wanted, rtol=0.1)
    with pytest.raises(optonn.InputError, match="edited"):
        network.save(tmp_path / "edited")


def test_gated_arms_need_a_task(optonn, tmp_path):
    network = optonn.Network(support.write_spec(tmp_path), set={"readout.arms": "gated"})
    image = support.blobs(1, 3, (6, 6), 9)[0][0]
    network.save(tmp_path / "run")
    for task in "first", "second":
        wanted = Simulation(tmp_path / "run").readings(image / 255, task)
        assert_allclose(network.readings(image, task), wanted, rtol=1e-3)
    with pytest.raises(optonn.InputError, match="gated"):
        network.readings(image)


def test_a_network_without_tasks_is_saved_for_the_command(optonn, tmp_path):
    network, field = optonn.Network(spec(RICH, "faithful")), random_fields()
    network.save(tmp_path / "run")
    np.save(tmp_path / "in.npy", field)
    result = support.optonn("field", tmp_path / "run", tmp_path / "in.npy", tmp_path / "out.npy")
    assert result["pitch"] == network.plane().pitch == pytest.approx(PITCH / 3)
    assert_allclose(np.load(tmp_path / "out.npy"), network.field(field), atol=1e-5)
    assert "'tasks' is required" in support.refusal(
        "predict", tmp_path / "run", tmp_path / "in.npy"
    )
    for images in field, tmp_path / "in.npy":
        with pytest.raises(optonn.InputError, match="'tasks' is required"):
            optonn.load(tmp_path / "run").predict(images)


def test_arrays_of_data_go_with_copies_and_into_the_run(optonn, tmp_path):
    data = support.blobs(60, 3, (6, 6), 0), support.blobs(30, 3, (6, 6), 1)
    network = optonn.Network(spec(tasks=[{"name": "blobs", "data": data}]))
    other = pickle.loads(pickle.dumps(network))
    del network
    other.save(tmp_path / "run")
    accuracy = (other.readings(data[1][0]).argmax(1) == data[1][1]).mean()
    del other
    gc.collect()
    found = support.optonn("eval", tmp_path / "run")["tasks"]["blobs"]["accuracy"]
    assert found == pytest.approx(accuracy)


@pytest.mark.parametrize("kind", ["file", "dict"])
def test_a_copy_is_independent_of_its_original_and_its_spec(optonn, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("plate.npy", np.exp(1j * random_fields().real))
    keys = {"model": "diffractive", **spec([{"plate": "plate.npy"}, *PLAIN])}
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(keys))
    network, field = optonn.Network("spec.yaml" if kind == "file" else keys), random_fields()
    network.phases["a"] = field.real
    wanted = network.field(field)
    (tmp_path / "spec.yaml").unlink()
    monkeypatch.chdir("/")
    copies = copy.deepcopy(network), pickle.loads(pickle.dumps(network)), optonn.Network(network)
    network.phases["a"] = 0
    for other in copies:
        assert_array_equal(other.field(field), wanted)


def test_lengths_may_have_units(optonn):
    field = random_fields()
    wanted = optonn.propagate(field, 532e-9, 36e-6, 0.02)
    assert_allclose(optonn.propagate(field, "532nm", "36um", "2cm"), wanted, atol=1e-5)
    with pytest.raises(optonn.InputError, match="unit"):
        optonn.propagate(field, "532", "36um", "2cm")


def test_a_set_of_images_reads_as_its_batches_do(optonn, run):
    network, images = optonn.Network(run), support.blobs(300, 3, (6, 6), 9)[0]
    batches = np.concatenate([network.readings(part) for part in np.split(images, 3)])
    assert_allclose(network.readings(images), batches, rtol=1e-3)


def test_fields_wider_than_the_tasks_inputs_never_alias(optonn):
    network = optonn.Network(
        {
            "optics": {"grid": 64, "oversample": 3},
            "input": {"size": 6},
            "path": [{"lens": "50mm"}, {"gap": "50mm"}, {"mask": "a"}, {"gap": "1cm"}],
            "tasks": [{"name": "blobs", "data": support.blobs(60, 3, (6, 6), 0)}],
        }
    )
    assert network.readings(np.ones((6, 6), complex)).any()
    with pytest.raises(optonn.InputError, match="too steep"):
        network.readings(np.ones((64, 64), complex))


def test_images_are_scaled_as_usual_without_tasks(optonn):
    network = optonn.Network(spec(input={"size": 6, "encoding": "amplitude"}))
    images, fields = support.blobs(2, 3, (6, 6), 9)[0], np.zeros((2, *GRID))
    fields[:, 7:13, 11:17] = images / 255
    wanted = powers(simulate(PLAIN, network.phases, fields))
    for given in images, images / 255:
        assert_allclose(network.readings(given), wanted, rtol=1e-3)
