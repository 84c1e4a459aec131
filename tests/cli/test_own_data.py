"""Users' own data sets, written by NumPy, Pillow and the csv module."""

import csv
import re

import numpy as np
import pytest
from PIL import Image
from support import blobs, execute, idx_bytes, optonn, refusal, write_set, write_spec

SHAPE, NAMES = (8, 8), ["<b>ant", "=bee", 'c,"at']
SPLITS = {"train": blobs(60, 3, SHAPE, 0), "test": blobs(30, 3, SHAPE, 1)}


def write_npz(folder, keys="x_{} y_{}", images=lambda x: x, labels=lambda y: y):
    arrays = {}
    for split, (x, y) in SPLITS.items():
        arrays |= dict(zip(keys.format(split, split).split(), (images(x), labels(y)), strict=True))
    np.savez_compressed(folder / "set.npz", **arrays)
    return folder / "set.npz"


def write_npy(folder):
    for name, array in np.load(write_npz(folder)).items():
        np.save(folder / f"{name.upper()}.npy", array)
    (folder / "set.npz").unlink()
    return folder


def write_csv(folder, header=None, row=lambda x, y: [y, *x], **dialect):
    for split, (images, labels) in SPLITS.items():
        with open(folder / f"my_{split}.csv", "w") as file:
            writer = csv.writer(file, **dialect)
            writer.writerows([header] if header else [])
            writer.writerows(row(x.ravel(), y) for x, y in zip(images, labels, strict=True))
    return folder


def write_pictures(folder, suffix="png", names="012", convert=Image.fromarray):
    for split, (images, labels) in SPLITS.items():
        for index, (image, label) in enumerate(zip(images, labels, strict=True)):
            own = folder / split.title() / names[label]
            own.mkdir(parents=True, exist_ok=True)
            convert(image).save(own / f"{index}.{suffix}")
            (own / ".DS_Store").touch()
            (own / "Thumbs.db").touch()
    return folder


def write_emnist(folder):
    for split, (x, y) in SPLITS.items():
        (folder / f"emnist-letters-{split}-images-idx3-ubyte").write_bytes(idx_bytes(x.mT))
        (folder / f"emnist-letters-{split}-labels-idx1-ubyte").write_bytes(idx_bytes(y + 1))
    (folder / "emnist-digits-train-images-idx3-ubyte").touch()
    return folder / "emnist-letters"


