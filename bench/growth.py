"""How time and memory grow with the grid and with the data."""

import numpy as np
from common import Optonn
from peer import Case

from diffractive import train


def with_grid(optonn: Optonn) -> None:
    for method in "fresnel", "exact":
        for side in 512, 1024, 2048:
            ran = train(optonn, case := Case(side, side, method=method, batch=2), 1e7 / side**2)
            each = 1e9 / ran["samples_per_second"] / side**2
            print(
                f"{case}: {each:.0f} ns a pixel and sample; {ran['megabytes']:.0f} MB", flush=True
            )


def with_data(optonn: Optonn) -> None:
    path, random = optonn.folder / "many.npz", np.random.default_rng(0)
    for count in 70_000, 700_000:
        images = random.integers(0, 256, (count, 28, 28), np.uint8)
        np.savez(path, x=images, y=np.arange(count) % 10)
        for example, keys in ("mesh", {}), ("single-digits", {"optics.grid": 32}):
            ran = optonn.train(example, {**keys, "tasks.digits.data": path, "train.epochs": 1})
            print(
                f"{example}, one epoch of {count}: {ran['wall']:.1f} s; {ran['megabytes']:.0f} MB"
            )


def all_growth(optonn: Optonn) -> None:
    with_grid(optonn)
    with_data(optonn)
