import shutil
from collections import Counter

import pytest
from support import optonn, sets, write_set, write_spec

MESH = """
model: mesh
input: {size: 5}
layers: [{outputs: 14, block: 4}, {outputs: 5, block: 3}]
control: {bits: 5}
tasks: [{name: blobs, data: set}]
train: {epochs: 20, batch: 32}
noise: {gamma: 0.003}
"""


# These simulate a lot, which is slow when sanitized. The tests of readers are not among them.
SIMULATIONS = {"optics", "paths", "operator", "field_data", "network", "propagate", "mesh"}
SIMULATIONS |= {"sweep", "masks", "own_data", "own_files", "panels", "gpu"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The sanitizers take every fourth test of those files."""
    seen = Counter()
    for item in items:
        if item.path.stem.removeprefix("test_") in SIMULATIONS and seen[item.path] % 4:
            item.add_marker(pytest.mark.heavy)
        seen[item.path] += 1


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    optonn("train", write_spec(folder, train={"epochs": 6}), "--out", folder / "run")
    return folder


@pytest.fixture
def run(trained, tmp_path):
    """A copy of a trained run, which a test may change."""
    return shutil.copytree(trained / "run", tmp_path / "run")


@pytest.fixture
def train(tmp_path):
    """Trains a small mesh into a folder of that name."""
    write_set(tmp_path / "set", classes=4, shape=(9, 12))
    (tmp_path / "mesh.yaml").write_text(MESH)

    def call(name, keys):
        return optonn("train", tmp_path / "mesh.yaml", "--out", tmp_path / name, *sets(keys))

    return call
