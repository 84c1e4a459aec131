"""Free-space propagation against analytic optics and direct sums."""

import os
import re

import numpy as np
import pytest
from numpy_optics import gap_matrix
from support import kernel_sets, optonn, refusal

GREEN, PITCH = 532e-9, 36e-6
METHODS = ["fresnel", "exact"]


@pytest.fixture
def propagate(tmp_path):
    def call(field, distance, *options, wavelength=GREEN, pitch=PITCH, isa=""):
        np.save(tmp_path / "in.npy", field)
        call.result = optonn(
            "propagate",
            tmp_path / "in.npy",
            tmp_path / "out.npy",
            f"--wavelength={wavelength!r}m",
            f"--pitch={pitch!r}m",
            f"--distance={distance!r}m",
            *options,
            env={"OPTONN_ISA": isa},
        )
        return np.load(tmp_path / "out.npy")

    return call


def axes(shape, pitch=PITCH):
    return np.meshgrid(*((np.arange(n) - (n - 1) / 2) * pitch for n in shape), indexing="ij")


def gaussian(shape, waist, pitch=PITCH, centre=(0, 0)):
    y, x = axes(shape, pitch)
    return np.exp(-((y - centre[0]) ** 2 + (x - centre[1]) ** 2) / waist**2)


def lens(shape, focus):
    y, x = axes(shape)
    return np.exp(-1j * np.pi * (x**2 + y**2) / (GREEN * focus))


def error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def power(field):
    return np.sum(abs(field) ** 2)


def rough(shape):
    return np.random.default_rng(0).normal(size=(*shape, 2)) @ [1, 1j]


def analytic_beam(shape, waist, distance):
    growth = 1 + 1j * distance * GREEN / (np.pi * waist**2)
    y, x = axes(shape)
    carrier = np.exp(2j * np.pi * (distance / GREEN % 1))
    return carrier / growth * np.exp(-(x**2 + y**2) / (waist**2 * growth))


def rayleigh_sommerfeld(beam, shape, wavelength, pitch, distance, stride):
    """The direct sum from a source three times finer than the grid, at every stride-th pixel."""
    fine = tuple(3 * n for n in shape)
    source, (sy, sx) = beam(fine, pitch / 3), axes(fine, pitch / 3)
    lit = abs(source) > 1e-6
    y, x = (axis[::stride, ::stride, None] for axis in axes(shape, pitch))
    k, r = 2 * np.pi / wavelength, np.sqrt((y - sy[lit]) ** 2 + (x - sx[lit]) ** 2 + distance**2)
    response = distance / (2 * np.pi * r**2) * (1 / r - 1j * k) * np.exp(1j * k * r)
    return response @ source[lit] * (pitch / 3) ** 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(200, 200), (201, 201), (63, 128)])
def test_gaussian_beam_follows_the_formula(propagate, shape, method):
    found = propagate(gaussian(shape, 6 * PITCH), 0.3, "--method", method)
    assert error(found, analytic_beam(shape, 6 * PITCH, 0.3)) < 1e-4
    assert error(found, found[::-1, ::-1]) < 1e-5


@pytest.mark.parametrize("distance", [1e-9, 1e-4, 2.0, 30.0, 3000.0, -0.2])
@pytest.mark.parametrize("method", ["auto", "exact"])
def test_short_long_and_negative_distances(propagate, distance, method):
    found = propagate(gaussian((64, 64), 6 * PITCH), distance, "--method", method)
    assert error(found, analytic_beam((64, 64), 6 * PITCH, distance)) < 1e-4


def test_zero_distance_is_the_identity(propagate):
    field = rough((9, 14)).astype(np.complex64)
    assert np.array_equal(propagate(field, 0.0), field)


