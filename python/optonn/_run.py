"""Specs, training, and trained runs."""

import ctypes as c
import hashlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optonn._header import Prediction, Sweep, Tensor
from optonn._library import (
    Context,
    Handle,
    InputError,
    PathLike,
    Result,
    address,
    as_tensor,
    as_yaml,
    encode,
    pairs,
)
from optonn._progress import Progress

Keys = Mapping[str, object]
Spec = PathLike | Mapping[str, Any]


@dataclass(frozen=True)
class Predictions:
    """One entry for each image. Readings are padded with NaN where tasks differ in classes."""

    classes: NDArray[np.int32]
    readings: NDArray[np.float32]
    tasks: list[str]
    class_names: list[str | None]

    def __len__(self) -> int:
        return len(self.classes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.classes, dtype)


def data_path(data: Any, folder: Path) -> PathLike:
    """Arrays are saved under their checksum, so they never replace other data."""
    if isinstance(data, str | os.PathLike):
        return os.fsdecode(data)
    if not isinstance(data, Mapping):
        if len(data) == 2 and all(isinstance(part, tuple) for part in data):
            data = (*data[0], *data[1])
        names = {2: ("x", "y"), 4: ("x_train", "y_train", "x_test", "y_test")}.get(len(data))
        if not names:
            raise InputError("data is a path, (x, y), (x_train, y_train, x_test, y_test) or a dict")
        data = dict(zip(names, data, strict=True))
    arrays: dict[str, Any] = {name: np.ascontiguousarray(array) for name, array in data.items()}
    checksum = hashlib.sha256()
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold numbers, not {array.dtype}")
        checksum.update(f"{name}{array.dtype}{array.shape}".encode())
        checksum.update(array.data)
    path = folder.resolve() / f"{checksum.hexdigest()[:16]}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            np.savez(Path(draft, "data.npz"), **arrays)
            Path(draft, "data.npz").replace(path)
    return path


def make_spec(context: Context, spec: Spec, changes: Keys | None, out: PathLike) -> Handle:
    def stored(data: object) -> PathLike:
        return data_path(data, Path(out, "data"))

    if isinstance(spec, Mapping):
        tasks = spec.get("tasks")
        if isinstance(tasks, list | tuple) and all(isinstance(task, Mapping) for task in tasks):
            tasks = [{k: stored(v) if k == "data" else v for k, v in t.items()} for t in tasks]
            spec = {**spec, "tasks": tasks}
        handle = context.create("spec_parse", "onn_spec_destroy", encode(as_yaml(dict(spec))))
    else:
        handle = context.create("spec_read", "onn_spec_destroy", encode(spec))
    return set_keys(
        context,
        handle,
        {key: stored(v) if key.endswith(".data") else v for key, v in (changes or {}).items()},
    )


def set_keys(context: Context, spec: Handle, changes: Keys) -> Handle:
    for key, value in changes.items():
        context.call("spec_set", context.handle, spec, key.encode(), encode(as_yaml(value)))
    return spec


def _sweep(vary: Keys, draws: int | None, above: object, out: PathLike | None) -> Any:
    def listed(values: object) -> str:
        if isinstance(values, Iterable) and not isinstance(values, str):
            return ",".join(map(as_yaml, values))
        return as_yaml(values)

    varied = pairs({key: listed(values) for key, values in vary.items()})
    threshold = None if above is None else listed(above).encode()
    return c.pointer(Sweep(*varied, 0 if draws is None else draws or -1, threshold, encode(out)))


