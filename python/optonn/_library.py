"""The C library through ctypes: a context that turns failures into exceptions."""

import ctypes as c
import json
import os
import signal
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optonn._header import Callback, Pair, Tensor, declare
from optonn._progress import Progress, ProgressLines

FOLDER = Path(os.environ.get("OPTONN_LIBRARY_FOLDER") or Path(__file__).parent)
library = c.CDLL(str(FOLDER / "liboptonn.so"))
declare(library)

Result = dict[str, Any]
PathLike = str | os.PathLike[str]
BAD_INPUT, INTERRUPTED = 2, 3


class Error(RuntimeError):
    """The work failed."""


class InputError(Error, ValueError):
    """A spec, file or argument was refused."""


def encode(text: PathLike | None) -> bytes | None:
    return None if text is None else os.fsencode(text)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else os.fspath(value)  # type: ignore[call-overload]


def as_yaml(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return json.dumps(value, default=_plain, ensure_ascii=False)


def pairs(values: Mapping[str, object]) -> tuple[Any, int]:
    items = [Pair(key.encode(), encode(as_yaml(value))) for key, value in values.items()]
    return (Pair * len(items))(*items), len(items)


def address(array: np.ndarray[Any, Any]) -> c.c_void_p:
    return c.c_void_p(array.ctypes.data)


def as_tensor(values: ArrayLike) -> Tensor:
    """It keeps its array alive."""
    array = np.asarray(values)
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    shape = (c.c_int * 4)(*array.shape[:4])
    tensor = Tensor(None, array.dtype.name.encode(), array.ndim, shape, address(array))
    tensor.array = array
    return tensor


class Handle(c.c_void_p):
    """A C object, which is released with this one and keeps its context alive until then."""

    def own(self, release: str, context: object = None) -> "Handle":
        def finish(value: int | None, kept: object) -> None:
            getattr(library, release)(c.c_void_p(value))

        weakref.finalize(self, finish, self.value, context)
        return self


class Context:
    def __init__(
        self, threads: int | None = None, device: str = "cpu", progress: Progress | bool = False
    ) -> None:
        self.lock = threading.RLock()
        self._progress = ProgressLines() if progress is True else progress
        self._stop: BaseException | None = None
        self.handle = Handle()
        status = library.onn_context_create(c.byref(self.handle))
        self.handle.own("onn_context_destroy")
        self._check(status)
        self.call("context_set_device", self.handle, device.encode())
        if threads is not None:
            self.call("context_set_threads", self.handle, threads)

    def _report(self, user: object, activity: bytes, done: int, total: int, note: bytes) -> bool:
        try:
            if self._progress:
                self._progress(os.fsdecode(activity), done, total, note and os.fsdecode(note))  # type: ignore[arg-type]
        except BaseException as error:  # it cannot pass through C, so it is raised afterwards
            self._stop = error
        return self._stop is not None

    def _check(self, status: int | None) -> None:
        stop, self._stop = self._stop, None
        if not (status or stop):
            return
        message = library.onn_context_message(self.handle).decode(errors="replace")
        if status == INTERRUPTED and isinstance(stop, KeyboardInterrupt):
            raise KeyboardInterrupt(message)
        raise stop or (InputError if status == BAD_INPUT else Error)(message)

    @contextmanager
    def _catching_ctrl_c(self) -> Iterator[None]:
        """So that the library stops at a safe point, with its checkpoint written."""
        usual = signal.default_int_handler
        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(signal.SIGINT) is not usual:
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "_stop", KeyboardInterrupt()))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)

    def call(self, name: str, *arguments: object) -> None:
        with self.lock:
            self._check(getattr(library, f"onn_{name}")(*arguments))

    def work(self, name: str, *arguments: object) -> None:
        """A call that reports progress, and that Ctrl-C stops."""
        with self.lock, self._catching_ctrl_c():
            callback = Callback(self._report)
            library.onn_context_set_progress(self.handle, callback, None)
            try:
                self.call(name, *arguments)
            finally:
                library.onn_context_set_progress(self.handle, Callback(), None)

    def text(self, name: str, *arguments: object) -> str:
        found = c.c_char_p()
        with self.lock:
            self.work(name, *arguments, c.byref(found))
            return (found.value or b"").decode()

    def result(self, name: str, *arguments: object) -> Result:
        return dict(json.loads(self.text(name, *arguments)))

    def create(self, name: str, release: str, *arguments: object) -> Handle:
        made = Handle()
        self.call(name, self.handle, *arguments, c.byref(made))
        return made.own(release, self.handle)


def length(value: str | float) -> float:
    """In metres."""
    if not isinstance(value, str):
        return value
    context, metres = Context(), c.c_double()
    context.call("length_parse", context.handle, value.encode(), c.byref(metres))
    return metres.value
