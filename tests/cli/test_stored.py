"""Files from released versions must keep giving the same results. Never remake them."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT, optonn, readings

STORED = ROOT / "tests/stored"


@pytest.mark.parametrize("name", [path.stem for path in STORED.glob("*.json")])
def test_a_stored_run_and_its_export(tmp_path, name):
    wanted = json.loads((STORED / f"{name}.json").read_text())
    run = shutil.copytree(STORED / name, tmp_path / "run")
    assert optonn("eval", run)["tasks"]["first"] == pytest.approx(wanted["score"], 1e-6)
    imported = optonn("import", STORED / f"{name}-export", "--out", tmp_path / "imported")
    assert imported["tasks"]["first"] == pytest.approx(wanted["score"], abs=5e-4)
    for own in run, tmp_path / "imported":
        assert readings(own) == pytest.approx(np.array(wanted["readings"]), rel=1e-4, abs=1e-5)
