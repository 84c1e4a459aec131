"""What needs no trained run."""

import ctypes as c
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optonn._header import Gap
from optonn._library import Context, InputError, PathLike, Result, address, encode, length, pairs
from optonn._run import Keys, set_keys


def init(example: str | None = None, *, set: Keys | None = None) -> str:
    """A commented spec to start from."""
    context = Context()
    spec = context.create("spec_example", "onn_spec_destroy", encode(example))
    return context.text("spec_text", context.handle, set_keys(context, spec, set or {}))


def data_info(data: PathLike, *, set: Keys | None = None) -> Result:
    """What was understood of a data set, given any of a task's keys for reading it."""
    context = Context(progress=True)
    return context.result("data_info_with", context.handle, encode(data), *pairs(set or {}))


def data_fetch(name: str, *, mirror: str | None = None, out: PathLike | None = None) -> Result:
    context = Context(progress=True)
    return context.result("data_fetch", context.handle, *map(encode, (name, mirror, out)))


def propagate(
    field: ArrayLike,
    wavelength: str | float,
    pitch: str | float,
    distance: str | float,
    physics: str = "sampled",
    method: str = "auto",
    **options: Any,
) -> NDArray[np.complex64]:
    """Carries fields of shape [..., rows, columns] through free space.

    Lengths are strings with a unit, or metres.
    """
    fields = np.ascontiguousarray(field, np.complex64)
    if fields.ndim < 2 or fields.size == 0:
        raise InputError(f"the shape is {fields.shape}; give [..., rows, columns]")
    context, out = Context(**options), np.empty_like(fields)
    gap = c.byref(
        Gap(*map(length, (wavelength, pitch, distance)), physics.encode(), method.encode())
    )
    shape = fields.reshape(-1, *fields.shape[-2:]).shape
    context.call("propagate", context.handle, gap, *shape, address(fields), address(out), None)
    return out


def decompose(matrix: ArrayLike, topology: str = "reck") -> Result:
    """An orthogonal matrix's `rotations`, as (wire_a, wire_b, phase) records, and its `signs`."""
    values = np.real_if_close(np.asarray(matrix))
    if values.ndim != 2 or len(values) != values.shape[1] or np.iscomplexobj(values):
        raise InputError(f"give a real square matrix, not {values.dtype} {values.shape}")
    square, size, context = np.ascontiguousarray(values, float), len(values), Context()
    record = [("wire_a", "i4"), ("wire_b", "i4"), ("phase", "f8")]
    rotations, signs = np.empty(size * (size - 1) // 2, record), np.empty(size)
    outputs = address(rotations), address(signs)
    context.call("decompose", context.handle, address(square), size, topology.encode(), *outputs)
    return {"rotations": rotations, "signs": signs}
