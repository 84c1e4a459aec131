"""Every command on a bench with lenses, apertures, a plate, arms and a camera of its own."""

import csv
import itertools
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from exports import export, reimport, tensors_of
from support import optonn, readings, refusal, sets, write_set, write_spec

GRID = (24, 28)
SPEC = """\
model: diffractive
optics: {grid: [24, 28], oversample: 4}
source: {waist: 0.5mm}
path:
  - {gap: 1cm}
  - {mask: a}
  - {gap: 1cm}
  - {aperture: 0.8mm}
  - {lens: 200mm}
  - {gap: 1cm}
  - {plate: plate.npy}
  - split:
      first: [{gap: 5mm}, {mask: d0}, {gap: 2cm}, {mask: d1}]
      second: [{gap: 1cm}, {mask: f0}, {aperture: [0.7mm, 0.9mm]}, {lens: -30cm}, {gap: 1cm}]
  - {gap: 1cm}
  - {lens: 5cm}
  - {gap: 3cm}
camera: {pitch: 20um, size: [40, 48]}
masks: {fill_factor: 0.9, unmodulated: 0.05}
tasks: [{name: first, data: first}, {name: second, data: second}]
train: {epochs: 4, batch: 16}
"""
PLATE = 0.9 * np.exp(0.3j * np.random.default_rng(0).normal(size=GRID))


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    write_set(folder / "first", train=96, test=30)
    write_set(folder / "second", classes=4, shape=(5, 8), train=96, test=32)
    np.save(folder / "plate.npy", PLATE)
    (folder / "bench.yaml").write_text(SPEC)
    return folder / "bench.yaml"


@pytest.fixture(scope="module")
def run(spec):
    """Its plate's file is gone, so whatever works on it needs only the run."""
    plate = shutil.copy(spec.with_name("plate.npy"), spec.with_name("gone.npy"))
    optonn("train", spec, "--out", spec.with_name("run"), f"--set=path.6.plate={plate}")
    plate.unlink()
    return spec.with_name("run")


def field_arguments(spec, folder, field=None):
    np.save(folder / "in.npy", PLATE.conj() if field is None else field)
    return "field", spec, folder / "in.npy", folder / "out.npy"


def field_of(spec, folder, *options, field=None):
    optonn(*field_arguments(spec, folder, field), *options)
    return np.load(folder / "out.npy")


def figures(result, name):
    return [task[name] for task in result["tasks"].values()]


def test_layers_train_like_their_path(tmp_path):
    gap = {"gap": "4cm"}
    arms = {t: [{"mask": f"{t}.0"}, gap, {"mask": f"{t}.1"}] for t in ("first", "second")}
    spec = write_spec(tmp_path, optics={"distance": "4cm"}, layers={"shared": 1, "per_task": 2})
    short = optonn("train", spec, "--out", tmp_path / "short")
    keys = yaml.safe_load(spec.read_text())
    del keys["layers"], keys["optics"]["distance"]
    keys["path"] = [gap, {"mask": "shared.0"}, gap, {"split": arms}, gap]
    spec.write_text(yaml.safe_dump(keys))
    assert optonn("train", spec, "--out", tmp_path / "long")["tasks"] == short["tasks"]
    np.testing.assert_equal(tensors_of(tmp_path / "long"), tensors_of(tmp_path / "short"))


