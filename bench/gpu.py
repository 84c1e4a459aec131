"""A training step on a GPU by each route, beside PyTorch. `make gpu-bundle` packs it."""

import argparse
import os
import tempfile
from pathlib import Path

import torch
from common import Optonn, mean_seconds, report
from peer import Case, best_step

from diffractive import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--rehearse", action="store_true", help="tiny cases, and PyTorch on the CPU"
    )
    options = parser.parse_args()
    torch.set_default_device("cpu" if options.rehearse else "cuda")
    torch.set_float32_matmul_precision("high")  # PyTorch may use tensor cores too
    print("A rehearsal" if options.rehearse else torch.cuda.get_device_name(), torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        optonn = Optonn(options.build, len(os.sched_getaffinity(0)), Path(folder), timed=False)
        for size, samples in [(30, 64)] if options.rehearse else [(200, 32000), (1024, 1280)]:
            for case in Case(size, size, "periodic"), Case(size, size):
                step, form = best_step(case, (8, 32, 64))
                theirs = mean_seconds(step, 2)
                del step
                torch.cuda.empty_cache()
                for route in "fft", "matrices", "tensor-cores":
                    os.environ["OPTONN_CUDA_ROUTE"] = route
                    rate = train(optonn, case, samples, "--device=cuda")["samples_per_second"]
                    report(
                        f"step, {case}, {route}", 1e3 * case.batch / rate, 1e3 * theirs, "ms", form
                    )


if __name__ == "__main__":
    main()
