"""Tables through the Python package."""

import numpy as np
import pytest
import support

pd = pytest.importorskip("pandas")  # `make test-torch` goes without
pytestmark = pytest.mark.heavy  # Python cannot load a sanitized library


def test_keys_and_names_reach_the_reader(tmp_path):
    import optonn

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "c"])
    frame["site"], frame["label"] = ["north", "south"] * 30, np.arange(60) % 3
    frame.loc[4, "b"] = np.nan
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    assert optonn.data_info(path, set={"tasks.columns": ["c", "a"]})["columns"]["inputs"] == [2, 0]
    (tmp_path / "spec.yaml").write_text("{model: mesh, tasks: [{name: t, data: t.csv}]}")
    support.optonn("train", tmp_path / "spec.yaml", "--out", tmp_path / "run")
    run = optonn.load(tmp_path / "run")
    assert (run.predict(frame[frame.columns[::-1]]).readings == run.predict(path).readings).all()
