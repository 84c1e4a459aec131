"""Exported masks, opened with each format's own tools, and read back."""

import json
import shutil

import gdstk
import numpy as np
import pytest
import trimesh
from exports import (
    COLUMNS,
    PLATE,
    RISING,
    ROWS,
    TURN,
    apart,
    export,
    make_design,
    phases,
    reimport,
    tensors_of,
)
from PIL import Image
from support import execute, optonn, readings, refusal, sets, write_spec

# Not monotonic, short of 2 pi, and uneven in amplitude.
TABLE = [
    (0, 0.1, 0.6),
    (40, 0.05, 0.9),
    (80, 1.4, 1),
    (120, 3.1, 0.5),
    (160, 2.7, 0.8),
    (250, 5, 1),
]


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return make_design(tmp_path_factory.mktemp("design"))


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("npz", {}),
        ("stl", PLATE),
        ("stl", {**PLATE, "masks.levels": 5, "masks.extinction": 0.03}),
        ("gds", {**PLATE, "masks.levels": 8, "masks.extinction": 0.03}),
        ("gds", {**PLATE, "masks.levels": 6, "plate.mask_set": "multilevel"}),
        ("slm", {"masks.levels": 200, "slm.grey_2pi": 200, "slm.direction": "falling"}),
        ("slm", {"masks.levels": 1024, "slm.bits": 10, "slm.pitch": "12um"}),
        ("slm", {"masks.response": json.dumps(TABLE), "slm.size": "[20, 30]"}),
    ],
)
def test_import_gives_the_model_as_rounded(design, tmp_path, kind, keys):
    written = export(design, tmp_path / "out", kind, keys)
    assert {*written["files"]} == {path.name for path in (tmp_path / "out").iterdir()}
    imported = optonn("import", tmp_path / "out", "--out", tmp_path / "back")
    assert imported["tasks"] == written["tasks"]
    assert readings(tmp_path / "back") == pytest.approx(readings(design, *sets(keys)), rel=5e-4)
    expected = f"{100 * written['faithful']['tasks']['first']['accuracy']:.2f}%"
    assert f"once built | first | {expected}" in (tmp_path / "out/BUILD.md").read_text()


def test_coarse_rounding_reports_the_score_of_what_was_written(design, tmp_path):
    written = export(design, tmp_path / "out", "slm", {"slm.bits": 1})
    assert (
        written["before_rounding"]["tasks"] == optonn("eval", design)["tasks"] != written["tasks"]
    )
    assert written["tasks"] == optonn("eval", reimport(tmp_path / "out"))["tasks"]


def test_npz_phases_stay_below_a_turn_and_may_be_edited(design, tmp_path):
    export(design, tmp_path / "out", "npz", {}, "--no-score")
    arrays = dict(np.load(tmp_path / "out/model.npz"))
    found = arrays["phase.shared.0"].astype(float)
    assert found.min() >= 0 and found.max() < TURN and apart(found, phases(design)) < 1e-6
    np.savez_compressed(tmp_path / "out/model.npz", **{**arrays, "phase.shared.0": found[::-1]})
    assert apart(phases(reimport(tmp_path / "out")), found[::-1]) < 1e-6


def test_bitmaps_are_placed_binned_and_flattened(design, tmp_path):
    flatness = np.random.default_rng(0).integers(0, 256, (40, 51), np.uint8)
    Image.fromarray(flatness).save(tmp_path / "flat.bmp")
    keys = {"slm": "{size: [40, 51], pitch: 18um, position: [3, 9], grey_2pi: 200}"}
    keys["slm.flatness"] = tmp_path / "flat.bmp"
    export(design, tmp_path / "out", "slm", keys, "--no-score")
    (tmp_path / "flat.bmp").unlink()
    png, bmp = (Image.open(tmp_path / f"out/shared.0.{kind}") for kind in ("png", "bmp"))
    assert png.mode == bmp.mode == "L" and np.array_equal(png, bmp) and np.max(png) < 200
    wanted = np.zeros((40, 51))
    wanted[3:29, 9:45] = phases(design).repeat(2, 0).repeat(2, 1)
    assert apart(np.array(png) * TURN / 200, wanted + flatness * TURN / 256) <= TURN / 400 + 1e-6
    assert apart(phases(reimport(tmp_path / "out")), phases(design)) <= TURN / 400 + 1e-6