PIXELS = [f"pixel{i}" for i in range(64)]
FORMS = {
    "keras": write_npz,
    "medmnist": lambda f: write_npz(
        f, "{}_images {}_labels", lambda x: np.stack([x] * 3, -1), lambda y: y[:, None]
    ),
    "torch": lambda f: write_npz(
        f, images=lambda x: np.stack([x / 255] * 3, 1), labels=lambda y: np.eye(3)[y]
    ),
    "flat": lambda f: write_npz(f, images=lambda x: x.reshape(-1, 64).astype(np.int64)),
    "npy": write_npy,
    "kaggle": lambda f: write_csv(f, ["label", *PIXELS]),
    "no header": write_csv,
    "remarks": lambda f: write_csv(f, ["label", *PIXELS, "note"], lambda x, y: [y, *x, "seen"]),
    "accents": lambda f: write_csv(
        f, None, lambda x, y: [*x, ["a", "b", ["\xe9", "e\u0301"][x[0] % 2]][y]]
    ),
    "label last": lambda f: write_csv(f, None, lambda x, y: [*x, y], delimiter="\t"),
    "decimal commas": lambda f: write_csv(
        f,
        ["Id", *(f"{r + 1}x{c + 1}" for r in range(8) for c in range(8)), "Class"],
        lambda x, y: [7, *(str(v / 255).replace(".", ",") for v in x), NAMES[y]],
        delimiter=";",
    ),
    "png": write_pictures,
    "16 bits": lambda f: write_pictures(f, convert=lambda x: Image.fromarray(x * np.uint16(257))),
    "bmp": lambda f: write_pictures(f, "BMP", NAMES, lambda x: Image.fromarray(x).convert("RGB")),
    "emnist": write_emnist,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_lossless_form_gives_the_same_score(trained, tmp_path, form):
    path = FORMS[form](tmp_path)
    plain = write_set(tmp_path / ".plain", shape=SHAPE, train=60, test=30)
    wanted, found = (optonn("data", "info", source) for source in (plain, path))
    assert (found["classes"], found["image_size"]) == (3, [8, 8])
    wanted, found = wanted["splits"]["train"], found["splits"]["train"]
    assert found.pop("per_class") == wanted.pop("per_class")
    assert found == pytest.approx(wanted)
    wanted, found = (optonn("eval", trained / "run", f"--data=first={s}") for s in (plain, path))
    assert found["tasks"]["first"] == pytest.approx(wanted["tasks"]["first"], rel=1e-6)


def test_arrays_beside_pictures_are_ambiguous(tmp_path):
    write_npz(write_pictures(tmp_path))
    assert "could be meant" in refusal("data", "info", tmp_path)


def test_cifar(tmp_path):
    records = np.random.default_rng(0).integers(0, 256, (30, 3073), np.uint8)
    records[:, 0] = np.arange(30) % 10
    for name, part in zip(
        ("data_batch_1", "data_batch_2", "test_batch"), np.split(records, 3), strict=True
    ):
        part.tofile(tmp_path / f"{name}.bin")
    (tmp_path / "batches.meta.txt").write_text("\n".join("jihgfedcba") + "\n\n")
    info = optonn("data", "info", tmp_path)
    luma = records[:20, 1:].reshape(20, 3, -1).mean((0, 2)) @ [0.299, 0.587, 0.114] / 255
    assert info["splits"]["train"]["mean"] == pytest.approx(luma) and info["class_names"][0] == "j"
    records[0, :-1].tofile(tmp_path / "test_batch.bin")
    assert "test_batch.bin" in refusal("data", "info", tmp_path)


def test_named_classes_mixed_sizes_and_jpeg(tmp_path):
    folder = write_pictures(tmp_path / "set", "jpg", NAMES)
    Image.new("RGB", (20, 11)).save(folder / "Train" / NAMES[0] / "odd.png")
    spec = write_spec(tmp_path, tasks=[{"name": "own", "data": "set"}], train={"epochs": 20})
    done = execute("train", spec, "--out", tmp_path / "run")
    assert "resized 1 of 61" in done.stderr and "left out 3 files" in done.stderr
    picture = folder / "Test" / NAMES[1] / "1.jpg"
    assert optonn("predict", tmp_path / "run", picture)["predictions"][0]["class_name"] == NAMES[1]
    (folder / "Test" / NAMES[0]).rename(tmp_path / "moved")
    assert (
        optonn("eval", tmp_path / "run", f"--data=own={folder}")["tasks"]["own"]["accuracy"] > 0.9
    )
    (tmp_path / "moved").rename(folder / "Test/dog")
    assert "'dog'" in refusal("eval", tmp_path / "run", f"--data=own={folder}")


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp"])
def test_an_unreadable_picture_is_named(tmp_path, suffix):
    path = write_pictures(tmp_path, suffix) / f"Train/2/59.{suffix}"
    path.write_bytes(path.read_bytes()[:-20])
    assert str(path) in refusal("data", "info", tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cells: cells[:-1], "64 cells"),
        (lambda cells: ["-1", *cells[1:]], r"column 1 \(label\): -1 is not"),
        (lambda cells: ["#N/A", *cells[1:]], "'#N/A'"),
        (lambda cells: [*cells[:-1], "300"], "scale is unclear"),
        (lambda cells: [*cells[:-1], "nan"], r"column 65 \(pixel63\)"),
    ],
)
@pytest.mark.parametrize("line", [1, 40])
def test_a_bad_row_is_named(tmp_path, change, message, line):
    path = write_csv(tmp_path, ["label", *PIXELS]) / "my_train.csv"
    lines = path.read_text().splitlines()
    lines[line] = ",".join(change(lines[line].split(",")))
    path.write_text("\n".join(lines))
    assert re.search(f"my_train.csv:{line + 1}: .*{message}", refusal("data", "info", tmp_path))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"images": lambda x: x * 1.0}, r"x_test: .*see \[\d+, \d, \d\].*unclear"),
        ({"labels": lambda y: y[1:]}, "y_test: the labels have shape"),
        ({"labels": lambda y: y + (len(y) == 30)}, "test label 2 is 3"),
        ({"labels": lambda y: np.ones((len(y), 3))}, "not one-hot"),
        ({"keys": "a{} b{}"}, "name the arrays"),
    ],
)
def test_bad_arrays_are_named(tmp_path, changes, message):
    assert re.search(f"set.npz.*{message}", refusal("data", "info", write_npz(tmp_path, **changes)))


def test_a_table_of_features_trains_a_mesh(train, tmp_path):
    features = np.random.default_rng(0).normal(size=(600, 3)).round(3)
    kinds = np.where(features[:, 0] > features[:, 2], "up", "down")
    rows = [["a", "b", "c", "kind"], *([*x, y] for x, y in zip(features, kinds, strict=True))]
    path = tmp_path / "table.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert train("run", {"tasks.blobs.data": path})["tasks"]["blobs"]["accuracy"] > 0.9
    np.save(tmp_path / "x.npy", features)
    np.savetxt(tmp_path / "x.csv", features, delimiter=",")
    found = optonn("predict", tmp_path / "run", path, tmp_path / "x.npy", tmp_path / "x.csv")
    names = np.array([one["class_name"] for one in found["predictions"]]).reshape(3, -1)
    assert (names == names[0]).all() and np.mean(names[0] == kinds) > 0.9
    np.save(tmp_path / "x.npy", features[:, :2])
    assert "takes 3 features" in refusal("predict", tmp_path / "run", tmp_path / "x.npy")
    spec = write_spec(tmp_path, tasks=[{"name": "a", "data": "table.csv"}])
    assert "masks need images" in refusal("train", spec, "--out", tmp_path / "masks")
