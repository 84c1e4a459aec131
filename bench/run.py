"""Times optonn and its peers side by side. Run it on an idle machine."""

import argparse
import ctypes
import importlib
import os
import sys
import tempfile
from pathlib import Path

from common import ROOT, Optonn

PARTS = {
    "step": "diffractive.training_step",
    "steps": "diffractive.other_steps",
    "accuracy": "diffractive.time_to_accuracy",
    "scaling": "diffractive.scaling",
    "score": "diffractive.faithful_score",
    "draw": "diffractive.noise_draw",
    "module": "diffractive.torch_module",
    "optics": "diffractive.optics_module",
    "torchoptics": "diffractive.against_torchoptics",
    "lightridge": "diffractive.against_lightridge",
    "roq": "mesh.roq",
    "grid": "mesh.noise_grid",
    "decompose": "mesh.decomposition",
    "features": "features.all_features",
    "growth": "growth.all_growth",
}
# Without these, glibc returns every freed field to the system, and PyTorch runs at half speed.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**31 - 1), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
# optonn's kernel sets, and PyTorch's and MKL's names for the same instructions.
SETS = {"generic": ("default", "SSE4_2"), "avx2": ("avx2", "AVX2"), "avx512": ("avx512", "AVX512")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--isa", choices=SETS, help="hold both sides to these instructions")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    build = options.build.resolve()
    wanted = {**ALLOCATOR, "OPTONN_LIBRARY_FOLDER": str(build), "PYTHONPATH": str(ROOT / "python")}
    if options.isa:
        names = "OPTONN_ISA", "ATEN_CPU_CAPABILITY", "MKL_ENABLE_INSTRUCTIONS"
        wanted |= dict(zip(names, (options.isa, *SETS[options.isa]), strict=True))
    if not wanted.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **wanted})
    import torch

    torch.set_num_threads(options.threads)
    blas = ctypes.CDLL(str(build / "liboptonn.so")).openblas_get_config
    blas.restype = ctypes.c_char_p
    print(f"{options.threads} threads; PyTorch {torch.__version__}; {blas().decode()}")
    for name in options.only:
        module, function = PARTS[name].split(".")
        with tempfile.TemporaryDirectory() as folder:
            part = getattr(importlib.import_module(module), function)
            part(Optonn(build, options.threads, Path(folder)))


if __name__ == "__main__":
    main()
