"""Every feature through the command, Python and the C library."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optonn as package
from common import ROOT, Optonn
from optonn._library import Context


class Timer:
    """Python's time, and the part of it spent inside the C library."""

    def __init__(self, command: Optonn) -> None:
        self.command, self.inside, self.count = command, 0.0, itertools.count()
        call = Context.call

        def timed(*arguments: Any) -> None:
            start = time.perf_counter()
            call(*arguments)
            self.inside += time.perf_counter() - start

        Context.call = timed  # type: ignore[method-assign, assignment]
        print("| Feature | Command (s) | Peak (MB) | Python (s) | C (s) |\n" + "| --- " * 5 + "|")

    def new(self) -> Path:
        return self.command.folder / f"out-{next(self.count)}"

    def __call__(self, name: str, arguments: list[object], python: Callable[[], object]) -> None:
        ran = self.command(*arguments)
        self.inside, start = 0, time.perf_counter()
        python()
        times = f"{time.perf_counter() - start:.3f} | {self.inside:.3f}"
        print(f"| {name} | {ran['wall']:.3f} | {ran['megabytes']:.0f} | {times} |", flush=True)


def loading(timer: Timer, count: int) -> None:
    folder, random = timer.new(), np.random.default_rng(0)
    folder.mkdir()
    images = random.integers(0, 256, (6000, 28, 28), np.uint8) * (
        random.random((6000, 28, 28)) < 0.5
    )
    rows = "".join(
        f"{i % 10},{','.join(map(str, x.ravel().tolist()))}\n" for i, x in enumerate(images)
    )
    (folder / "set.csv").write_text(rows * (count // 6000))
    images, labels = np.tile(images, (count // 6000, 1, 1)), np.arange(count, dtype=np.uint8) % 10
    np.savez(folder / "set.npz", x=images, y=labels)
    for name, array in ("images-idx3", images), ("labels-idx1", labels):
        header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
        (folder / f"train-{name}-ubyte").write_bytes(header + array.tobytes())
    for name, path in ("IDX", folder), ("npz", folder / "set.npz"), ("CSV", folder / "set.csv"):
        timer(
            f"load {count} images, {name}", ["data", "info", path], partial(package.data_info, path)
        )


def exports(timer: Timer, run: Any, label: str, kinds: list[str]) -> None:
    keys = {"masks.index": 1.5, "slm.direction": "rising"} if "slm" in kinds else {}
    for kind in kinds:
        out, changes = timer.new(), [f"--set={key}={value}" for key, value in keys.items()]
        line = ["export", run.folder, "--format", kind, "--out", out, "--no-score", *changes]
        timer(
            f"export {kind}, {label}",
            line,
            partial(run.export, kind, timer.new(), set=keys, score=False),
        )
        if kind != "netlist":
            line = ["import", out, "--out", timer.new(), "--no-score"]
            timer(
                f"import {kind}, {label}",
                line,
                partial(package.import_run, out, timer.new(), score=False),
            )


def one_design(timer: Timer, label: str, example: str, keys: dict[str, object], noise: str) -> None:
    spec, folders = ROOT / f"examples/{example}.yaml", (timer.new(), timer.new())
    options: dict[str, Any] = {"threads": timer.command.threads, "progress": False}
    keys = {"tasks.digits.data": "fashion-mnist", **keys}
    line = ["train", spec, "--out", folders[0], *(f"--set={k}={v}" for k, v in keys.items())]
    timer(f"train, {label}", line, lambda: package.train(spec, folders[1], set=keys, **options))
    run, picture = package.load(folders[1], **options), timer.new().with_suffix(".npy")
    np.save(picture, np.random.default_rng(0).random((28, 28)))
    line = ["eval", folders[0], "--data=digits=fashion-mnist"]
    timer(f"eval, {label}", line, lambda: run.evaluate({"digits": "fashion-mnist"}))
    line = ["predict", folders[0], picture, "--task=digits"]
    timer(f"predict one image, {label}", line, lambda: run.predict(picture, "digits"))
    line = ["sweep", folders[0], f"--vary={noise}=0.005", "--draws=2"]
    timer(f"sweep of two draws, {label}", line, lambda: run.sweep({noise: 0.005}, 2))
    timer(f"audit, {label}", ["audit", folders[0]], run.audit)
    timer(f"report, {label}", ["report", folders[0]], run.report)
    exports(
        timer, run, label, ["dac", "netlist"] if example == "mesh" else ["slm", "stl", "gds", "npz"]
    )


def tools(timer: Timer) -> None:
    path, random = timer.new().with_suffix(".npy"), np.random.default_rng(0)
    for size, method in itertools.product((127, 2048), ("fresnel", "exact")):
        np.save(path, field := random.random((size, size)).astype(np.complex64))
        line = [
            "propagate",
            path,
            timer.new(),
            "--wavelength=532nm",
            "--pitch=36um",
            "--distance=1m",
        ]
        work = partial(package.propagate, field, 532e-9, 36e-6, 1, method=method)
        timer(f"propagate {size}, {method}", [*line, f"--method={method}"], work)
    for size in 8, 512:
        np.save(path, matrix := np.linalg.qr(random.random((size, size)))[0])
        timer(f"decompose {size}", ["decompose", path], partial(package.decompose, matrix))


def all_features(command: Optonn) -> None:
    timer = Timer(command)
    for count in 60_000, 600_000:
        loading(timer, count)
    tools(timer)
    for grid in 64, 200:
        keys = {"optics.grid": grid, "optics.oversample": 2, "train.epochs": 0.2}
        one_design(timer, f"grid {grid} at 2x", "demo", dict(keys), "noise.phase")
    for block in 4, 64:
        layers = f"[{{outputs: 64, block: {block}}}, {{outputs: 10, block: {block}}}]"
        one_design(
            timer,
            f"blocks of {block}",
            "mesh",
            {"layers": layers, "train.epochs": 5},
            "noise.gamma",
        )
