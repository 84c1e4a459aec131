"""Running optonn, and timing its peers."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Optonn:
    build: Path
    threads: int
    folder: Path
    launcher: tuple[str, ...] = ()
    timed: bool = True  # by GNU time, which a bare machine lacks

    def __call__(self, *arguments: object) -> dict[str, Any]:
        """The command's JSON, with its wall time and peak memory added."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MALLOC_")}
        with tempfile.NamedTemporaryFile("r") as usage:
            # A child of this process would inherit PyTorch's peak, so GNU time measures it.
            command = [*["time", "-f%M", "-o", usage.name] * self.timed, *self.launcher]
            command += [str(part) for part in (self.build / "optonn", *arguments)]
            options = ["--json", "--quiet", f"--threads={self.threads}"]
            start = time.perf_counter()
            output = subprocess.check_output([*command, *options], env=environment)
            wall = time.perf_counter() - start
            return {**json.loads(output), "wall": wall, "megabytes": int(usage.read() or 0) / 1000}

    def train(self, example: str, keys: Mapping[str, object]) -> dict[str, Any]:
        # The speed does not depend on the pixels, and these digits are always at hand.
        keys = {"tasks.digits.data": "drawn-digits", **keys}
        options = [f"--set={key}={value}" for key, value in keys.items()]
        spec = ROOT / f"examples/{example}.yaml"
        return self("train", spec, "--out", self.folder / "run", "--overwrite", *options)


def mean_seconds(work: Callable[[], object], seconds: float) -> float:
    """After one call to warm up."""
    work()
    start, calls = time.perf_counter(), 0
    while calls == 0 or time.perf_counter() - start < seconds:
        work()
        calls += 1
    return (time.perf_counter() - start) / calls


def report(name: str, ours: float, theirs: float, unit: str, note: str = "") -> None:
    """Both figures are times."""
    print(
        f"{name}: optonn {ours:.4g} {unit}, peer {theirs:.4g} {unit}: {theirs / ours:.1f}x. {note}",
        flush=True,
    )
