"""Failing disks, hostile sizes and odd surroundings."""

import gzip
import io
import itertools
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, ENVIRONMENT, ROOT, execute, optonn, refusal, sets, write_spec

FAULTY_DISK = {
    "LD_PRELOAD": str(COMMAND.parent / "tests/libfaulty_disk.so"),
    "ASAN_OPTIONS": "verify_asan_link_order=0",
}


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".partial" not in str(path))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def failures(fault, command, step=1):
    """Runs the command with the fault at each write in turn, until none is left."""
    for at in itertools.count(1, step):
        done = execute(*command, env={**FAULTY_DISK, "FAULT": fault, "FAULT_AT": str(at)})
        if done.returncode == 0 and "No space" not in done.stderr:
            assert at > 1
            return
        assert done.returncode == -9 if fault == "kill" else "No space left" in done.stderr
        yield done


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_training_resumes_after_a_fault_in_each_write(tmp_path, fault):
    spec = write_spec(tmp_path, optics={"grid": 8, "oversample": 2}, train={"epochs": 0.1})
    optonn("train", spec, "--out", tmp_path / "whole")
    wanted = (tmp_path / "whole/model.safetensors").read_bytes()
    for _ in failures(fault, ["train", spec, "--out", tmp_path / "run"]):
        optonn("train", spec, "--out", tmp_path / "run", "--resume")
        assert (tmp_path / "run/model.safetensors").read_bytes() == wanted
        assert not list(tmp_path.rglob("*.partial"))
        shutil.rmtree(tmp_path / "run")


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("kind", ["export", "import", "propagate", "sweep", "report"])
def test_other_writes_are_whole_or_absent(run, tmp_path, fault, kind):
    out, field = tmp_path / "out", tmp_path / "field.npy"
    np.save(field, np.ones((4, 4)))
    export = ["export", run, "--format=slm", "--set=slm.direction=rising", "--no-score", "--out"]
    optonn(*export, tmp_path / "slm")
    command = {
        "export": [*export, out],
        "import": ["import", tmp_path / "slm", "--out", out, "--no-score"],
        "propagate": [kind, field, out, "--wavelength=1um", "--pitch=9um", "--distance=1mm"],
        "sweep": ["sweep", run, "--vary=noise.phase=0.1", "--draws=2"],
        "report": ["report", run],
    }[kind]
    if kind in ("sweep", "report"):
        optonn(*command)
    before = snapshot(tmp_path)
    for _ in failures(fault, command, 41 if kind == "report" else 1):
        assert snapshot(tmp_path) == before and not out.exists()
        assert fault == "kill" or not list(tmp_path.rglob("*.partial"))


def test_a_read_only_run_can_be_scored_but_not_replaced():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        optonn("train", spec := write_spec(folder), "--out", folder / "run")
        command, before = shutil.copy(COMMAND, folder), snapshot(folder)
        for path in folder, folder / "run":
            path.chmod(0o555)

        def as_a_user(*arguments):
            user = {"user": 65534} if os.geteuid() == 0 else {}
            return subprocess.run(
                [command, *arguments], capture_output=True, text=True, env=ENVIRONMENT, **user
            )

        swept = as_a_user("sweep", folder / "run", "--vary=noise.phase=0", "--set=masks.levels=4")
        assert swept.returncode == 0 and "first" in swept.stdout and "not saved" in swept.stderr
        for target, mode in ("run", "--overwrite"), ("new", "--quiet"):
            done = as_a_user("train", spec, "--out", folder / target, mode)
            assert done.returncode == 1 and "Permission denied" in done.stderr
        assert snapshot(folder) == before


def test_a_diverging_loss_stops_with_advice(train, tmp_path):
    np.savez(tmp_path / "huge.npz", x=np.full((60, 3), 1e15), y=np.arange(60) % 3)
    # Format 1 takes features as they are.
    keys = sets({"format": 1, "tasks.blobs.data": tmp_path / "huge.npz", "tasks.blobs.weight": 1e6})
    done = execute("train", tmp_path / "mesh.yaml", "--out", tmp_path / "run", *keys)
    assert done.returncode == 1 and "diverged at step" in done.stderr
    assert not (tmp_path / "run/model.safetensors").exists()


def npy_header(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": "|u1", "fortran_order": False, "shape": shape}
    )
    return stream.getvalue()


def write_zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("y.npy", npy_header((1,)) + b"0")
        with archive.open("x.npy", "w") as entry:
            entry.writelines([npy_header((600, 1000, 1000)), *[bytes(10**6)] * 600])


def png_of(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    parts = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0), b"IDAT", b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


