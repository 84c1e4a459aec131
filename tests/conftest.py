import shutil

import pytest
from support import optonn, write_spec


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    optonn("train", write_spec(folder, train={"epochs": 6}), "--out", folder / "run")
    return folder


@pytest.fixture
def run(trained, tmp_path):
    """A copy of a trained run, which a test may change."""
    return shutil.copytree(trained / "run", tmp_path / "run")