@pytest.mark.parametrize("physics", ["sampled", "periodic"])
@pytest.mark.parametrize("shape", [(37, 50), (2000, 1)])
def test_rough_field_matches_fresnel_integrals(propagate, shape, physics):
    field, distance = rough(shape), 0.3
    rows, columns = (
        gap_matrix(n, GREEN * distance / PITCH**2, physics == "periodic" or n == 1) for n in shape
    )
    wanted = rows @ field @ columns.T * np.exp(2j * np.pi * (distance / GREEN % 1))
    assert error(propagate(field, distance, "--physics", physics), wanted) < 2e-6
    assert propagate.result["method"] == "fresnel"
    assert (
        error(propagate(field, distance, "--physics", physics, "--method", "exact"), wanted) < 5e-3
    )


def test_tilted_beam_leaves_and_nothing_returns(propagate):
    shape = (96, 96)
    beam = gaussian(shape, 5 * PITCH, centre=(0, 25 * PITCH)) * np.exp(0.5j * np.pi * np.arange(96))
    fields = [propagate(beam, distance) for distance in (0.05, 0.2, 0.3, 0.6)]
    powers = [power(field) / power(beam) for field in fields]
    assert powers == sorted(powers, reverse=True) and powers[0] > 0.99 and powers[-1] < 1e-3
    assert all(power(field[:, :40]) < 1e-8 * power(beam) for field in fields)
    assert power(propagate(beam, 0.6, "--physics", "periodic")) == pytest.approx(power(beam), 1e-5)


@pytest.mark.parametrize("isa", kernel_sets())
@pytest.mark.parametrize("method", METHODS)
def test_lens_focuses_at_its_focal_length(propagate, method, isa):
    shape, waist, focus = (101, 101), 16 * PITCH, 0.3
    found = propagate(
        gaussian(shape, waist) * lens(shape, focus), focus, "--method", method, isa=isa
    )
    assert abs(found[50, 50]) == pytest.approx(np.pi * waist**2 / (GREEN * focus), 1e-3)
    assert abs(found).argmax() == 50 * 101 + 50


def test_4f_relay_flips_the_input(propagate):
    shape, focus = (128, 128), 0.3
    field = gaussian(shape, 4 * PITCH, centre=(9 * PITCH, -4 * PITCH)) + 0.5 * gaussian(
        shape, 5 * PITCH, centre=(0, 11 * PITCH)
    )
    found = propagate(field, focus) * lens(shape, focus)
    found = propagate(propagate(found, 2 * focus) * lens(shape, focus), focus)
    assert error(abs(found), field[::-1, ::-1]) < 1e-3


@pytest.mark.parametrize(
    ("pitch", "distance", "size"),
    [
        (0.4e-3, 30e-3, 200),
        (0.3e-3, 30e-3, 80),
        (0.4e-3, 2e-3, 48),
        (0.3e-3, 1e-3, 48),
        (0.4e-3, 2.0, 48),
    ],
)
def test_terahertz_beam_matches_rayleigh_sommerfeld(propagate, pitch, distance, size):
    def beam(shape, spacing):
        tilt = np.exp(2j * np.pi * 0.25 / 0.75e-3 * axes(shape, spacing)[1])
        return gaussian(shape, 1.4e-3, spacing, centre=(1e-3, -1e-3)) * tilt

    shape, stride = (size, size), size // 16
    found = propagate(beam(shape, pitch), distance, wavelength=0.75e-3, pitch=pitch)
    assert propagate.result["method"] == "exact"
    wanted = rayleigh_sommerfeld(beam, shape, 0.75e-3, pitch, distance, stride)
    assert error(found[::stride, ::stride], wanted) < 1e-3


@pytest.mark.parametrize("pitch", [0.53e-6, 0.4e-6])
@pytest.mark.parametrize("distance", [0.2e-6, -0.2e-6])
def test_evanescent_waves_decay(propagate, pitch, distance):
    board = (-1.0) ** np.indices((16, 16)).sum(0)
    found = propagate(board, distance, "--physics", "periodic", wavelength=1e-6, pitch=pitch)
    decay = np.exp(-2 * np.pi * abs(distance) * np.sqrt(2 * (0.5 / pitch) ** 2 - 1e12))
    assert error(found, decay * board) < 1e-5
    field = rough((16, 16))
    assert 0 < power(propagate(field, distance, wavelength=1e-6, pitch=pitch)) < power(field)


