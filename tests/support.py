"""Running the command, and writing small inputs for it."""

import csv
import gzip
import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / os.environ.get("OPTONN_BUILD", "build") / "optonn"
os.environ["OPTONN_LIBRARY_FOLDER"] = str(COMMAND.parent)
# Tests run side by side, so idle threads must not spin.
os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
ENVIRONMENT = dict(os.environ)
# Under nohup or in the background, SIGINT starts out ignored, here and in every child.
signal.signal(signal.SIGINT, signal.default_int_handler)


def execute(*arguments, env=None, **options):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        env={**ENVIRONMENT, **(env or {})},
        **options,
    )


def optonn(*arguments, **options):
    done = execute(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, **options):
    done = execute(*arguments, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


def sets(keys):
    return [f"--set={key}={value}" for key, value in keys.items()]


def kernel_sets():
    flags = Path("/proc/cpuinfo").read_text()
    return ["generic"] + [name for name in ("avx2", "avx512") if f" {name}" in flags]


def idx_bytes(array):
    code = {"uint8": 8, "int32": 12, "float32": 13}[array.dtype.name]
    header = struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def blobs(count, classes, shape, seed):
    """Noisy images with one bright pixel pattern for each class."""
    patterns = np.random.default_rng([classes, *shape]).random((classes, *shape)) > 0.7
    labels = (np.arange(count) % classes).astype(np.uint8)
    noise = np.random.default_rng(seed).integers(0, 60, (count, *shape))
    return (190 * patterns[labels] + noise).astype(np.uint8), labels


def write_set(folder, classes=3, shape=(6, 6), train=240, test=60, zipped=False):
    folder.mkdir(parents=True)
    for stem, count, seed in ("train", train, 0), ("t10k", test, 1):
        images, labels = blobs(count, classes, shape, seed)
        for name, array in ("images-idx3", images), ("labels-idx1", labels):
            content = idx_bytes(array)
            path = folder / f"{stem}-{name}-ubyte{'.gz' * zipped}"
            path.write_bytes(gzip.compress(content) if zipped else content)
    return folder


def write_spec(folder, **sections):
    """A small two-task spec whose tasks differ in classes, image size and length."""
    if not (folder / "first").exists():
        write_set(folder / "first")
        write_set(folder / "second", classes=4, shape=(5, 8), train=150, test=40, zipped=True)
    spec = {
        "model": "diffractive",
        "optics": {"grid": 24, "physics": "sampled"},
        "layers": {"shared": 2, "per_task": 1},
        "tasks": [
            {"name": "first", "data": "first", "decide": "min"},
            {"name": "second", "data": "second"},
        ],
        "train": {"epochs": 2, "batch": 16},
    }
    for name, section in sections.items():
        spec[name] = {**spec.get(name, {}), **section} if isinstance(section, dict) else section
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    return folder / "spec.yaml"


def rewrite_table(path, change):
    """Applies `change` to the list of a CSV file's rows."""
    with open(path) as file:
        rows = list(csv.DictReader(file))
    rows = change(rows) or rows
    with open(path, "w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def readings(run, *options, task="first"):
    """Of a few fixed images."""
    path = Path(run).with_name("probes.npy")
    np.save(path, blobs(5, 3, (6, 6), 9)[0])
    found = optonn("predict", run, path, f"--task={task}", *options)["predictions"]
    return np.array([prediction["readings"] for prediction in found])