@pytest.mark.heavy
def test_hostile_sizes_are_refused_under_a_memory_cap(run, trained, tmp_path):
    def capped(*arguments):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        return refusal(*arguments, "--threads=1", preexec_fn=cap)

    idx = gzip.compress(struct.pack(">4I", 0x803, 2000, 1000, 1000))
    files = {
        "train-images-idx3-ubyte.gz": idx + gzip.compress(bytes(10**7)) * 200,
        "train-labels-idx1-ubyte": b"",
        "x.npy": npy_header((10**6, 10**3, 10**3)),
        "x.png": png_of(16000),
        "x.bmp": b"BM" + struct.pack("<6I2H6I", 54, 0, 54, 40, 16000, 16000, 1, 24, *[0] * 6),
        "deep.yaml": b"model: " + b"[" * 100000,
        "laughs.yaml": b"model: mesh\ntasks: &a [*a, *a]",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    write_zip_bomb(tmp_path / "bomb.npz")
    for name in "train-images-idx3-ubyte.gz", "bomb.npz":
        assert "GB of memory" in capped("data", "info", tmp_path / name)
    for name in "x.npy", "x.png", "x.bmp":
        assert name in capped("predict", run, tmp_path / name)
    for name in "deep.yaml", "laughs.yaml":
        assert name in capped("train", tmp_path / name, "--out", tmp_path / "x")
    assert "GB of memory" in capped(
        "train", trained / "spec.yaml", "--out", tmp_path / "x", "--set=optics.grid=4000"
    )


@pytest.mark.heavy
def test_a_program_with_decimal_commas(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de"], check=True)
    table = np.c_[np.arange(3000) % 2, np.random.default_rng(0).random((3000, 64))]
    np.savetxt(tmp_path / "set.csv", table, "%.3f", ",")
    spec = write_spec(tmp_path, tasks=[{"name": "a", "data": "set.csv"}], train={"epochs": 0.2})
    code = f"""import locale, optonn
locale.setlocale(locale.LC_ALL, "de")
run = optonn.train("{spec}", out="{tmp_path}/comma", threads=2)
run.sweep({{"noise.phase": [0.5]}}, out="{tmp_path}/comma/sweeps")
assert locale.str(0.5) == "0,5"
"""
    environment = {**ENVIRONMENT, "LOCPATH": str(tmp_path), "PYTHONPATH": str(ROOT / "python")}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    optonn("train", spec, "--out", tmp_path / "point", "--threads=2")
    optonn("sweep", tmp_path / "point", "--vary=noise.phase=0.5")
    comma, point = (snapshot(tmp_path / name) for name in ("comma", "point"))
    comma[Path("spec.yaml")] = comma[Path("spec.yaml")].replace(b"/comma\n", b"/point\n")
    assert [name for name in point if comma[name] != point[name]] == [
        Path("checkpoint.safetensors")
    ]


def test_training_keeps_idle_threads_from_spinning_long(tmp_path):
    usual = {k: v for k, v in ENVIRONMENT.items() if k != "OMP_WAIT_POLICY"}
    line = [COMMAND, "train", write_spec(tmp_path), "--out", tmp_path / "run"]
    done = subprocess.run(line, env=usual | {"OMP_DISPLAY_ENV": "verbose"}, capture_output=True)
    assert done.returncode == 0
    # OpenMP reports once, so the command did not start again.
    assert done.stderr.count(b"DISPLAY ENVIRONMENT BEGIN") == 1
    assert re.findall(rb"GOMP_SPINCOUNT = '(\d+)'", done.stderr)[-1] == b"2000"


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_an_overwrite_leaves_one_whole_run_after_a_fault_in_each_write(tmp_path, fault):
    keys = {"optics": {"grid": 8, "oversample": 2}, "train": {"epochs": 0.1}}
    spec, run = write_spec(tmp_path, **keys), tmp_path / "run"
    optonn("train", spec, "--out", tmp_path / "old")
    optonn("sweep", tmp_path / "old", "--vary=noise.phase=0")
    again = ["train", spec, "--set=train.seed=1", "--set=layers.shared=1", "--out"]
    optonn(*again, tmp_path / "new")

    def visible(folder):
        files = snapshot(folder).items()
        varying = ("checkpoint.safetensors", "spec.yaml", "run.json")
        return {k: v for k, v in files if k.parts[0][0] != "." and k.name not in varying}

    old, new = visible(tmp_path / "old"), visible(tmp_path / "new")
    shutil.copytree(tmp_path / "old", run)
    for _ in failures(fault, [*again, run, "--overwrite"]):
        optonn("eval", run)
        assert visible(run) in (old, new)
        optonn(*again, run, "--resume")
        assert visible(run) == new
        shutil.rmtree(run)
        shutil.copytree(tmp_path / "old", run)


@pytest.mark.heavy
def test_a_long_sweep_keeps_no_models(train, tmp_path):
    train("run", {"train.epochs": 0})
    points = optonn(
        *("sweep", tmp_path / "run", "--vary=noise.crosstalk=0:0.01:3000", "--draws=1"),
        "--threads=1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20)),
    )["points"]
    assert len(points) == 3000


@pytest.mark.heavy
def test_the_program_keeps_its_blas_threads_and_may_bring_an_old_openmp(tmp_path):
    library = COMMAND.with_name("liboptonn.so")
    code = f"""import ctypes, optonn
blas, during = ctypes.CDLL("{library}"), set()
blas.openblas_set_num_threads(2)
watch = lambda *_: during.add(blas.openblas_get_num_threads())
optonn.train("{write_spec(tmp_path)}", out="{tmp_path}/run", progress=watch)
assert (during, blas.openblas_get_num_threads()) == ({{1}}, 2)
"""
    environment = {**ENVIRONMENT, "PYTHONPATH": str(ROOT / "python")}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    needs = subprocess.check_output(["objdump", "-p", library], text=True)
    assert max(re.findall(r"OMP_(\d\.\d)", needs)) <= "4.5"
