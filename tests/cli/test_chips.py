"""DAC tables read back, measured heaters, and netlists in SAX."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import optonn, readings, refusal, rewrite_table, sets


def export(folder, kind, *options, name="out"):
    optonn("export", folder / "run", f"--format={kind}", "--out", folder / name, *options)
    return folder / name


def outputs(run, *options):
    return readings(run, *options, task="blobs")


@pytest.mark.parametrize("kind", ["dac", "npz"])
def test_import_gives_the_same_outputs(train, tmp_path, kind):
    trained = train("run", {})
    imported = optonn("import", export(tmp_path, kind), "--out", tmp_path / "back")
    assert imported["tasks"] == trained["tasks"]
    assert outputs(tmp_path / "back") == pytest.approx(outputs(tmp_path / "run"), abs=1e-5)


def test_edited_tables(train, tmp_path):
    train("run", {})
    path = export(tmp_path, "dac") / "heaters.csv"
    whole = path.read_text()
    faults = {
        "heaters.csv:2: code 17": lambda rows: rows[0].update(code=17, volts=0),
        "0 to 31": lambda rows: rows[0].update(code=32),
        "395 of the chip's 396": lambda rows: rows[1:],
        "heaters.csv:3: an earlier row": lambda rows: [rows[0], *rows],
    }
    for message, change in faults.items():
        rewrite_table(path, change)
        assert message in refusal("import", path.parent, "--out", tmp_path / "back")
        path.write_text(whole)
    rewrite_table(path, lambda rows: [{**rows[0], "code": 17, "volts": 5.92}, *rows[1:]][::-1])
    path.write_text("My chip\n" + path.read_text().replace(",", ";").replace(".", ",").upper())
    optonn("import", path.parent, "--out", tmp_path / "back")
    before, after = (
        load_file(tmp_path / n / "model.safetensors")["code.0"] for n in ("run", "back")
    )
    before[0, 0, 0, 0] = 17
    assert np.array_equal(before, after)


@pytest.mark.parametrize("method", ["direct", "roq"])
def test_measured_gammas(train, tmp_path, method):
    train("run", {"control.bits": 12, "train.method": method})
    table = shutil.copy(export(tmp_path, "dac", name="plain") / "heaters.csv", tmp_path / "g.csv")
    v_pi = 4.36 * np.random.default_rng(0).uniform(0.8, 1, 396)
    rewrite_table(
        table, lambda rows: [{**r, "V_pi (V)": v} for r, v in zip(rows, v_pi, strict=True)]
    )
    key = {"control.gammas": table}
    folder = export(tmp_path, "dac", *sets(key))
    plain, own = (
        np.array([float(row["volts"]) for row in csv.DictReader((name / "heaters.csv").open())])
        for name in (tmp_path / "plain", folder)
    )
    assert own / v_pi == pytest.approx(plain / 4.36, abs=1e-3)
    assert train("fitted", {**key, "train.method": method})["tasks"]["blobs"]["accuracy"] > 0.9
    wanted = outputs(tmp_path / "run", *sets(key))
    table.unlink()
    optonn("import", folder, "--out", tmp_path / "back")
    assert outputs(tmp_path / "back") == pytest.approx(wanted, abs=1e-4)
    optonn("export", tmp_path / "fitted", "--format=dac", "--out", tmp_path / "again")
    gammas = [float(row["gamma"]) for row in csv.DictReader((tmp_path / "again/gammas.csv").open())]
    assert gammas == pytest.approx(np.pi / v_pi**2)


def test_a_coarser_dac_without_retraining(train, tmp_path):
    clean = train("run", {"noise.gamma": 0})["tasks"]["blobs"]["accuracy"]
    points = optonn("sweep", tmp_path / "run", "--vary=noise.bits=5,2")["points"]
    assert points[0]["tasks"]["blobs"]["mean"] == clean > points[1]["tasks"]["blobs"]["mean"]


SIMULATE = """import json, models, sax
found = sax.circuit(json.load(open("layer.0.json")), models.MODELS)[0]()
print(json.dumps({" ".join(ports): str(complex(value)) for ports, value in found.items()}))"""


@pytest.mark.heavy
def test_sax_gives_the_same_matrix(train, tmp_path):
    train("run", {"input.size": 2, "layers": "[{outputs: 5, block: 3}]", "train.epochs": 3})
    folder = export(tmp_path, "netlist")
    # In its own process, since JAX's threads make a later fork unsafe.
    found = json.loads(subprocess.check_output([sys.executable, "-c", SIMULATE], cwd=folder))
    np.save(tmp_path / "basis.npy", np.eye(4).reshape(4, 2, 2))
    for j, one in enumerate(
        optonn("predict", tmp_path / "run", tmp_path / "basis.npy")["predictions"]
    ):
        column = [complex(found[f"in{j} out{i}"]) for i in range(4)]
        assert column == pytest.approx(one["readings"], abs=1e-5)
    assert "as dac" in refusal("import", folder, "--out", tmp_path / "back")
