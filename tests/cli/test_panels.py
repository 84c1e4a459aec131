"""What an SLM needs stated, its vendors' files, and its measured response."""

import shutil

import numpy as np
import pytest
from exports import (
    COLUMNS,
    RISING,
    ROWS,
    TURN,
    apart,
    export,
    import_refusal,
    make_design,
    phases,
    reimport,
)
from PIL import Image
from support import ROOT, optonn, readings, refusal, sets, write_spec

STORED = ROOT / "tests/stored"
TEN_BITS = {"slm.bits": 10}
FLATNESS = np.random.default_rng(0).integers(0, 256, (ROWS, COLUMNS))  # in 256ths of a turn


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return make_design(tmp_path_factory.mktemp("design"))


def santec_colours(greys):
    return np.dstack([greys // 128 * 32, greys // 16 % 8 * 32, greys % 16 * 16]).astype(np.uint8)


def numbered(values, first=0, separator=",", corner="Y/X"):
    rows = [[corner, *range(first, first + values.shape[1])]]
    rows += [[number, *row] for number, row in enumerate(values, first)]
    return "".join(separator.join(map(str, row)) + "\r\n" for row in rows)


def bare(values):
    return "\n".join(",".join(map(str, row)) for row in values)


def save(folder, name, content):
    if isinstance(content, str):
        (folder / name).write_text(content)
    else:
        Image.fromarray(content).save(folder / name)
    return folder / name


def slm_refusal(run, folder, keys):
    return refusal("export", run, "--format=slm", "--out", folder / "x", *sets(keys))


def test_ten_bits_are_written_in_santecs_forms_and_read_from_each(design, tmp_path):
    out = tmp_path / "out"
    export(design, out, "slm", TEN_BITS, "--no-score")
    greys = np.array(Image.open(out / "shared.0.png")).astype(int)
    assert apart(greys * TURN / 1024, phases(design)) <= TURN / 2048 + 1e-6
    assert np.array_equal(Image.open(out / "shared.0.bmp"), santec_colours(greys))
    assert (out / "shared.0.csv").read_bytes().decode() == numbered(greys)

    save(out, "shared.0.csv", numbered(greys[::-1]))
    assert apart(phases(reimport(out)), greys[::-1] * TURN / 1024) < 1e-6
    save(out, "shared.0.bmp", santec_colours(1023 - greys))
    assert "both" in import_refusal(out)
    (out / "shared.0.csv").unlink()
    assert apart(phases(reimport(out)), (1023 - greys) * TURN / 1024) < 1e-6
    save(out, "shared.0.bmp", (greys // 4).astype(np.uint8))
    assert "saved with 8 bits" in import_refusal(out)
    (out / "shared.0.bmp").unlink()
    greys[2, 3] = 1024
    save(out, "shared.0.csv", numbered(greys))
    assert "row 2, column 3 is 1024" in import_refusal(out)


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("8-bit.png", FLATNESS.astype(np.uint8), {}),
        ("16-bit.png", (FLATNESS * 256).astype(np.uint16), {}),
        ("10-bit.png", (FLATNESS * 4).astype(np.uint16), {}),
        ("12-bit.png", (FLATNESS * 16).astype(np.uint16), {"slm.flatness_2pi": 4096}),
        ("santec.bmp", santec_colours(FLATNESS * 4), {}),
        ("santec.csv", numbered(FLATNESS * 4), {}),
        ("sheet.CSV", "Panel 7\n\n" + numbered(FLATNESS * 4, 1, ";", ""), {}),
        ("bare.txt", bare(FLATNESS * 4), {}),
        ("radians.csv", bare(FLATNESS * TURN / 256 - TURN), {"slm.flatness_2pi": TURN}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_flatness_map_means_the_same_in_every_form(design, tmp_path, name, content, keys):
    keys = {**TEN_BITS, **keys, "slm.direction": "falling"}
    keys["slm.flatness"] = save(tmp_path, name, content)
    export(design, tmp_path / "out", "slm", keys, "--no-score")
    greys = np.array(Image.open(tmp_path / "out/shared.0.png"))
    assert apart((greys - FLATNESS * 4) * -TURN / 1024, phases(design)) <= TURN / 2048 + 1e-6
    assert apart(phases(reimport(tmp_path / "out")), phases(design)) <= TURN / 2048 + 1e-6


@pytest.mark.parametrize(
    ("name", "content", "bits", "message"),
    [
        ("12-bit.png", (FLATNESS * 16).astype(np.uint16), 10, "slm.flatness_2pi"),
        ("8-in-16.png", FLATNESS.astype(np.uint16), 10, "slm.flatness_2pi"),
        ("10-bit.png", (FLATNESS * 4).astype(np.uint16), 8, "slm.flatness_2pi"),
        ("santec.csv", numbered(FLATNESS * 4), 8, "slm.flatness_2pi"),
        ("radians.csv", numbered(FLATNESS * TURN / 256), 10, "slm.flatness_2pi"),
        ("colour.png", santec_colours(FLATNESS) + 1, 10, "not grey"),
        ("short.csv", numbered(FLATNESS[1:]), 10, "12 rows"),
        ("wide.csv", bare(np.c_[FLATNESS, FLATNESS[:, 0]]), 8, "wide.csv:1: "),
        ("sorted.csv", numbered(FLATNESS).replace("\n5,", "\n6,"), 10, "sorted.csv:7: "),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_an_unclear_flatness_map_is_refused(design, tmp_path, name, content, bits, message):
    keys = {**RISING, "slm.bits": bits, "slm.flatness": save(tmp_path, name, content)}
    assert message in slm_refusal(design, tmp_path, keys)


def test_a_direction_counts_only_if_someone_chose_it(tmp_path):
    old = reimport(shutil.copytree(STORED / "panels-1/ten-bit-flatness", tmp_path / "bitmaps"))
    old = old.rename(tmp_path / "old")
    assert "format 1 filled this in" in slm_refusal(old, tmp_path, {})
    export(old, tmp_path / "set", "slm", {**RISING, "slm.flatness": "none"}, "--no-score")
    assert apart(phases(reimport(tmp_path / "set")), phases(old)) <= TURN / 512 + 1e-6
    optonn("train", write_spec(tmp_path, slm={"direction": "rising"}), "--out", tmp_path / "new")
    optonn("export", tmp_path / "new", "--format=slm", "--out", tmp_path / "stated", "--no-score")
    assert "delay rises" in (tmp_path / "stated/BUILD.md").read_text()


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        ({"pitch": "12.5um"}, "optics.pitch 37.5um"),
        ({"size": [20, 100]}, "too few"),
        ({"flatness": "absent.png"}, "absent.png"),
    ],
)
def test_a_panel_is_checked_before_training(tmp_path, panel, message):
    assert message in refusal("train", write_spec(tmp_path, slm=panel), "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["falling-table", "ten-bit-flatness"])
def test_bitmaps_of_format_1_import_as_they_did(tmp_path, name):
    """Each folder also holds the model that the release imported from it."""
    stored = shutil.copytree(STORED / "panels-1" / name, tmp_path / "out")
    assert apart(phases(reimport(stored)), phases(stored)) < 1e-6


@pytest.mark.parametrize(
    ("heading", "half_turn"),
    [
        ("phase", np.pi),
        ("Phase (rad) at 532nm wavelength", np.pi),
        ("phase [radians] (per pixel)", np.pi),
        ("phase_shift_deg", 180),
        ("Phase in degrees", 180),
        ("phase (532 nm) [\u00b0]", 180),
        ("phase (\u03c0 rad)", 1),
        ("phase/pi (rad)", 1),
        ("phase / (2 pi)", 0.5),
        ("phase (waves)", 0.5),
        ("phase\nlevel,pi", 1),
    ],
)
def test_a_heading_gives_the_phase_its_unit(design, tmp_path, heading, half_turn):
    table = save(tmp_path, "table.csv", f"grey,{heading}\n0,0\n90,{half_turn}\n")
    wanted = readings(design, f"--set=masks.response=[[0, 0, 1], [90, {np.pi}, 1]]")
    assert readings(design, f"--set=masks.response={table}") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grey,phase (0-2pi)\n0,0\n9,6", "'phase (0-2pi)' does not state one unit"),
        ("grey,phase (deg) / pi\n0,0\n9,2", "does not state one unit"),
        ("grey,phase\n0,0\n9,0.98", "may not be radians"),
        ("0,0\n9,1.9", "may not be radians"),
        ("grey,phase\n0,0\n9,45", "may not be radians"),
        ("grey,phase (deg)\n0,0\n9,6.2", "spans 0.108 rad"),
        ("grey,phase (waves)\n0,0\n9,6.2", "spans 39 rad"),
        ("grey,phase (rad),phase (deg),amplitude\n0,0,0,1\n9,6,300,1", "keep one"),
    ],
)
def test_a_doubtful_unit_is_refused(design, tmp_path, text, message):
    table = save(tmp_path, "table.csv", text)
    assert message in refusal("eval", design, f"--set=masks.response={table}")


@pytest.mark.parametrize(
    "text",
    [
        "grey,phase,amplitude\n0,0,0.5\n90,3.14159265359,1\n",
        "\ufeffPanel 3\r\n\r\nGray;Amplitude;Phase (deg)\r\n90;1;180\r\n;;\r\n0;0,5;0\r\n",
        "# grey\tphase/pi\tintensity (%)\n0\t0\t25\n90\t1\t100",
    ],
)
def test_tables_as_people_save_them(design, tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    wanted = readings(design, "--set=masks.response=[[0, 0, 0.5], [90, 3.14159265359, 1]]")
    assert readings(design, f"--set=masks.response={tmp_path}/table.csv") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,0,1\n9,x,1", "table.csv:3: column 2 (phase)"),
        ("0,0,1\n0,1,1", "table.csv:3: the grey 0 is given twice"),
        ("0,0,1\n9,180,1", "degrees"),
        ("0,0,1\n9,1\n20,2,1", "table.csv:3: the row has 2 cells"),
    ],
)
def test_broken_tables_name_the_line(design, tmp_path, rows, message):
    (tmp_path / "table.csv").write_text("grey,phase,amplitude\n" + rows)
    assert message in refusal("eval", design, f"--set=masks.response={tmp_path}/table.csv")
