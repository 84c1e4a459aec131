"""A diffractive network to edit and to send light through."""

import ctypes as c
import math
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optonn import _header
from optonn._header import Layout, Pass
from optonn._library import Context, Handle, InputError, PathLike, address, as_tensor, encode, pairs
from optonn._run import Keys, Run, Spec, data_path, make_spec, set_keys

Source = Spec | Run


@dataclass(frozen=True)
class Plane:
    """Points around the axis, `pitch` metres apart."""

    shape: tuple[int, int]
    pitch: float


def _plane(plane: _header.Plane) -> Plane:
    return Plane((plane.rows, plane.columns), plane.pitch)


def _numbers(values: ArrayLike, what: str, dtype: type[np.generic]) -> NDArray[Any]:
    array = np.asarray(values)
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise InputError(f"{what} cannot be {array.dtype}; give {np.dtype(dtype)}")
    with np.errstate(over="ignore"):  # the library refuses the infinity, and says where it is
        return np.asarray(array, dtype, order="C")


class UnknownMask(InputError, KeyError):
    __str__ = Exception.__str__


class Phases(Mapping[str, NDArray[np.float32]]):
    """Each mask in radians, as a view of the network's own memory."""

    def __init__(self, context: Context, network: Handle, layout: Layout) -> None:
        self._context, self._network = context, network
        self._shape = layout.grid.rows, layout.grid.columns
        names = [name.decode() for name in layout.mask_names[: layout.mask_count]]
        memory: Any = (c.c_float * (len(names) * math.prod(self._shape))).from_address(
            layout.phases
        )
        memory.owner = network  # so a view keeps the network alive
        masks = np.frombuffer(memory, np.float32).reshape(len(names), *self._shape)
        self._views: dict[str, NDArray[np.float32]] = dict(zip(names, masks, strict=True))

    def __repr__(self) -> str:
        return f"<phases of {list(self)}>"

    def __len__(self) -> int:
        return len(self._views)

    def __iter__(self) -> Iterator[str]:
        return iter(self._views)

    def _check_name(self, name: str) -> None:
        if name not in self._views:
            raise UnknownMask(f"there is no mask {name!r}; the masks are: {', '.join(self)}")

    def check_shape(self, name: str, shape: tuple[int, ...]) -> None:
        if shape != self._shape:
            raise InputError(f"mask {name} has the shape {self._shape}, not {shape}")

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        self._check_name(name)
        return self._views[name].view()

    def __setitem__(self, name: str, phases: ArrayLike) -> None:
        """Takes an array of the grid's shape, or one number, and rounds it to the device."""
        self._check_name(name)
        values = _numbers(phases, "phases", np.float32)
        values = values if values.ndim else np.full(self._shape, values)
        self.check_shape(name, values.shape)
        self._context.call("network_set_mask", self._network, name.encode(), address(values))

    def update(self, masks: Mapping[str, ArrayLike]) -> None:
        """Sets several at once, which may trade places."""
        for name, phases in {name: np.array(own) for name, own in masks.items()}.items():
            self[name] = phases


@dataclass(frozen=True)
class _Origin:
    """What it takes to make a network again: a spec's text or a run's folder, and changes to it."""

    base: str | Path
    keys: Keys


def _task_arrays(spec: Spec, changes: Keys) -> dict[str, object]:
    """The tasks' data that was given as arrays, by its key."""
    tasks = spec.get("tasks") if isinstance(spec, Mapping) else None
    listed = tasks if isinstance(tasks, list | tuple) else ()
    keys = {f"tasks.{t['name']}.data": t["data"] for t in listed if isinstance(t, Mapping)}
    return {key: value for key, value in {**keys, **changes}.items() if _is_arrays(key, value)}


def _is_arrays(key: str, value: object) -> bool:
    return key.endswith(".data") and not isinstance(value, str | os.PathLike)