class Run:
    """A trained network. Methods return what the command prints with --json."""

    def __init__(
        self,
        folder: PathLike,
        *,
        set: Keys | None = None,
        threads: int | None = None,
        device: str = "cpu",
        progress: Progress | bool = True,
    ) -> None:
        self.folder = Path(folder).absolute()
        self.result: Result = {}  # of the training or import that made it, if that was just now
        self._keys = dict(set or {})
        self._options: dict[str, Any] = {"threads": threads, "device": device, "progress": progress}
        self._context = Context(**self._options)
        self._handle = self._context.create(
            "run_open", "onn_run_close", encode(self.folder), *pairs(self._keys)
        )

    def __repr__(self) -> str:
        return f"optonn.load({str(self.folder)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Run, set=self._keys, **self._options), (self.folder,)

    def with_keys(self, set: Keys) -> "Run":
        """The same run under other values of keys that training did not fix."""
        return Run(self.folder, set={**self._keys, **set}, **self._options)

    def evaluate(self, data: Mapping[str, Any] | None = None) -> Result:
        """Scores the test data, or the paths or arrays given for some tasks."""
        with tempfile.TemporaryDirectory() as folder:
            paths = {task: data_path(own, Path(folder)) for task, own in (data or {}).items()}
            return self._context.result("run_evaluate", self._handle, *pairs(paths))

    def audit(self) -> Result:
        return self._context.result("run_audit", self._handle)

    def report(self) -> Path:
        return Path(self._context.result("run_report", self._handle)["report"])

    def sweep(
        self,
        vary: Keys,
        draws: int | None = None,
        above: float | Iterable[float] | None = None,
        out: PathLike | None = None,
    ) -> Result:
        return self._context.result("run_sweep", self._handle, _sweep(vary, draws, above, out))

    def cost(
        self, *baselines: "Run | PathLike", layer_cost: float = 1, detector_cost: float = 1
    ) -> Result:
        folders = [encode(run.folder if isinstance(run, Run) else run) for run in baselines]
        listed = (c.c_char_p * len(folders))(*folders), len(folders)
        prices = layer_cost, detector_cost
        return self._context.result("run_cost", self._handle, *listed, *prices)

    def export(
        self, format: str, out: PathLike, *, set: Keys | None = None, score: bool = True
    ) -> Result:
        run = self.with_keys(set) if set else self
        return run._context.result("run_export", run._handle, format.encode(), encode(out), score)

    def predict(self, images: ArrayLike | PathLike, task: str | None = None) -> Predictions:
        """Takes an array or a file, with the shapes and scales that the command takes.

        A data frame with named columns is read as a table, so its columns are matched by name.
        """
        frame: Any = images
        if hasattr(frame, "to_csv") and any(
            isinstance(n, str) for n in getattr(frame, "columns", ())
        ):
            with tempfile.NamedTemporaryFile(prefix="frame-", suffix=".csv") as file:
                frame.to_csv(file.name, index=False)
                return self.predict(file.name, task)
        found, count = c.POINTER(Prediction)(), c.c_int()
        outputs = encode(task), c.byref(found), c.byref(count)
        with self._context.lock:
            if isinstance(images, str | os.PathLike):
                self._context.work("run_predict_file", self._handle, encode(images), *outputs)
            else:
                self._context.work("run_predict", self._handle, as_tensor(images), *outputs)
            entries = found[: count.value]
            widest = max(entry.reading_count for entry in entries)
            readings = np.full((len(entries), widest), np.nan, np.float32)
            start, step = readings.ctypes.data, readings.strides[0]
            for index, entry in enumerate(entries):
                c.memmove(start + index * step, entry.readings, 4 * entry.reading_count)
            return Predictions(
                np.array([entry.label for entry in entries], np.int32),
                readings,
                [entry.task.decode() for entry in entries],
                [entry.class_name and entry.class_name.decode() for entry in entries],
            )

    @property
    def tensors(self) -> dict[str, NDArray[Any]]:
        """Copies of all that model.safetensors holds."""
        found, count, arrays = c.POINTER(Tensor)(), c.c_int(), {}
        with self._context.lock:
            self._context.call("run_tensors", self._handle, c.byref(found), c.byref(count))
            for tensor in found[: count.value]:
                array = np.empty(tensor.shape[: tensor.rank], tensor.type.decode())
                c.memmove(address(array), tensor.data, array.nbytes)
                arrays[tensor.name.decode()] = array
        return arrays

    @property
    def phases(self) -> dict[str, NDArray[np.float32]]:
        """Each mask in radians, under a name such as "shared.0" or "digits.1"."""
        items = self.tensors.items()
        return {k.removeprefix("phase."): v for k, v in items if k.startswith("phase.")}


def train(
    spec: Spec,
    out: PathLike,
    *,
    set: Keys | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> Run:
    """Trains a spec file or dict. `options` are `threads`, `device` and `progress`, as for Run."""
    if resume and overwrite:
        raise InputError("give resume or overwrite, not both")
    context = Context(**{"progress": True, **options})
    handle, start = make_spec(context, spec, set, out), 2 if overwrite else int(resume)
    result = context.result("train", context.handle, handle, encode(out), start)
    run = Run(out, **options)
    run.result = result
    return run


def sweep(
    spec: Spec,
    vary: Keys,
    out: PathLike,
    *,
    draws: int | None = None,
    above: float | Iterable[float] | None = None,
    set: Keys | None = None,
    **options: Any,
) -> Result:
    """Trains a run for each value of the keys that training fixes, and scores them."""
    context = Context(**{"progress": True, **options})
    handle, request = make_spec(context, spec, set, out), _sweep(vary, draws, above, out)
    return context.result("spec_sweep", context.handle, handle, request)


def import_run(folder: PathLike, out: PathLike, *, score: bool = True, **options: Any) -> Run:
    """Makes a run of an export's files."""
    context = Context(**{"progress": True, **options})
    result = context.result("import", context.handle, encode(folder), encode(out), score)
    run = Run(out, **options)
    run.result = result
    return run
