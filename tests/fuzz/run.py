"""Fuzzes each reader from inputs of our own. Usage: run.py BUILD SECONDS [READER...]"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from support import blobs, optonn, write_set, write_spec

MESH = "{model: mesh, input: {size: 2}, layers: [{block: 3}], tasks: [{name: a, data: first}]}"


def make_inputs(folder):
    """For each target: its reader, the path that is read, and the file that is changed."""
    images, labels = blobs(4, 2, (8, 8), 0)
    spec = write_spec(folder, optics={"grid": 4}, layers={"shared": 1, "per_task": 0})
    optonn("train", spec, "--out", folder / "run")
    (folder / "mesh.yaml").write_text(MESH)
    optonn("train", folder / "mesh.yaml", "--out", folder / "mesh", "--set=train.epochs=1")
    for kind in "slm", "stl", "gds", "npz":
        keys = "--set=masks.index=1.5", "--set=masks.levels=4"
        keys += "--set=slm.direction=rising", "--set=slm.bits=10"
        optonn("export", folder / "run", "--format", kind, "--out", folder / kind, *keys)
    optonn("export", folder / "mesh", "--format=dac", "--out", folder / "dac")
    write_set(folder / "idx", shape=(2, 2), train=6, test=3)
    np.save(folder / "x.npy", np.asfortranarray(images[:1] / 255))
    np.savez(folder / "set.npz", x=images, y=labels)
    np.zeros(3073, np.uint8).tofile(folder / "set.bin")
    np.savetxt(folder / "pixels.csv", np.c_[labels, images.reshape(4, -1)], "%d", ",")
    (folder / "features.csv").write_text('Title\nid;a;"b";class\n1;0,5;2;up\n2;-1;3e2;down\n')
    (folder / "response.csv").write_text("grey,phase (deg),intensity\n0,0,1\n9,90,0.5\n")
    (folder / "vary").write_text("noise.shift=0um:2mm:3")
    mixed = "n,400,410,site,kind\n" + "".join(
        f"{i},NA,{i % 5}.5,{'ab'[i % 2]},{i % 3}\n" for i in range(14)
    )
    (folder / "mixed.csv").write_text(mixed.replace("kind", "label"))
    (folder / "zipped.csv.gz").write_bytes(gzip.compress(mixed.replace("site", "id").encode()))
    keys = "--set=train.epochs=1", f"--set=tasks.a.data={folder / 'mixed.csv'}"
    optonn("train", folder / "mesh.yaml", "--out", folder / "table", *keys)
    optonn("export", folder / "table", "--format=dac", "--out", folder / "table-dac")
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    for kind in "png", "bmp", "jpg", "tif":
        Image.fromarray(images[0]).save(folder / f"x.{kind}", exif=turned)
    return {
        "spec": ("spec", "run/spec.yaml", "run/spec.yaml"),
        "sweep": ("sweep", "spec.yaml", "vary"),
        "response": ("response", "response.csv", "response.csv"),
        "idx": ("data", "idx", "idx/train-images-idx3-ubyte"),
        **{
            name: ("data", name, name)
            for name in (
                "set.npz",
                "set.bin",
                "pixels.csv",
                "features.csv",
                "mixed.csv",
                "zipped.csv.gz",
            )
        },
        **{name: ("image", name, name) for name in ("x.npy", "x.png", "x.bmp", "x.jpg", "x.tif")},
        "tensors": ("run", "run", "run/model.safetensors"),
        "record": ("run", "run", "run/run.json"),
        "manifest": ("export", "slm", "slm/manifest.json"),
        "grid": ("export", "slm", "slm/shared.0.csv"),
        "stl": ("export", "stl", "stl/shared.0.stl"),
        "gds": ("export", "gds", "gds/shared.0.gds"),
        "heaters": ("export", "dac", "dac/heaters.csv"),
        "scaling": ("export", "table-dac", "table-dac/inputs.csv"),
        "columns": ("scoring", "table", "table/run.json"),
        "ports": ("export", "dac", "dac/ports.csv"),
    }


def fuzz(build, seconds, inputs, name, reader, path, changed):
    own, corpus = shutil.copytree(inputs, inputs.with_name(name)), build / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    shutil.copy(own / changed, corpus / "seed")
    if name == "stl":
        (corpus / "text").write_text("solid a\n" + "vertex 0 1e-1 2\n" * 3 + "endsolid\n")
    places = {"FUZZ_READER": reader, "FUZZ_PATH": own / path, "FUZZ_FILE": own / changed}
    limits = f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=4096"
    done = subprocess.run(
        [build / "tests/fuzz_readers", corpus, *limits, f"-artifact_prefix={build}/{name}-"],
        env={**os.environ, **places},
        capture_output=True,
        text=True,
        errors="replace",
    )
    lines = [line for line in done.stderr.splitlines() if not line.startswith(("#", "INFO"))]
    print(f"{name}:", *lines[-1 if done.returncode == 0 else 0 :][:25], sep="\n  ", flush=True)
    return done.returncode


def main(build, seconds, *names):
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        inputs = Path(folder, "inputs")
        targets = make_inputs(inputs)
        results = pool.map(
            lambda name: fuzz(Path(build), seconds, inputs, name, *targets[name]), names or targets
        )
        return any(list(results))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