@pytest.mark.parametrize(
    ("setting", "old", "new"),
    [
        ("path.10.gap=25mm", "{gap: 3cm}", "{gap: 25mm}"),
        ("path.7.first.2.gap=15mm", "{gap: 2cm}", "{gap: 15mm}"),
        ("path.7.split.second.3.lens=40cm", "-30cm", "40cm"),
        ("path.3.aperture=[0.3mm, 0.6mm]", "0.8mm", "[0.3mm, 0.6mm]"),
        ("path.7.second.2.aperture=0.4mm", "[0.7mm, 0.9mm]", "0.4mm"),
    ],
)
def test_setting_an_element_is_editing_it(spec, tmp_path, setting, old, new):
    edited = spec.with_name(f"{tmp_path.name}.yaml")
    edited.write_text(SPEC.replace(old, new))
    found = field_of(spec, tmp_path, "--set", setting)
    assert np.array_equal(found, field_of(edited, tmp_path))
    assert not np.array_equal(found, field_of(spec, tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lens: 200mm", "lense: 200mm", ":9: path: 'lense' is not one of: gap, mask, lens"),
        ("lens: 200mm", "lens: 200", ":9: path: lens: '200' has no unit"),
        ("lens: 200mm", "lens: 0mm", ":9: path: lens: 0mm is out of range"),
        ("lens: 200mm", "lens: 2m, gap: 1m", ":9: path: an element is one key"),
        ("gap: 2cm", "gap: -2cm", ":13: path: gap: -2cm is out of range"),
        ("mask: f0", "mask: A", ":14: path: the name 'A' is given twice"),
        ("mask: a", "mask: ", ":6: path: mask: expected a name"),
        ("plate.npy", "~", ":11: path: plate: expected a file"),
        ("plate.npy", "absent.npy", "absent.npy: No such file"),
        ("0.8mm", "[1mm]", ":8: path: aperture: expected a diameter, or [height, width]"),
        ("mask: f0", "split: {x: []}", ":14: path: a split cannot lie within another"),
        ("source:", "layers: {shared: 1}\nsource:", ":3: layers.shared: a path is given too"),
        ("fill_factor: 0.9", "fill_factor: 90", ":19: masks.fill_factor: 90 is out of range"),
        ("- {gap: 3cm}", "- {gap: 1mm}\n  " * 513, "the limit is 512 elements"),
        ("- {gap: 3cm}", "- {gap: 1mm}\n  " * 40, "gaps and lenses in a row"),
        ("- {gap: 3cm}", "- {plate: plate.npy}\n  " * 16, ":32: path: the limit is 16 plates"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_path_is_refused_at_its_line(spec, tmp_path, old, new, message):
    wrong = spec.with_name(f"{tmp_path.name}.yaml")
    wrong.write_text(SPEC.replace(old, new + "\n" * new.endswith("  ")))
    assert message in refusal(*field_arguments(wrong, tmp_path))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("path.11.gap=1cm", "no such element"),
        ("path.7.third.0.gap=1cm", "no such element"),
        ("path.1.gap=1cm", "that element is a mask"),
        ("path.0=1cm", "by its index and its key"),
        ("optics.distance=1cm", "a path is given too"),
    ],
)
def test_a_wrong_setting_is_refused(run, setting, message):
    assert message in refusal("eval", run, "--set", setting)


@pytest.mark.parametrize(
    "array",
    [
        PLATE.astype("c8"),
        np.asfortranarray(PLATE),
        PLATE.astype(">c16"),
        PLATE.real,
        PLATE.imag > 0,
    ],
    ids=["single", "fortran", "big-endian", "real", "bool"],
)
def test_plates_and_fields_as_people_save_them(spec, tmp_path, array):
    def through(values):
        np.save(tmp_path / "own.npy", values)
        return field_of(spec, tmp_path, f"--set=path.6.plate={tmp_path}/own.npy", field=values)

    assert through(array) == pytest.approx(through(np.ascontiguousarray(array, complex)), abs=1e-6)


@pytest.mark.parametrize(
    ("array", "of_plate", "of_field"),
    [
        (PLATE.T, "the shape is [28, 24]", "the fields are 28x24"),
        (np.where(np.eye(*GRID, 3), np.nan, PLATE), "[0, 3] is NaN", "[0, 3] is NaN"),
        (np.full((1, 1, *GRID), 0.5), "the shape is [1, 1, 24, 28]", "[count, rows, columns]"),
    ],
)
def test_wrong_plates_and_fields_are_refused(spec, tmp_path, array, of_plate, of_field):
    arguments = field_arguments(spec, tmp_path, array)
    assert re.search(rf"in\.npy: .*{re.escape(of_field)}", refusal(*arguments))
    np.save(tmp_path / "own.npy", array)
    found = refusal(*field_arguments(spec, tmp_path), f"--set=path.6.plate={tmp_path}/own.npy")
    assert re.search(rf"own\.npy: .*{re.escape(of_plate)}", found)


@pytest.mark.parametrize(
    "keys",
    [
        {"readout.arms": "gated"},
        {"optics.physics": "sampled", "optics.oversample": "auto", "masks.levels": 8},
        {"optics.physics": "periodic", "optics.oversample": "auto"},
        {"noise": "{shift: 5um, gap: 0.1mm, phase: 0.1, detector: 0.05, crosstalk: 0.02}"},
    ],
    ids=["gated", "levels", "periodic", "noise"],
)
def test_training_learns_and_resumes(spec, tmp_path, keys):
    arguments = "train", spec, "--out", tmp_path / "run", *sets(keys)
    trained = optonn(*arguments)
    assert min(figures(trained, "accuracy")) > 0.6  # chance is 1 in 3, and 1 in 4
    (tmp_path / "run/model.safetensors").write_bytes(b"damaged")
    assert optonn(*arguments, "--resume")["tasks"] == trained["tasks"]


def test_a_run_keeps_its_plate_and_agrees_with_the_reference(run):
    assert "plate.0" in tensors_of(run)
    assert readings(run) == pytest.approx(readings(run, "--device=reference"), rel=2e-3)
    views = {view["name"]: view for view in optonn("audit", run)["views"]}
    assert figures(views["faithful 4x"], "accuracy") == figures(optonn("eval", run), "accuracy")
    assert {"periodic", "sampled"} < set(views)


@pytest.mark.parametrize(
    ("key", "mild", "harsh"),
    [
        ("noise.phase", 0, 3),
        ("noise.detector", 0, 5),
        ("noise.photons", 0, 10),
        ("noise.reading", 0, 3),
        ("noise.splitter", 0, 0.5),
        ("noise.shift", "0um", "200um"),
        ("noise.gap", "0mm", "4.9mm"),
        ("noise.wavelength", "0nm", "250nm"),
        ("path.2.gap", "1cm", "4cm"),
        ("path.7.second.3.lens", "-30cm", "2cm"),
        ("source.waist", "0.5mm", "0.08mm"),
    ],
)
def test_sweeps_start_at_the_design_and_fall(run, tmp_path, key, mild, harsh):
    swept = optonn("sweep", run, f"--vary={key}={mild},{harsh}", "--draws=3", "--out", tmp_path)
    first, last = (figures(point, "mean") for point in swept["points"])
    assert first == pytest.approx(figures(optonn("eval", run), "accuracy"))
    assert sum(last) < sum(first)


@pytest.mark.parametrize("kind", ["slm", "stl", "gds", "npz"])
def test_an_export_holds_the_whole_bench(run, tmp_path, kind):
    written = export(run, tmp_path / "out", kind, {"masks.index": 1.5})
    assert np.load(tmp_path / "out/plate.0.npy") == pytest.approx(PLATE, abs=1e-6)
    assert optonn("eval", reimport(tmp_path / "out"))["tasks"] == written["tasks"]
    wanted = figures(optonn("eval", run), "efficiency")
    assert figures(written, "efficiency") == pytest.approx(wanted, rel=0.1)


def test_the_build_sheet_gives_every_distance(run, tmp_path):
    export(run, tmp_path / "out", "npz", {}, "--no-score")
    sheet = (tmp_path / "out/BUILD.md").read_text()
    rows = [
        [cell.strip() for cell in row[1:-1]]
        for row in csv.reader(sheet.splitlines(), delimiter="|")
    ]
    assert [row for row in rows if len(row) == 4][2:] == [
        ["input", "", "0", ""],
        ["Gaussian beam, waist 500um", "0", "0", ""],
        ["mask a", "10", "10", ""],
        ["aperture, 800um across", "10", "20", ""],
        ["lens, f = 20cm", "0", "20", ""],
        ["fixed plate, as in plate.0.npy", "10", "30", ""],
        ["even splitter", "0", "30", ""],
        ["mask d0", "5", "35", "first"],
        ["mask d1", "20", "55", "first"],
        ["combiner", "0", "55", "first"],
        ["mask f0", "10", "40", "second"],
        ["aperture, 700um high and 900um wide", "0", "40", "second"],
        ["lens, f = -30cm", "0", "40", "second"],
        ["combiner", "10", "50", "second"],
        ["lens, f = 5cm", "10", "65", ""],
        ["camera", "30", "95", ""],
    ]
    assert [row[6:] for row in rows if len(row) == 8][2:] == [
        [f"{row} to {row + height - 1}", f"{column} to {column + width - 1}"]
        for row, column, height, width in tensors_of(run)["detectors"]
    ]
    assert "90% active" in sheet and "5% of the field" in sheet


def drawn_texts(run):
    """Each with its box, at 7 units a letter."""
    optonn("report", run)
    svg = ElementTree.parse(run / "report/layout.svg").getroot()
    texts = []
    for text in svg.iterfind("{*}text"):
        width, y = 7 * len(text.text), float(text.get("y"))
        left = float(text.get("x")) - (text.get("text-anchor") != "start") * width / 2
        assert 0 <= left < float(svg.get("width")) - width and 10 < y < float(svg.get("height"))
        texts.append((text.text, left, left + width, y))
    for a, b in itertools.combinations(texts, 2):
        assert a[2] <= b[1] or b[2] <= a[1] or abs(a[3] - b[3]) >= 12, (a, b)
    return {text: left for text, left, _, _ in texts}


def test_the_bench_is_drawn_to_scale(run):
    left = drawn_texts(run)
    millimetres = {"a": 10, "plate gone.npy": 30, "d0": 35, "f0": 40, "lens, f = 5cm": 65}
    scale = 95 / (left["camera"] - left["input"])
    found = {name: (left[name] - left["input"]) * scale for name in millimetres}
    assert found == pytest.approx(millimetres, abs=0.02)


def test_crowded_and_odd_names_stay_text(tmp_path):
    names = ["<b>&amp;", "../up", "=1+1", "a|b *c*", 'it\'s "x"', "null", "maske ü", "x" * 63]
    arms = {name: [{"mask": f"{i}"}, {"gap": f"{i}mm"}] for i, name in enumerate(names[:4])}
    path = [element for name in names for element in ({"gap": "1mm"}, {"mask": name})]
    spec = write_spec(tmp_path, path=[*path, {"split": arms}, {"gap": "9cm"}], train={"epochs": 0})
    keys = yaml.safe_load(spec.read_text())
    del keys["layers"]
    spec.write_text(yaml.safe_dump(keys))
    run = tmp_path / "run"
    optonn("train", spec, "--out", run)
    assert yaml.safe_load((run / "spec.yaml").read_text())["path"][:16] == path
    assert {*names, *(f"arm {name}" for name in arms)} < set(drawn_texts(run))
    assert "<b>" not in (run / "report.html").read_text()
    export(run, tmp_path / "out", "slm", {}, "--no-score")
    assert len(list(tmp_path.glob("out/*.png"))) == len(list(run.glob("masks/*.png"))) == 12
    assert not re.search(r"(?<!\\)[<*]|a\|b", (tmp_path / "out/BUILD.md").read_text())
    assert set(tensors_of(reimport(tmp_path / "out"))) == set(tensors_of(run))