def test_the_edited_bitmap_is_the_one_imported(design, tmp_path):
    export(design, tmp_path / "out", "slm", {"slm.direction": "falling"}, "--no-score")
    png, bmp = (tmp_path / f"out/shared.0.{kind}" for kind in ("png", "bmp"))
    greys = np.array(Image.open(png))
    assert apart(greys * -TURN / 256, phases(design)) <= TURN / 512 + 1e-6
    greys[2, 11] = 64
    Image.fromarray(greys).convert("RGB").save(bmp)
    assert phases(reimport(tmp_path / "out"))[2, 11] == pytest.approx(0.75 * TURN)
    for picture, message in (greys[::-1], "both"), (greys[1:], "12 rows"):
        Image.fromarray(picture).save(png)
        assert message in refusal("import", png.parent, "--out", tmp_path / "x")
    assert not list(tmp_path.glob("x*"))


def test_plates_are_closed_and_have_the_right_volume_and_orientation(design, tmp_path):
    export(design, tmp_path / "out", "stl", PLATE, "--no-score")
    path, turn = tmp_path / "out/shared.0.stl", 532e-6 / 0.5
    plate = trimesh.load(path)
    assert plate.is_watertight and plate.is_winding_consistent and plate.euler_number == 2
    assert plate.nondegenerate_faces().all() and plate.body_count == 1
    wrapped = phases(design) % TURN
    steps = np.where(wrapped < TURN - 1e-6, wrapped, 0) / TURN * turn
    area, notch = (ROWS * 0.036 + 0.2) * (COLUMNS * 0.036 + 0.2), 0.1 * (0.1 + 3 * 0.036)
    above_base = steps.sum() * 0.036**2 + (area - ROWS * COLUMNS * 0.036**2 - notch) * turn
    assert plate.volume - 0.05 * area == pytest.approx(above_base, rel=1e-3)
    tops = plate.triangles_center[(plate.face_normals[:, 2] > 0.999) & (plate.area_faces > 1e-4)]
    x, y, z = tops[
        (abs(tops[:, :2] - plate.extents[:2] / 2) < plate.extents[:2] / 2 - 0.1).all(1)
    ].T
    rows, columns = ROWS - 1 - ((y - 0.1) // 0.036).astype(int), ((x - 0.1) // 0.036).astype(int)
    assert len(z) == 2 * steps.size and z - 0.05 == pytest.approx(steps[rows, columns], abs=1e-7)

    plate.apply_translation([3, -2, 0]).export(path, file_type="stl_ascii")
    assert apart(phases(reimport(path.parent)), phases(design)) < 1e-3
    for scale, message in ([-1, 1, 1], "mirrored"), (25.4, "scale"):
        plate.copy().apply_scale(scale).export(path)
        assert message in refusal("import", path.parent, "--out", tmp_path / "x")


@pytest.mark.parametrize("mask_set", ["binary", "multilevel"])
def test_etch_depths_make_the_phases(design, tmp_path, mask_set):
    keys = {**PLATE, "masks.levels": 8, "plate.mask_set": mask_set}
    depths = export(design, tmp_path / "out", "gds", keys, "--no-score")["etch_depths"]
    path = tmp_path / "out/shared.0.gds"
    library = gdstk.read_gds(path)
    assert (library.unit, library.precision) == pytest.approx((1e-6, 1e-9))
    rows, columns = np.indices((ROWS, COLUMNS)).reshape(2, -1)
    centres = np.c_[columns + 0.5 - COLUMNS / 2, ROWS / 2 - rows - 0.5] * 36
    cell, etched = library.cells[0], np.zeros(ROWS * COLUMNS)
    for layer, depth in depths.items():
        polygons = cell.get_polygons(layer=int(layer), datatype=0)
        etched += depth * np.array(gdstk.inside(centres, polygons))
        corners = [
            (x * (COLUMNS * 18 + 50), y * (ROWS * 18 + 50)) for y in (1, -1) for x in (-1, 1)
        ]
        assert gdstk.inside(corners, polygons) == (True, True, True, False)
    delays = 7 / 8 * TURN - etched.reshape(ROWS, COLUMNS) * 0.5 / 532e-9 * TURN
    assert len(depths) == (3 if mask_set == "binary" else 7)
    assert apart(delays, phases(design)) <= TURN / 16 + 1e-6

    merged = gdstk.Library(unit=1e-3, precision=5e-10)
    target = merged.new_cell("edited")
    for layer in map(int, depths):
        own = cell.get_polygons(layer=layer, datatype=0)
        target.add(*(p.scale(1e-3) for p in gdstk.boolean(own, [], "or", layer=layer)))
    merged.write_gds(path)
    assert apart(phases(reimport(path.parent)), delays) < 1e-5
    path.write_bytes(path.read_bytes()[:-30])
    assert "cut short" in refusal("import", path.parent, "--out", tmp_path / "x")


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("stl", {}, "masks.index"),
        ("gds", {"masks.index": 1}, "above 1"),
        ("slm", {"slm.size": "[12, 100]"}, "too few"),
        ("slm", {"slm.size": 20, "slm.position": "[0, 3]"}, "at most [7, 2]"),
        ("slm", {"slm.pitch": "12.5um"}, "37.5um"),
        ("slm", {**RISING, "slm.flatness": "missing.png"}, "missing.png"),
        ("slm", {}, "slm.direction=rising or falling"),
        ("slm", {"masks.response": json.dumps(TABLE), "slm.direction": "falling"}, "rises"),
        ("dac", {}, "slm, stl, gds and npz"),
    ],
)
def test_bad_exports_leave_nothing(design, tmp_path, kind, keys, message):
    assert message in refusal(
        "export", design, "--format", kind, "--out", tmp_path / "x", *sets(keys)
    )
    assert not list(tmp_path.iterdir())


