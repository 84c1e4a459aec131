"""Tables of features: which column is what, matching by name, and standardising."""

import csv
import gzip
import json
import re

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import execute, optonn, refusal, sets

ROWS = 90
LABELS = np.arange(ROWS) % 3
UNIT = np.eye(3)[LABELS] + np.random.default_rng(0).normal(0, 0.1, (ROWS, 3))
A, B, C = (UNIT * [0.01, 1, 1000] + [5, -3, 20000]).round(5).T
KINDS = np.array(["cat", "dog", "emu"])[LABELS]
SITES = np.array(["north", "South"])[np.arange(ROWS) % 2]
NUMBERS = np.arange(ROWS) + 1
SPEC = """
model: mesh
layers: [{outputs: 32}, {}]
tasks: [{name: t, data: t.csv}]
train: {epochs: 100, batch: 16}
"""


def write(path, header, *columns, separator=","):
    lines = [header] * bool(header) + [
        separator.join(map(str, r)) for r in zip(*columns, strict=True)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def train(folder, name="run", keys=None):
    (folder / "spec.yaml").write_text(SPEC)
    return optonn("train", folder / "spec.yaml", "--out", folder / name, *sets(keys or {}))[
        "tasks"
    ]["t"]


def readings(run, path):
    return np.array([one["readings"] for one in optonn("predict", run, path)["predictions"]])


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A run on numbers of unlike sizes, words, and a missing cell."""
    folder = tmp_path_factory.mktemp("mixed")
    write(folder / "t.csv", "a,=Site,b,c (µm),label", A, SITES, ["NA", *B[1:]], C, KINDS)
    assert train(folder)["accuracy"] == 1
    return folder


@pytest.mark.parametrize(
    ("header", "columns", "label", "inputs"),
    [
        ("", (NUMBERS, A, B, LABELS), 3, [1, 2]),
        ("", (LABELS + 3, A, B), 0, [1, 2]),
        ("", (A, LABELS * 2 - 1 + (LABELS == 0), B), 1, [0, 2]),
        ("", (LABELS % 2 * 2 - 1, A, B), 0, [1, 2]),
        ("", (NUMBERS % 2, A, B, KINDS), 3, [0, 1, 2]),
        ("a,no,b,grade", (A, np.random.default_rng(0).permutation(ROWS), B, LABELS), 3, [0, 2]),
        ("file,a,b,kind", ([f"s{i}.png" for i in NUMBERS], A, B, KINDS), 3, [1, 2]),
        ('"a","b","kind"', (NUMBERS, A, B, KINDS), 3, [1, 2]),
        ("400,410,425,label", (A, C, B, LABELS), 3, [0, 1, 2]),
        ("400,410,425,kind", (A, C, B, KINDS), 3, [0, 1, 2]),
        ("0,1,2,3", (A, C, B, LABELS), 3, [0, 1, 2]),
        ("90,3,one,two", (A, B, C, A, LABELS), 4, [0, 1, 2, 3]),
        ("a,b,label\n-,-,-", (A, B, LABELS), 2, [0, 1]),
        ("a,note,label", (A, ['"two\nlines, ""so"""', '5" wide'] * 45, LABELS), 2, [0, 1]),
        ("site,class", (SITES, KINDS), 1, [0]),
        ("", (["?", *A[1:]], LABELS, ["", *B[1:-1], ""]), 1, [0, 2]),
    ],
)
def test_one_plausible_reading(tmp_path, header, columns, label, inputs):
    info = optonn("data", "info", write(tmp_path / "t.csv", header, *columns))
    assert (info["columns"]["label"], info["columns"]["inputs"]) == (label, inputs)
    assert info["splits"]["all"]["samples"] == ROWS
    assert info["classes"] == len(set(columns[label]))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("a,class,target", (A, LABELS, LABELS % 2)),
        ("a,one,two", (A, LABELS, LABELS % 2)),
        ("site,a,grade", (SITES, A, LABELS)),
        ("site,a,kind", (SITES, A, KINDS)),
        ("", (NUMBERS, A, B)),
    ],
)
def test_doubt_names_the_key(tmp_path, header, columns):
    assert "tasks.label" in refusal("data", "info", write(tmp_path / "t.csv", header, *columns))


def test_the_keys_settle_it(tmp_path):
    path = write(tmp_path / "t.csv", "A,One,Two,B", A, LABELS, LABELS % 2, B)
    for label, columns in ("two", "[b, A]"), (2, "[3, 0]"):
        info = optonn("data", "info", path, *sets({"tasks.label": label, "tasks.columns": columns}))
        assert (info["classes"], info["columns"]["names"]) == (2, ["b", "a"])
    assert "no column 'three'" in refusal("data", "info", path, "--set=tasks.label=three")
    assert "twice" in refusal("data", "info", path, "--set=tasks.columns=[a, 0]")
    assert "train.rate" in refusal("data", "info", path, "--set=train.rate=1")


