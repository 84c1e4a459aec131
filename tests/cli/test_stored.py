"""Files from released versions must keep giving the same results. Never remake them."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT, optonn, readings, write_set

STORED = ROOT / "tests/stored"


@pytest.mark.parametrize("name", [path.stem for path in STORED.glob("*.json")])
def test_a_stored_run_and_its_export(tmp_path, name):
    wanted, data = json.loads((STORED / f"{name}.json").read_text()), write_set(tmp_path / "set")
    optonn("import", STORED / f"{name}-export", "--out", tmp_path / "imported", "--no-score")
    for run in shutil.copytree(STORED / name, tmp_path / "run"), tmp_path / "imported":
        found = optonn("eval", run, f"--data=first={data}")["tasks"]["first"]
        assert found == pytest.approx(wanted["score"], 1e-4)
        assert readings(run) == pytest.approx(np.array(wanted["readings"]), rel=1e-4, abs=1e-5)
