"""The report, read with Python's own parsers."""

import base64
import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy_optics import Simulation
from PIL import Image
from support import blobs, optonn, write_spec


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def grid(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]


def test_the_figures_hold_the_runs_own_numbers(run):
    optonn("sweep", run, "--vary=noise.phase=0,1", "--draws=2")
    page, folder = Page(optonn("report", run)["report"]), run / "report"
    assert all(
        word in page.text for word in ("faithful 4x", "noise.phase (rad)", "x (mm)", "epoch")
    )
    for link in page.links:
        Image.open(io.BytesIO(base64.b64decode(link.removeprefix("data:image/png;base64,")))).load()
    assert len([ElementTree.parse(path) for path in folder.glob("*.svg")]) == page.tags.count("svg")

    accuracy = optonn("eval", run)["tasks"]["second"]["accuracy"]
    assert np.diag(grid(folder / "confusion.second.csv")).mean() == pytest.approx(
        100 * accuracy, 1e-3
    )
    simulation, image = Simulation(run), blobs(60, 3, (6, 6), 1)[0][0] / 255
    field = simulation.cross(0, simulation.place(simulation.encode(image)))
    assert grid(folder / "light.first.0.1.csv") == pytest.approx(
        abs(field) ** 2, rel=1e-3, abs=1e-6
    )
    row, column, height, width = simulation.tensors["detectors"][1]
    light = grid(folder / "light.first.0.4.csv")[row : row + height, column : column + width]
    assert light.sum() == pytest.approx(simulation.readings(image, "first")[1], 1e-3)


def test_names_stay_text(tmp_path):
    name = "=<script>'&\"/"
    for label, folder in enumerate(["<img src=x>", "@SUM(1)"]):
        (tmp_path / "set" / folder).mkdir(parents=True)
        for index, image in enumerate(blobs(12, 2, (6, 6), 0)[0][label::2]):
            Image.fromarray(image).save(tmp_path / "set" / folder / f"{index}.png")
    optonn(
        "train",
        write_spec(tmp_path, tasks=[{"name": name, "data": "set"}]),
        "--out",
        tmp_path / "run",
    )
    optonn("sweep", tmp_path / "run", "--vary=noise.reading=0,1")
    page = Page(optonn("report", tmp_path / "run")["report"])
    assert not {"script", "img"} & {*page.tags} and name in page.text and "<img src=x>" in page.text
    for path in (tmp_path / "run").rglob("*.csv"):
        assert not any(re.match("[=@]", cell) for row in csv.reader(path.open()) for cell in row)
    optonn("export", tmp_path / "run", "--format=npz", "--out", tmp_path / "out")
    assert not re.search(r"(?<!\\)<", (tmp_path / "out/BUILD.md").read_text())


def test_a_mesh_and_its_import(train, tmp_path):
    mzis = train("run", {})["chip"]["mzis"]
    optonn("export", tmp_path / "run", "--format=dac", "--out", tmp_path / "out")
    optonn("import", tmp_path / "out", "--out", tmp_path / "back")
    for run in tmp_path / "run", tmp_path / "back":
        assert "4 wires, 6 MZIs" in Page(optonn("report", run)["report"]).text
        tables = [csv.DictReader(path.open()) for path in run.glob("report/codes.*.csv")]
        assert sum(int(row["heaters"]) for table in tables for row in table) == mzis
        errors = grid(run / "report/errors.0.csv")
        assert errors.shape == (4, 7) and 0 < np.median(errors) < errors.max() < 20
