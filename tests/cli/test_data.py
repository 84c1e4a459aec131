"""Data sets and image files."""

import gzip
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from support import blobs, idx_bytes, optonn, refusal, write_set, write_spec

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"


def test_idx_in_every_form_reads_the_same(tmp_path):
    plain, zipped = write_set(tmp_path / "plain"), write_set(tmp_path / "zipped", zipped=True)
    dotted = shutil.copytree(plain, tmp_path / "dotted")
    for path in list(dotted.iterdir()):
        path.rename(dotted / path.name.replace("-idx", ".idx").upper())
    (dotted / f"._{IMAGES}").write_text("left by a file manager")
    both = shutil.copytree(zipped, shutil.copytree(plain, tmp_path / "both"), dirs_exist_ok=True)
    floats = shutil.copytree(plain, tmp_path / "floats")
    images, labels = blobs(240, 3, (6, 6), 0)
    (floats / IMAGES).write_bytes(idx_bytes((images / 255).astype(np.float32)))
    (floats / LABELS).write_bytes(idx_bytes(labels.astype(np.int32)))
    for folder in plain, zipped, dotted, both, floats:
        info = optonn("data", "info", folder)
        assert (info["classes"], info["image_size"], info["splits"]["test"]["samples"]) == (
            3,
            [6, 6],
            60,
        )
        assert info["splits"]["train"]["mean"] == pytest.approx(images.mean() / 255)
        assert info["splits"]["train"]["per_class"] == [80, 80, 80]


def test_a_set_without_splits(tmp_path):
    spec = write_spec(tmp_path, tasks=[{"name": "only", "data": f"first/{IMAGES}"}])
    assert optonn("train", spec, "--out", tmp_path / "run")["tasks"]["only"]["samples"] == 40
    scored = optonn("eval", tmp_path / "run", "--data", f"only={tmp_path / 'first' / IMAGES}")
    assert scored["tasks"]["only"]["samples"] == 240


def test_known_names_are_searched_for(tmp_path):
    nowhere = {"OPTONN_DATA": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert "OPTONN_DATA" in refusal("data", "info", "mnist", env=nowhere)
    write_set(tmp_path / "fashion-mnist")
    assert optonn("data", "info", "fashion-mnist", env=nowhere)["classes"] == 3


@pytest.mark.heavy
def test_drawn_digits_say_that_they_are_generated():
    info = optonn("data", "info", "drawn-digits")
    assert "generated" in info["description"] and info["splits"]["test"]["per_class"] == [1000] * 10


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (IMAGES, lambda content: content[:-5], "cut short"),
        (IMAGES, lambda content: content[:9], "cut short"),
        (IMAGES, lambda content: content + b"x", "holds more"),
        (IMAGES, lambda content: gzip.compress(content)[:-300], "cut short"),
        (IMAGES, lambda content: gzip.compress(content)[:-8] + bytes(8), "damaged"),
        (IMAGES, lambda content: content[:4] + b"\x7f\xff\xff\xff" + content[8:], "cannot hold"),
        (IMAGES, lambda content: b"<html>Not found</html>", "not an IDX file"),
        (
            IMAGES,
            lambda content: idx_bytes(np.full((240, 6, 6), 7, np.float32)),
            "scale is unclear",
        ),
        (LABELS, lambda content: idx_bytes(np.zeros(239, np.uint8)), "239.*240 images"),
        (LABELS, lambda content: idx_bytes(np.arange(240, dtype=np.int32) - 1), "label 0 is -1"),
    ],
)
def test_bad_data_names_the_file(tmp_path, name, change, message):
    path = write_set(tmp_path / "set") / name
    path.write_bytes(change(path.read_bytes()))
    assert re.search(f"{name}.*{message}", refusal("data", "info", path.parent))


def test_missing_and_ambiguous_files(tmp_path):
    folder = write_set(tmp_path / "set")
    shutil.copy(folder / IMAGES, folder / f"other-{IMAGES}")
    assert "could be meant" in refusal("data", "info", folder)
    assert "no file of labels" in refusal("data", "info", folder / f"other-{IMAGES}")
    (tmp_path / "empty").mkdir()
    assert "no data set found" in refusal("data", "info", tmp_path / "empty")


def test_one_image_in_every_form_gives_the_same_readings(run, tmp_path):
    image = blobs(1, 3, (6, 6), 2)[0][0]
    arrays = [
        image,
        image[None],
        image[None, :, :, None],
        image[None, None],
        image / 255,
        image.astype(np.int64),
        np.asfortranarray(image),
        (image / 255).astype(">f4"),
        np.dstack([image] * 3)[None],
    ]
    for index, array in enumerate(arrays):
        np.save(tmp_path / f"{index}.npy", array)
    for mode in "L", "RGB", "RGBA", "LA", "P":
        Image.fromarray(image).convert(mode).save(tmp_path / f"{mode}.PNG")
    Image.fromarray(image.astype(np.uint16) * 257).save(tmp_path / "deep.PNG")
    files = [*tmp_path.glob("*.npy"), *tmp_path.glob("*.PNG")]
    found = optonn("predict", run, *files, "--task", "first")["predictions"]
    assert [p["file"] for p in found] == list(map(str, files)) and len(found) == 15
    for prediction in found:
        assert prediction["readings"] == pytest.approx(found[0]["readings"], rel=1e-5)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.full((6, 6), 200.0), "scale is unclear"),
        (np.full((6, 6), -0.5), "scale is unclear"),
        (np.full((6, 6), np.inf), "infinite"),
        (np.ones((2, 3, 6, 6), complex), "give .rows, columns"),
        (np.ones(36), "not a set of images"),
        (np.ones((0, 6, 6)), "not a set of images"),
        (np.ones((6, 6, 3)), "could be one image"),
    ],
)
def test_unclear_images_are_refused(run, tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    assert re.search(f"x.npy: .*{message}", refusal("predict", run, tmp_path / "x.npy"))


def test_damaged_image_files_never_crash(run, tmp_path):
    image = blobs(1, 3, (6, 6), 2)[0][0]
    np.save(tmp_path / "x.npy", image)
    Image.fromarray(image).save(tmp_path / "x.png")
    for path in tmp_path / "x.npy", tmp_path / "x.png":
        content = path.read_bytes()
        for length in np.random.default_rng(0).integers(0, len(content), 8):
            path.write_bytes(content[:length])
            assert path.name in refusal("predict", run, path)
