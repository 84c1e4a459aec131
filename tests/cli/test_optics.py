"""Light paths against analytic optics, and against a NumPy simulation that shares no code."""

import re

import numpy as np
import pytest
import yaml
from numpy_optics import gap_matrix
from safetensors.numpy import load_file, save_file
from scipy.special import j1
from support import optonn, refusal

GREEN, PITCH = 532e-9, 36e-6
PHYSICS = ["faithful", "sampled", "periodic"]


def metres(length):
    return f"{length!r}m"


def axes(shape, pitch=PITCH):
    return np.meshgrid(*((np.arange(n) - (n - 1) / 2) * pitch for n in shape), indexing="ij")


def error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def carrier(length, wavelength=GREEN):
    return np.exp(2j * np.pi * (length / wavelength % 1))


class Bench:
    """Sends fields through a path of (key, value) pairs. Masks are flat, with a phase of pi."""

    def __init__(self, folder):
        self.folder = folder

    def spec(self, path, grid, physics="faithful", optics=None, **sections):
        spec = {
            "model": "diffractive",
            "optics": {"grid": list(grid), "physics": physics, **(optics or {})},
            "path": [
                {key: metres(value) if isinstance(value, float) else value} for key, value in path
            ],
            "train": {"roughness": 0},
            **sections,
        }
        (self.folder / "bench.yaml").write_text(yaml.safe_dump(spec))
        return self.folder / "bench.yaml"

    def arguments(self, field, path, *options, **keys):
        np.save(self.folder / "in.npy", field)
        spec = self.spec(path, field.shape[-2:], **keys)
        return "field", spec, self.folder / "in.npy", self.folder / "out.npy", *options

    def __call__(self, *arguments, **keys):
        self.result = optonn(*self.arguments(*arguments, **keys))
        self.pitch = self.result["pitch"]
        return np.load(self.folder / "out.npy")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def beam_through(path, waist, y, x):
    """A Gaussian beam by its complex parameter, one element at a time."""
    q, amplitude = -1j * np.pi * waist**2 / GREEN, 1
    for key, value in path:
        if key == "gap":
            q, amplitude = q + value, amplitude * q / (q + value) * carrier(value)
        elif key == "lens":
            q = 1 / (1 / q - 1 / value)
        elif key == "mask":
            amplitude = -amplitude
    return amplitude * np.exp(1j * np.pi * (y**2 + x**2) / (GREEN * q))


BEAM_PATHS = {
    "a weak lens": [("gap", 0.05), ("lens", 0.6), ("gap", 0.2)],
    "to the focus": [("gap", 0.1), ("lens", 0.1), ("gap", 0.1)],
    "past the focus": [("lens", 0.05), ("gap", 0.07)],
    "a strong lens": [("gap", 0.02), ("lens", 0.015), ("gap", 0.02)],
    "diverging": [("lens", -0.1), ("gap", 0.03), ("lens", 0.3)],
    "a mask in the cone": [("lens", 0.04), ("gap", 0.015), ("mask", "a"), ("gap", 0.04)],
    "a telescope": [("lens", 0.06), ("gap", 0.09), ("lens", 0.03), ("mask", "a"), ("gap", 0.05)],
}


@pytest.mark.parametrize("physics", PHYSICS)
@pytest.mark.parametrize("name", BEAM_PATHS)
def test_a_gaussian_beam_through_lenses(bench, name, physics):
    shape, waist = (96, 81), 0.35e-3
    y, x = axes(shape)
    found = bench(np.exp(-(y**2 + x**2) / waist**2), BEAM_PATHS[name], physics=physics)
    assert found.shape == tuple(n * bench.result["oversample"] for n in shape)
    assert (
        error(found, beam_through(BEAM_PATHS[name], waist, *axes(found.shape, bench.pitch))) < 1e-3
    )


@pytest.mark.parametrize("physics", PHYSICS)
def test_the_source_focuses_to_its_analytic_waist_on_a_fine_camera(bench, physics):
    waist, focus = 0.4e-3, 0.02
    found = bench(
        np.ones((80, 80)),
        [("lens", focus), ("gap", focus)],
        physics=physics,
        source={"waist": metres(waist)},
        camera={"pitch": "1um", "size": [64, 71]},
    )
    y, x = axes(found.shape, bench.pitch)
    power = abs(found) ** 2
    assert 2 * np.sqrt((power * x**2).sum() / power.sum()) == pytest.approx(
        GREEN * focus / (np.pi * waist), 2e-3
    )
    assert error(found, beam_through([("lens", focus), ("gap", focus)], waist, y, x)) < 2e-3