def test_an_export_needs_no_data(tmp_path):
    optonn("train", write_spec(tmp_path), "--out", tmp_path / "run")
    shutil.rmtree(tmp_path / "first")
    done = execute(
        "export", tmp_path / "run", "--format=slm", "--out", tmp_path / "out", *sets(RISING)
    )
    assert done.returncode == 0 and "not scored" in done.stderr
    assert "tasks" not in optonn("import", tmp_path / "out", "--out", tmp_path / "back")


@pytest.mark.parametrize("device", [{"masks.levels": 2}, {"masks.response": json.dumps(TABLE)}])
def test_training_for_a_device_beats_rounding(run, trained, tmp_path, device):
    def score(result):
        return sum(task["accuracy"] for task in result["tasks"].values())

    keys = sets({**device, "train.epochs": 15, "train.rate": 0.2})
    result = optonn("train", trained / "spec.yaml", "--out", tmp_path / "real", *keys)
    assert score(result) > score(optonn("eval", run, *sets(device)))
    tensors = tensors_of(tmp_path / "real")
    shown = tensors["phase.shared.1"], tensors.get("amplitude.shared.1", np.ones((24, 24)))
    pairs = {(round(float(p), 4), round(float(a), 4)) for p, a in np.dstack(shown).reshape(-1, 2)}
    assert pairs <= ({(0, 1), (3.1416, 1)} if "masks.levels" in device else {r[1:] for r in TABLE})
