"""Optical neural networks that still work once built."""

from optonn._library import Error, InputError, library
from optonn._network import Network, Plane
from optonn._run import Predictions, Run, import_run, sweep, train
from optonn._tools import data_fetch, data_info, decompose, init, propagate

__version__: str = library.onn_version().decode()
load = Run

__all__ = [
    "Error",
    "InputError",
    "Network",
    "Plane",
    "Predictions",
    "Run",
    "data_fetch",
    "data_info",
    "decompose",
    "import_run",
    "init",
    "load",
    "propagate",
    "sweep",
    "train",
]


def __getattr__(name: str) -> object:
    """PyTorch is optional, and slow to import."""
    if name != "torch":
        raise AttributeError(f"module 'optonn' has no attribute {name!r}")
    from importlib import import_module

    return import_module("optonn.torch")