def test_going_back_is_the_adjoint(propagate):
    a, b = rough((2, 30, 21))
    there, back = (
        propagate(f, z, wavelength=0.75e-3, pitch=0.4e-3) for f, z in ((a, 5e-3), (b, -5e-3))
    )
    assert np.vdot(b, there) == pytest.approx(np.vdot(back, a), 1e-4)


def test_array_layouts_and_stacks_agree(propagate):
    stack = rough((3, 10, 17))
    wanted = propagate(stack, 0.02)
    assert np.array_equal(propagate(np.asfortranarray(stack).astype(">c16"), 0.02), wanted)
    assert np.array_equal(propagate(stack[1], 0.02), wanted[1])


@pytest.mark.parametrize(
    ("field", "options", "message"),
    [
        (np.ones((4, 4)), ["--method", "fresnel"], "1[0-9][0-9]% wrong"),
        (np.ones((4, 4)), ["--distance", "30"], "has no unit"),
        (np.ones((4, 4)), ["--pitch", "-1mm"], "pitch must lie"),
        (np.ones((4, 4)), ["--physics", "faithful"], "sampled, periodic"),
        (np.ones(4), [], r"in.npy: the shape is \[4\]"),
        (np.array([[1, 2], [np.nan, 4]]), [], r"in.npy.*\[1, 0\] is NaN"),
        (np.array([[None]]), [], "in.npy: the element type"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, field, options, message):
    np.save(tmp_path / "in.npy", field)
    geometry = ["--wavelength=0.75mm", "--pitch=0.4mm", "--distance=30mm"]
    assert re.search(
        message,
        refusal("propagate", tmp_path / "in.npy", tmp_path / "out.npy", *geometry, *options),
    )
    assert not (tmp_path / "out.npy").exists()


def test_a_header_without_padding(propagate, tmp_path):
    wanted = propagate(field := rough((5, 7)), 0.1)
    header = b"{'descr': '<c16', 'fortran_order': False, 'shape': (5, 7)}\n"
    start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little")
    (tmp_path / "odd.npy").write_bytes(start + header + field.tobytes())
    gap = "--wavelength=532nm", "--pitch=36um", "--distance=0.1m"
    optonn("propagate", tmp_path / "odd.npy", tmp_path / "out.npy", *gap)
    assert (np.load(tmp_path / "out.npy") == wanted).all()


@pytest.mark.parametrize("shape", [(2000, 1), (1, 2000)])
@pytest.mark.parametrize("distance", [3.3e-3, -1e-4, 0.5])
def test_a_line_is_a_one_dimensional_problem(propagate, shape, distance):
    wavelength, pitch, waist = 1550e-9, 600e-9, 60e-6
    x = sum(axes(shape, pitch))
    growth = 1 + 1j * distance * wavelength / (np.pi * waist**2)
    wanted = np.exp(2j * np.pi * (distance / wavelength % 1) - x**2 / (waist**2 * growth))
    found = propagate(gaussian(shape, waist, pitch), distance, wavelength=wavelength, pitch=pitch)
    assert propagate.result["method"] == "exact"
    assert error(found, wanted / np.sqrt(growth)) < 2e-4


def test_half_precision_is_read(propagate):
    field = rough((6, 9)).real.astype(np.float16)
    assert np.array_equal(propagate(field, 0.02), propagate(field.astype(float), 0.02))


def test_only_an_earlier_output_is_replaced(propagate, tmp_path):
    propagate(rough((5, 7)), 0.1)
    np.save(tmp_path / "theirs.npy", np.ones(3))
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "link.npy").symlink_to("out.npy")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    os.mkfifo(tmp_path / "pipe")
    gap = "--wavelength=532nm", "--pitch=36um", "--distance=0.1m"
    for name in "theirs.npy", "notes.txt", "out.npy", "link.npy", "pipe":
        assert name in refusal("propagate", tmp_path / "out.npy", tmp_path / name, *gap)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert (tmp_path / "pipe").is_fifo()
