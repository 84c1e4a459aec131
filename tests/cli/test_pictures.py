"""Picture files as cameras, phones and editors save them."""

import json

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from support import blobs, optonn, refusal, write_spec

IMAGE = blobs(1, 3, (36, 20), 2)[0][0]


def readings(run, *files):
    found = optonn("predict", run, *files, "--task=first")["predictions"]
    return np.array([one["readings"] for one in found])


def assert_like(run, array, *files):
    path = run.with_name("wanted.npy")
    np.save(path, array)
    wanted, *found = readings(run, path, *files)
    for file, own in zip(files, found, strict=True):
        assert own == pytest.approx(wanted, rel=1e-4), file.name


def test_tiff_in_every_layout(run, tmp_path):
    tifffile = pytest.importorskip("tifffile")
    colour, deep = np.dstack([IMAGE] * 3), IMAGE * np.uint16(257)
    for name, (array, options) in {
        "strips": (IMAGE, {"rowsperstrip": 5}),
        "tiles": (deep, {"tile": (16, 16), "compression": "zlib"}),
        "big": (deep, {"bigtiff": True, "byteorder": ">"}),
        "planes": (colour.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}),
        "negative": (~IMAGE, {"photometric": "miniswhite"}),
        "deep negative": (~deep, {"photometric": "miniswhite"}),
        "floats": (np.float32(IMAGE / 255), {}),
    }.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", array, **options)
    for mode in "L", "P", "RGB", "RGBA":
        Image.fromarray(IMAGE).convert(mode).save(tmp_path / f"{mode}.tif", compression="tiff_lzw")
    assert_like(run, IMAGE, *tmp_path.glob("*.tif"))
    Image.fromarray(IMAGE > 128).save(tmp_path / "fax.tiff", compression="group4")
    assert_like(run, IMAGE > 128, tmp_path / "fax.tiff")