class Network:
    """From a spec's path, a dict, a run or its folder, or a copy of another network.

    `options` are `threads`, `device` and `progress`, as for Run. Only `save` writes changes.
    """

    def __init__(
        self, source: "Source | Network", *, set: Keys | None = None, **options: Any
    ) -> None:
        changes = dict(set or {})
        if isinstance(source, Network):
            origin, inherited, phases = source.__getstate__()
            self.__setstate__(
                (_Origin(origin.base, {**origin.keys, **changes}), inherited | options, phases)
            )
        elif isinstance(source, Run):
            inherited = {name: source._options[name] for name in ("threads", "device")}
            self._open(_Origin(source.folder, source._keys | changes), inherited | options)
        elif isinstance(source, Mapping):
            self._open_spec({"model": "diffractive", **source}, changes, options)
        elif not isinstance(source, str | os.PathLike):
            raise InputError(f"give a spec's path, a dict or a run, not {type(source).__name__}")
        elif os.path.isdir(source):
            self._open(_Origin(Path(source).absolute(), changes), options)
        else:
            self._open_spec(Path(source).absolute(), changes, options)

    def _open_spec(self, spec: Spec, changes: Keys, options: dict[str, Any]) -> None:
        context = Context()
        with tempfile.TemporaryDirectory() as folder:
            handle = make_spec(context, spec, changes, folder)
            text = context.text("spec_text", context.handle, handle)
        self._open(_Origin(text, _task_arrays(spec, changes)), options, handle)

    def _store_arrays(self, keys: Keys) -> dict[str, object]:
        """The library reads data from files, so arrays wait in some until they are saved."""
        arrays = {key: value for key, value in keys.items() if _is_arrays(key, value)}
        self._data_files: dict[str, Path] = {}
        if arrays:
            self._data_folder = folder = tempfile.TemporaryDirectory(prefix="optonn-")
            self._data_files = {k: Path(data_path(v, Path(folder.name))) for k, v in arrays.items()}
        return {**keys, **self._data_files}

    def _open(self, origin: _Origin, options: dict[str, Any], spec: Handle | None = None) -> None:
        """The `spec` as first read, if it is at hand, lets errors name the user's own lines."""
        keys = self._store_arrays(origin.keys)
        self._origin, self._options = _Origin(origin.base, keys), options
        self._context = context = Context(**options)
        if isinstance(origin.base, Path):
            arguments = encode(origin.base), *pairs(keys)
            self._handle = context.create("network_open", "onn_network_destroy", *arguments)
        else:
            spec = spec or context.create("spec_parse", "onn_spec_destroy", encode(origin.base))
            set_keys(context, spec, keys)
            self._handle = context.create("network_create", "onn_network_destroy", spec)
        layout = Layout()
        context.call("network_layout", self._handle, layout)
        self._phases = Phases(context, self._handle, layout)
        self.wavelength: float = layout.wavelength
        self.grid, self.camera = _plane(layout.grid), _plane(layout.camera)
        # Each one's row, column, height and width, in the camera's pixels.
        self.detectors = np.array(layout.detectors[: 4 * layout.detector_count], int).reshape(-1, 4)
        self.detectors.flags.writeable = False

    def __getstate__(self) -> tuple[_Origin, dict[str, Any], dict[str, NDArray[np.float32]]]:
        keys = dict(self._origin.keys)
        for key, path in self._data_files.items():
            with np.load(path) as arrays:
                keys[key] = dict(arrays)
        return _Origin(self._origin.base, keys), self._options, dict(self.phases)

    def __setstate__(self, state: tuple[_Origin, dict[str, Any], Mapping[str, ArrayLike]]) -> None:
        origin, options, phases = state
        self._open(origin, options)
        self.phases.update(phases)

    def __repr__(self) -> str:
        return f"<optonn.Network of {self.grid.shape} pixels, with masks {list(self.phases)}>"

    @property
    def phases(self) -> Phases:
        """Read, set or edit a mask by its name. The next call rounds an edit to the device."""
        return self._phases

    def plane(self, at: str | None = None) -> Plane:
        """The points of what `field` gives. Faithful physics has several to a pixel."""
        found = _header.Plane()
        self._context.call("network_plane", self._handle, encode(at), found)
        return _plane(found)

    def field(
        self, fields: ArrayLike, at: str | None = None, task: str | None = None
    ) -> NDArray[np.complex64]:
        """Carries fields [..., rows, columns] to the camera, or to just before the mask `at`.

        Where arms are gated, `task` names those that are open.
        """
        return self._field(Pass(encode(at), encode(task)), _numbers(fields, "fields", np.complex64))

    def readings(self, images: ArrayLike, task: str | None = None) -> NDArray[np.float32]:
        """The power on each detector, for images as Run.predict takes them, or complex fields."""
        return self._readings(Pass(None, encode(task)), np.asarray(images))

    def save(self, folder: PathLike) -> None:
        """As a run, in a new or empty folder."""
        data = Path(folder).resolve() / "data"
        places = {
            key.removeprefix("tasks.").removesuffix(".data"): data / path.name
            for key, path in self._data_files.items()
        }
        self._context.call("network_save", self._handle, encode(folder), *pairs(places))
        for path in self._data_files.values():
            data.mkdir(exist_ok=True)
            shutil.copyfile(path, data / path.name)

    @contextmanager
    def _using(
        self, request: Pass, phases: NDArray[np.float32], rounds: bool, threads: int | None = None
    ) -> Iterator[None]:
        """For a pass with the caller's own [mask, rows, columns]."""
        with self._context.lock:
            if threads:
                self._context.call("context_set_threads", self._context.handle, threads)
            if rounds:
                self.phases.update(dict(zip(self.phases, phases, strict=True)))
            request.phases = None if rounds else address(phases)
            yield

    def _field(self, request: Pass, fields: NDArray[np.complex64]) -> NDArray[np.complex64]:
        if fields.shape[-2:] != self.grid.shape:
            rows, columns = self.grid.shape
            raise InputError(f"the fields' shape is {fields.shape}; give [..., {rows}, {columns}]")
        batch = fields.shape[:-2]
        out = np.empty(batch + self.plane(request.at).shape, np.complex64)
        if count := math.prod(batch):
            arrays = address(fields), address(out)
            self._context.work("network_field", self._handle, request, count, *arrays)
        return out

    def _field_gradient(
        self, request: Pass, fields: NDArray[Any], on_output: NDArray[Any], *wanted: object
    ) -> None:
        given = math.prod(fields.shape[:-2]), address(fields), address(on_output)
        self._context.call("network_field_gradient", self._handle, request, *given, *wanted)

    def _readings(self, request: Pass, images: NDArray[Any]) -> NDArray[np.float32]:
        found, count = c.c_void_p(), c.c_int()
        with self._context.lock:
            outputs = c.byref(found), c.byref(count)
            self._context.work(
                "network_readings", self._handle, request, as_tensor(images), *outputs
            )
            batch = () if images.ndim == 2 else (count.value,)
            readings = np.empty((*batch, len(self.detectors)), np.float32)
            c.memmove(address(readings), found, readings.nbytes)
        return readings

    def _readings_gradient(
        self, request: Pass, images: NDArray[Any], on_readings: NDArray[Any], *wanted: object
    ) -> None:
        given = as_tensor(images), address(on_readings)
        self._context.call("network_readings_gradient", self._handle, request, *given, *wanted)