def test_a_square_number_of_columns(tmp_path):
    values = np.random.default_rng(0).random((64, ROWS)).round(3)
    path = write(tmp_path / "t.csv", "", LABELS, *values)
    assert "tasks.columns" in refusal("data", "info", path)
    assert optonn("data", "info", path, "--set=tasks.columns=features")["image_size"] == [1, 64]
    assert optonn("data", "info", path, "--set=tasks.columns=pixels")["image_size"] == [8, 8]
    assert optonn("data", "info", write(path, "", LABELS, *(values - 0.5)))["table"]
    write(path, "", LABELS, *(values * 4000).round())
    info = optonn("data", "info", path, "--set=tasks.full_scale=4095")
    assert info["splits"]["all"]["mean"] == pytest.approx((values * 4000).round().mean() / 4095)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*A[:7], "abc", *A[8:]], r":9: column 1 \(a\): 'abc'"),
        ([*A[:7], "inf", *A[8:]], r":9: column 1 \(a\): 'inf'"),
        ([f"{value} kg" for value in np.repeat(A[:45], 2)], r":2: column 1 \(a\): '.* kg'"),
    ],
)
def test_a_slip_is_no_category(tmp_path, cells, message):
    path = write(tmp_path / "t.csv", "a,b,label", cells, B, LABELS)
    assert re.search(message, refusal("data", "info", path))


def test_a_lone_word_is_pointed_out(tmp_path):
    path = write(tmp_path / "t.csv", "a,site,label", A, ["north.", *SITES[1:]], LABELS)
    assert "'north.' only once" in execute("data", "info", path).stderr


def test_a_slip_in_the_first_row_is_no_header(tmp_path):
    path = write(tmp_path / "t.csv", "", ["#DIV/0!", *A[1:]], B, A, C, LABELS + 30000)
    assert ":1: column 1: '#DIV/0!'" in refusal("data", "info", path)


def test_zipped_and_oddly_named_tables(tmp_path):
    plain = write(tmp_path / "t.csv", "a,b,label", A, B, LABELS)
    (tmp_path / "set").mkdir()
    zipped = tmp_path / "set/train.csv.gz"
    zipped.write_bytes(gzip.compress(plain.read_bytes()))
    odd = write(tmp_path / "zip.train", "", A, B, LABELS, separator=" ")
    for path in zipped, zipped.parent, odd:
        assert optonn("data", "info", path)["splits"] == optonn("data", "info", plain)["splits"]
    zipped.write_bytes(zipped.read_bytes()[:-30])
    assert "cut short" in refusal("data", "info", zipped)


def test_columns_and_words_are_matched_by_name(mixed, tmp_path):
    wanted = readings(mixed / "run", mixed / "t.csv")
    gap, upper = ["", *B[1:]], np.char.upper(SITES)
    moved = write(
        tmp_path / "a.csv", "Label;C (µm);more;B;=site;A", KINDS, C, A, gap, upper, A, separator=";"
    )
    bare = write(tmp_path / "b.csv", "", A, SITES, gap, C)
    assert (readings(mixed / "run", moved) == wanted).all()
    assert (readings(mixed / "run", bare) == wanted).all()
    one = write(tmp_path / "c.csv", "c (µm),b,a,=site", C[1:2], B[1:2], A[1:2], SITES[1:2])
    assert readings(mixed / "run", one) == pytest.approx(wanted[1:2], abs=1e-5)
    assert optonn("eval", mixed / "run", f"--data=t={moved}")["tasks"]["t"]["accuracy"] == 1
    write(moved, "a,=site,b,c (mm),label", A, SITES, B, C, KINDS)
    assert "no column 'c (" in refusal("predict", mixed / "run", moved)
    write(moved, "a,=site,b,c (µm)", A, ["east", *SITES[1:]], B, C)
    assert "no 'east'" in execute("predict", mixed / "run", moved).stderr


def test_a_test_file_follows_its_training_file(tmp_path):
    write(tmp_path / "set/train.csv", "a,b,c,nm", *(x[:60] for x in (A, B, C, 450 + 557 * LABELS)))
    rest = (np.arange(ROWS) >= 60) & (LABELS > 0)
    write(
        tmp_path / "set/test.csv", "nm,c,a,b", *(x[rest] for x in (450.0 + 557 * LABELS, C, A, B))
    )
    assert train(tmp_path, keys={"tasks.t.data": tmp_path / "set"}) == {
        "accuracy": 1,
        "samples": 20,
    }
    first = optonn("predict", tmp_path / "run", tmp_path / "set/test.csv")["predictions"][0]
    assert (first["class"], first["class_name"]) == (1, "1007")