@pytest.mark.parametrize("physics", ["faithful", "sampled"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_airy_pattern_on_a_finer_camera(bench, physics, order):
    diameter, focus = 3e-3, 0.1
    path = [*[("aperture", diameter), ("lens", focus)][::order], ("gap", focus)]
    camera = {"pitch": "0.5um", "size": 201}
    found = bench(np.ones((128, 128)), path, physics=physics, camera=camera)
    assert (found.shape, bench.pitch) == ((201, 201), pytest.approx(0.5e-6))
    first_zero = np.flatnonzero(np.diff(abs(found[100, 100:])) > 0)[0] * bench.pitch
    assert first_zero == pytest.approx(1.2197 * GREEN * focus / diameter, abs=0.3e-6)
    v = np.pi * diameter * np.hypot(*axes(found.shape, bench.pitch)) / (GREEN * focus) + 1e-9
    airy = np.pi * diameter**2 / (4 * GREEN * focus) * 2 * j1(v) / v
    assert error(abs(found), abs(airy)) < 5e-3


def blobs(y, x):
    return np.exp(-((y - 0.3e-3) ** 2 + (x + 0.1e-3) ** 2) / 0.15e-3**2) + 0.5j * np.exp(
        -(y**2 + (x - 0.35e-3) ** 2) / 0.18e-3**2
    )


@pytest.mark.parametrize("physics", PHYSICS)
@pytest.mark.parametrize("stop", [[], [("aperture", 3e-3)]])
@pytest.mark.parametrize(("first", "second"), [(0.3, 0.3), (0.15, 0.15), (0.2, 0.3)])
def test_a_4f_relay_flips_and_scales(bench, physics, stop, first, second):
    path = [("gap", first), ("lens", first), ("gap", first), *stop]
    path += [("gap", second), ("lens", second), ("gap", second)]
    found = bench(blobs(*axes((100, 100))), path, physics=physics)
    y, x = axes(found.shape, bench.pitch)
    scale = -first / second
    assert (
        error(found, scale * carrier(2 * first + 2 * second) * blobs(scale * y, scale * x)) < 2e-3
    )


@pytest.mark.parametrize(("fill", "unmodulated"), [(1, 0), (0.9, 0), (0.5, 0), (0.8, 0.2)])
def test_a_binary_gratings_orders(bench, tmp_path, fill, unmodulated):
    size, focus, waist, width = 64, 0.1, 0.4e-3, np.sqrt(fill)
    step = GREEN * focus / (2 * PITCH)  # between the orders of a period of two pixels
    spec = bench.spec(
        [("mask", "a"), ("lens", focus), ("gap", focus)],
        (size, size),
        optics={"oversample": 10},
        source={"waist": metres(waist)},
        masks={"fill_factor": fill, "unmodulated": unmodulated},
        camera={"pitch": metres(step / 41), "size": [1, 7 * 41]},
        tasks=[{"name": "t", "data": "two.npz"}],
    )
    np.savez(tmp_path / "two.npz", x=np.random.default_rng(0).random((12, 4, 4)), y=[0, 1] * 6)
    optonn("train", spec, "--out", tmp_path / "run", "--set=train.epochs=0")
    tensors = load_file(tmp_path / "run/model.safetensors")
    phases = np.tile(np.float32([0, 2]), (size, size // 2))
    save_file({**tensors, "phase.a": phases}, tmp_path / "run/model.safetensors")
    np.save(tmp_path / "in.npy", np.ones((size, size)))
    optonn("field", tmp_path / "run", tmp_path / "in.npy", tmp_path / "out.npy")
    found = abs(np.load(tmp_path / "out.npy")[0, 20::41]) * GREEN * focus / (np.pi * waist**2)
    order = np.arange(-3, 4)
    pixels = (1 + np.exp(2j) * (-1.0) ** order) / 2
    wanted = (1 - unmodulated) * fill * np.sinc(width * order / 2) * pixels + unmodulated * (
        order == 0
    )
    assert found == pytest.approx(abs(wanted), abs=0.012)
    assert found[3] == pytest.approx(abs(wanted[3]), 1e-3)


def rough(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]


def cross(field, length, periodic):
    rows, columns = (gap_matrix(n, GREEN * length / PITCH**2, periodic) for n in field.shape[-2:])
    return rows @ field @ columns.T * carrier(length)


@pytest.mark.parametrize("physics", ["sampled", "periodic"])
def test_thin_elements_multiply_the_samples(bench, tmp_path, physics):
    shape, periodic = (30, 37), physics == "periodic"
    field, plate = rough(2, *shape), np.exp(1j * rough(*shape, seed=1).real) * 0.8
    np.save(tmp_path / "plate.npy", plate)
    y, x = axes(shape)
    arms = {
        "a": [{"gap": "1cm"}, {"mask": "inner"}, {"aperture": ["0.5mm", "0.9mm"]}],
        "b": [{"plate": "plate.npy"}, {"gap": "2.5cm"}],
        "c": [],
    }
    path = [("gap", 0.02), ("aperture", 0.92e-3), ("lens", 0.2), ("gap", 0.03), ("mask", "m")]
    path += [("split", arms), ("mask", "last"), ("gap", 0.01), ("lens", -0.3)]
    keys = {"physics": physics, "source": {"waist": "0.6mm"}}

    light = cross(field * np.exp(-(y**2 + x**2) / 0.6e-3**2), 0.02, periodic)
    light *= (np.hypot(y, x) <= 0.46e-3) * np.exp(-1j * np.pi * (y**2 + x**2) / (GREEN * 0.2))
    light = cross(light, 0.03, periodic)
    assert error(bench(field, path, "--at=m", **keys), light) < 1e-5
    inner = cross(-light, 0.01, periodic)
    assert error(bench(field, path, "--at=inner", **keys), inner) < 1e-5
    slit = (abs(y) <= 0.25e-3) & (abs(x) <= 0.45e-3)
    joined = (-inner * slit + cross(-light * plate, 0.025, periodic) - light) / 3
    wanted = cross(-joined, 0.01, periodic) * np.exp(1j * np.pi * (y**2 + x**2) / (GREEN * 0.3))
    assert error(bench(field, path, **keys), wanted) < 1e-5


def test_neighbouring_gaps_are_one_and_a_splitter_is_no_aperture(bench):
    field = rough(20, 20)
    wanted = bench(field, [("gap", 0.05), ("mask", "a")])
    split = {"a": [{"gap": "1cm"}], "b": [{"gap": "5mm"}, {"gap": "5mm"}]}
    assert error(bench(field, [("gap", 0.04), ("split", split), ("mask", "a")]), wanted) < 1e-5


def test_a_terahertz_lens_takes_the_exact_kernel(bench):
    wavelength, pitch, focus, shape = 0.75e-3, 0.4e-3, 20e-3, (64, 64)
    y, x = axes(shape, pitch)
    optics = {"wavelength": metres(wavelength), "pitch": metres(pitch)}
    camera = {"pitch": "0.1mm", "size": 15}
    found = bench(
        np.exp(-(y**2 + x**2) / 4e-3**2),
        [("lens", focus), ("gap", focus)],
        optics=optics,
        camera=camera,
    )
    assert bench.result["method"] == "exact"
    sy, sx = axes((192, 192), pitch / 3)
    source = np.exp(-(sy**2 + sx**2) * (4e-3**-2 + 1j * np.pi / (wavelength * focus)))
    y, x = (axis[..., None, None] for axis in axes(found.shape, bench.pitch))
    k, r = 2 * np.pi / wavelength, np.sqrt((y - sy) ** 2 + (x - sx) ** 2 + focus**2)
    response = focus / (2 * np.pi * r**2) * (1 / r - 1j * k) * np.exp(1j * k * r)
    assert error(found, (response * source).sum((2, 3)) * (pitch / 3) ** 2) < 5e-3


RELAY = [("lens", 0.05), ("gap", 0.05), ("aperture", 3e-3), ("gap", 0.05), ("lens", 0.05)]
TERAHERTZ = {"wavelength": "0.75mm", "pitch": "0.4mm"}


@pytest.mark.parametrize(
    ("path", "keys", "message"),
    [
        (RELAY, {"physics": "sampled"}, r"too steep.*oversample: \d"),
        (RELAY, {"optics": {"oversample": 2}}, r"aperture.*too steep.*oversample: \d"),
        ([("aperture", 5e-6), ("gap", 0.1)], {}, r"aperture.*too small.*at least [\d.]+um"),
        ([("gap", 0.1)], {"source": {"waist": "1um"}}, r"source.waist.*too small.*at least"),
        ([("lens", 0.01), ("gap", 0.01), ("mask", "a")], {}, r"needs \d\d.*lens of at least"),
        ([("lens", 0.012), ("gap", 0.012)], {}, r"radians off; use a lens of at least .*narrow"),
        ([("lens", 1e-3), ("gap", 0.01)], {"optics": TERAHERTZ}, "paraxial.*lens of at least"),
        (
            [("gap", 0.03)],
            {"optics": TERAHERTZ, "camera": {"pitch": "1mm", "size": 100}},
            r"camera.size of at most \[40, 40\], or an optics.grid of at least 250",
        ),
    ],
)
def test_light_that_would_be_wrong_is_refused_with_a_number(bench, path, keys, message):
    assert re.search(message, refusal(*bench.arguments(np.ones((100, 100)), path, **keys)))
    assert not (bench.folder / "out.npy").exists()


def test_the_lens_that_a_refusal_names_is_taken(bench):
    def path(focus):
        return [("lens", focus), ("gap", 0.01), ("mask", "a")]

    beam = np.exp(-(np.hypot(*axes((100, 100))) ** 2) / 0.4e-3**2)
    message = refusal(*bench.arguments(beam, path("1cm")))
    named = re.search(r"lens of at least (\S+)", message)[1]
    assert bench(beam, path(named)).any()
