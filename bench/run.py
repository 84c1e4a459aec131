"""Times optonn and PyTorch side by side. Run it on an idle machine."""

import argparse
import ctypes
import os
import sys
import tempfile
from pathlib import Path

# Without these, glibc returns every freed field to the system, and PyTorch runs at half speed.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**31 - 1), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


def main() -> None:
    if not ALLOCATOR.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **ALLOCATOR})
    import torch
    from common import Optonn

    import diffractive
    import mesh

    parts = {
        "step": diffractive.training_step,
        "score": diffractive.faithful_score,
        "torchoptics": diffractive.against_torchoptics,
        "roq": mesh.roq,
        "decompose": mesh.decomposition,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    blas = ctypes.CDLL(str(options.build.resolve() / "liboptonn.so")).openblas_get_config
    blas.restype = ctypes.c_char_p
    print(f"{options.threads} threads; PyTorch {torch.__version__}; {blas().decode()}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            parts[name](Optonn(options.build, options.threads, Path(folder)))


if __name__ == "__main__":
    main()