def test_named_pixels_go_by_their_names(tmp_path, run):
    pixels = np.random.default_rng(0).integers(0, 256, (64, 3))
    order = sorted(range(64), key=str)
    paths = [
        write(tmp_path / f"{k}.csv", ",".join(f"pixel{i}" for i in own), *pixels[own])
        for k, own in enumerate((list(range(64)), order))
    ]
    found = optonn("predict", run, *paths, "--task=first")["predictions"]
    assert [one["readings"] for one in found[:3]] == [one["readings"] for one in found[3:]]


def test_scaling_comes_from_the_training_split_alone(tmp_path):
    write(tmp_path / "set/train.csv", "a,b,same,label", A, B, [7] * ROWS, LABELS)
    write(tmp_path / "set/test.csv", "a,b,same,label", A + 100, B, C, LABELS)
    train(
        tmp_path, keys={"tasks.t.data": tmp_path / "set", "train.validation": 0, "train.epochs": 1}
    )
    tensors = load_file(tmp_path / "run/model.safetensors")
    assert tensors["input.offset"] == pytest.approx([A.mean(), B.mean(), 7])
    assert tensors["input.scale"] == pytest.approx([1 / A.std(), 1 / B.std(), 0], rel=1e-4)


def test_the_bias_tells_near_from_far(tmp_path):
    distance = np.random.default_rng(0).uniform(0, 1, 300) ** 0.5
    distance = distance[abs(distance - 0.9) > 0.03]
    write(tmp_path / "t.csv", "r,label", distance, (distance > 0.9) * 1)
    assert train(tmp_path)["accuracy"] == 1  # the mean is 0.67, so a line through it would not do


@pytest.mark.parametrize("kind", ["dac", "netlist", "npz"])
def test_exports_say_how_to_drive_the_inputs(mixed, tmp_path, kind):
    optonn("export", mixed / "run", f"--format={kind}", "--out", tmp_path / "files")
    if kind != "netlist":
        optonn("import", tmp_path / "files", "--out", tmp_path / "back")
        wanted = readings(mixed / "run", mixed / "t.csv")
        assert readings(tmp_path / "back", mixed / "t.csv") == pytest.approx(wanted, abs=1e-4)
    tensors = load_file(mixed / "run/model.safetensors")
    if kind == "npz":
        assert (
            np.load(tmp_path / "files/model.npz")["input.scale"] == tensors["input.scale"]
        ).all()
        return
    rows = list(csv.DictReader((tmp_path / "files/inputs.csv").read_text().splitlines()))
    assert [(row["kind"], row["column"], row["name"], row["level"]) for row in rows[:3]] == [
        ("number", "0", "a", ""),
        ("level", "1", "'=site", "north"),
        ("level", "1", "'=site", "south"),
    ]
    assert rows[-1]["kind"] == "bias" and len(rows) == 6
    for name in "offset", "scale":
        assert (np.float32([row[name] for row in rows[:-1]]) == tensors[f"input.{name}"]).all()


def test_the_stored_scaling_and_weights_give_the_readings(tmp_path):
    path = write(tmp_path / "t.csv", "a,b,c,label", A, B, C, LABELS)
    train(tmp_path, keys={"train.method": "float"})
    own = load_file(tmp_path / "run/model.safetensors")
    inputs = np.c_[
        (np.float32([A, B, C]).T - own["input.offset"]) * own["input.scale"], np.ones(ROWS)
    ]
    outputs = np.maximum(inputs @ own["weight.0"][:32, :4].T, 0) @ own["weight.1"][:3, :32].T
    assert readings(tmp_path / "run", path) == pytest.approx(outputs, abs=1e-3)


@pytest.mark.parametrize("version", [1, 2])
def test_a_later_run_starts_from_the_same_function(tmp_path, version):
    path = write(tmp_path / "t.csv", "a,b,c,label", *UNIT.round(4).T, LABELS + 1)
    train(tmp_path, keys={"train.method": "float", "format": version})
    columns = (UNIT.round(4) + 1).T
    order = [2, 0, 1] if version > 1 else [0, 1, 2]
    other = write(
        tmp_path / "u.csv",
        ",".join([*("abc"[i] for i in order), "label"]),
        *columns[order],
        LABELS + 1,
    )
    train(
        tmp_path,
        "later",
        {"train.method": "float", "train.from": tmp_path / "run", "tasks.t.data": other},
    )
    assert readings(tmp_path / "later", path) == pytest.approx(
        readings(tmp_path / "run", path), abs=2e-3
    )


def test_a_damaged_list_of_columns_is_refused(mixed, tmp_path):
    optonn("export", mixed / "run", "--format=dac", "--out", tmp_path / "files")
    path = tmp_path / "files/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["shapes"][0]["columns"]["inputs"][0] = 99
    path.write_text(json.dumps(manifest))
    assert "damaged" in refusal("import", path.parent, "--out", tmp_path / "back")