def test_bad_tiffs_are_named(run, tmp_path):
    tifffile = pytest.importorskip("tifffile")
    path = tmp_path / "x.tif"
    tifffile.imwrite(path, np.stack([IMAGE] * 5))
    assert "x.tif: the TIFF is a stack" in refusal("predict", run, path)
    tifffile.imwrite(path, np.float32(IMAGE))
    assert "tasks.full_scale" in refusal("predict", run, path)
    tifffile.imwrite(path, IMAGE)
    for length in 6, 60, 500:
        path.write_bytes(path.read_bytes()[:-length])
        assert "x.tif: a damaged" in refusal("predict", run, path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_as_they_are_shown(run, tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    flat = IMAGE[:6, :4].repeat(8, 0).repeat(8, 1)  # JPEG keeps such blocks exactly
    files = [tmp_path / f"x.{kind}" for kind in ("png", "jpg", "tif")]
    for path in files:
        Image.fromarray(flat).save(
            path, exif=exif, quality=100, compression="jpeg" if path.suffix == ".tif" else None
        )
    Image.fromarray(flat).convert("P").save(palette := tmp_path / "p.tif", exif=exif)
    assert_like(run, np.array(ImageOps.exif_transpose(Image.open(files[0]))), *files, palette)


def test_a_motion_photo(run, tmp_path):
    still, moving = tmp_path / "still.jpg", tmp_path / "moving.jpg"
    Image.fromarray(IMAGE).save(still, progressive=True, comment=b"\xff\xd9")
    moving.write_bytes(still.read_bytes() + b"\0\0\0\x18ftypmp42\xff\xda\xff\xe1\xff\xff")
    first, second = readings(run, still, moving)
    assert (first == second).all()
    moving.write_bytes(still.read_bytes()[:-40])
    assert "cut short" in refusal("predict", run, moving)


def test_strokes_on_a_clear_ground_are_bright(run, tmp_path):
    alpha = np.where(IMAGE > 128, IMAGE, 0).astype(np.uint8)
    for name, ink in {"black": 0, "white": 255}.items():
        Image.fromarray(np.dstack([np.full_like(alpha, ink)] * 3 + [alpha])).save(
            tmp_path / f"{name}.png"
        )
    assert_like(run, alpha, *tmp_path.glob("*.png"))
    dim = IMAGE // 8  # an opaque picture is no drawing, however dark
    Image.fromarray(dim).convert("RGBA").save(tmp_path / "dim.png")
    assert_like(run, dim, tmp_path / "dim.png")


def write_folders(folder, images, names):
    for index, image in enumerate(images):
        own = folder / names[index % len(names)]
        own.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(own / f"{index}.png")
    return folder


def test_zeros_and_ones_are_a_mask(tmp_path):
    images, labels = blobs(12, 3, (6, 6), 0)
    masks = (images > 128).astype(np.uint8)
    np.savez(tmp_path / "bytes.npz", x=masks, y=labels)
    np.savez(tmp_path / "wide.npz", x=masks.astype(int), y=labels)
    folder = write_folders(tmp_path / "set", masks, "abc")

    def mean(path, *options):
        return optonn("data", "info", path, *options)["splits"]["all"]["mean"]

    for path in *tmp_path.glob("*.npz"), folder:
        assert mean(path) == pytest.approx(masks.mean())
        assert mean(path, "--set=tasks.full_scale=4") == pytest.approx(masks.mean() / 4)
    masks[0] *= 3  # counts of photons, then
    assert mean(write_folders(folder, masks, "abc")) == pytest.approx(masks.mean() / 255)
    assert "tasks.full_scale" in refusal("data", "info", folder, "--set=tasks.full_scale=2")


def test_numbered_folders_are_matched_by_name(tmp_path):
    images = blobs(60, 3, (6, 6), 0)[0]
    write_folders(tmp_path / "set", images, ["450", "532", "633"])
    spec = write_spec(tmp_path, tasks=[{"name": "own", "data": "set"}], train={"epochs": 20})
    optonn("train", spec, "--out", tmp_path / "run")
    shape = json.loads((tmp_path / "run/run.json").read_text())["tasks"][0]
    assert (shape["classes"], shape["class_names"]) == (3, ["450", "532", "633"])
    other = write_folders(tmp_path / "other", blobs(30, 3, (6, 6), 1)[0][2::3], ["0633"])
    assert optonn("eval", tmp_path / "run", f"--data=own={other}")["tasks"]["own"]["accuracy"] == 1
    (other / "0633").rename(other / "0")
    assert "class '0'" in refusal("eval", tmp_path / "run", f"--data=own={other}")


@pytest.mark.parametrize("family", ["diffractive", "mesh"])
def test_shrinking_on_the_way_in_changes_nothing(tmp_path, family):
    images, labels = blobs(36, 3, (50, 70), 0)
    write_folders(tmp_path / "set/train", images[:24], "012")
    write_folders(tmp_path / "set/test", images[24:], "012")
    grid = "optics: {grid: 24, physics: sampled}, " * (family == "diffractive")
    spec = tmp_path / "spec.yaml"
    spec.write_text(
        f"{{model: {family}, {grid}tasks: [{{name: first, data: set}}], train: {{epochs: 1}}}}"
    )
    score = optonn("train", spec, "--out", tmp_path / "run")["tasks"]["first"]
    assert max(json.loads((tmp_path / "run/run.json").read_text())["tasks"][0]["image_size"]) <= 12
    np.savez(tmp_path / "whole.npz", x=images[24:], y=labels[24:])
    whole = optonn("eval", tmp_path / "run", f"--data=first={tmp_path / 'whole.npz'}")
    assert whole["tasks"]["first"] == pytest.approx(score, rel=1e-5)
    assert_like(tmp_path / "run", images[24], tmp_path / "set/test/0/0.png")
    assert optonn("data", "info", tmp_path / "set")["image_size"] == [50, 70]
