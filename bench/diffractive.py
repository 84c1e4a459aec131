"""Diffractive work beside PyTorch's best form of the same."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
from common import ROOT, Optonn, mean_seconds, report
from peer import CORNERS, PITCH, WAVELENGTH, Case, Gap, Network, best_step, loss_of, show

PAPER = Case(physics="periodic"), Case()
OTHERS = [
    *(Case(n, n, physics) for n in (64, 127, 256) for physics in ("periodic", "sampled")),
    Case(333, 500, batch=16),
    Case(1024, 1024, batch=4),
    Case(method="exact", batch=32),
    Case(physics="periodic", method="exact"),
    Case(physics="faithful", batch=4),
    *(Case(batch=batch) for batch in (1, 8, 512)),
]


def train(optonn: Optonn, case: Case, samples: float, *options: str) -> dict[str, Any]:
    """Every sample goes forward and backward, as the peer's do. The set is tiny, for speed."""
    data, pictures = optonn.folder / "few.npz", np.random.default_rng(0).random((12, 28, 28))
    np.savez(data, x_train=pictures[2:], y_train=np.arange(10), x_test=pictures[:2], y_test=[0, 1])
    steps = max(3, math.ceil(samples / case.batch))
    keys = {
        "optics": f"{{grid: [{case.rows}, {case.columns}], physics: {case.physics}, "
        f"method: {case.method}, oversample: {max(case.factor, 2)}}}",
        "train": f"{{batch: {case.batch}, epochs: {steps / math.ceil(20 / case.batch)}, "
        "by: samples, skip_easy: false, whiten: 0, validation: 0, fine_share: 0, finest_share: 1}",
        "tasks.digits.data": data,
        "tasks.fashion.data": data,
    }
    changes = (f"--set={key}={value}" for key, value in keys.items())
    out = "--out", optonn.folder / "run", "--overwrite"
    return optonn("train", ROOT / "examples/demo.yaml", *out, *changes, *options)


def compare_steps(optonn: Optonn, case: Case, repeats: int) -> None:
    area = case.rows * case.columns * case.factor**2
    step, form = best_step(case, {max(1, n // area) for n in (80_000, 160_000, 320_000, 640_000)})
    runs = [(train(optonn, case, 5e7 / area), mean_seconds(step, 0.5)) for _ in range(repeats)]
    ours = median(run["samples_per_second"] for run, _ in runs)
    theirs = case.batch / median(seconds for _, seconds in runs)
    note = f"{ours:.0f} against {theirs:.0f} samples a second; {form}; {runs[0][0]['kernels']}"
    report(f"step, {case}", 1e3 * case.batch / ours, 1e3 * case.batch / theirs, "ms", note)


def training_step(optonn: Optonn) -> None:
    for case in PAPER:
        compare_steps(optonn, case, 3)


def other_steps(optonn: Optonn) -> None:
    for case in OTHERS:
        compare_steps(optonn, case, 1)


def time_to_accuracy(optonn: Optonn) -> None:
    """Whole commands, counted in the samples that PyTorch trains meanwhile."""
    step, _ = best_step(Case(), {2, 4, 8, 16})
    for name in "quick", "multitask":
        before = mean_seconds(step, 2)
        out = "--out", optonn.folder / name
        ours = optonn("train", ROOT / f"examples/{name}.yaml", *out)
        rate = 2 * Case().batch / (before + mean_seconds(step, 2))
        scores = " / ".join(f"{100 * task['accuracy']:.2f}" for task in ours["tasks"].values())
        print(
            f"{name}: {scores} in {ours['wall']:.1f} s and {ours['megabytes']:.0f} MB; PyTorch "
            f"trains {rate * ours['wall']:.0f} samples meanwhile, at {rate:.0f} a second"
        )


def scaling(optonn: Optonn) -> None:
    """Threads and MPI ranks against one thread, as medians of three turns."""
    launcher = "mpirun", "--allow-run-as-root", "--mca", "btl", "self,vader", "-n", "2"
    ways = {
        "one thread": replace(optonn, threads=1),
        "two threads": replace(optonn, threads=2),
        "two ranks": replace(optonn, threads=1, launcher=launcher),
    }
    for case in Case(), Case(1024, 1024, batch=1):
        samples = 3e7 / (case.rows * case.columns)
        chosen = list(ways.items())[: 1 + min(case.batch, 2)]
        turns = [
            [train(way, case, samples)["samples_per_second"] for _, way in chosen] for _ in range(3)
        ]
        rates = [median(column) for column in zip(*turns, strict=True)]
        for (name, _), rate in zip(chosen, rates, strict=True):
            print(f"step, {case}, {name}: {rate:.1f} samples a second, {rate / rates[0]:.2f}x")


def peer_score(case: Case, noise: float) -> tuple[float, float, str]:
    """Seconds for 20,000 images by the operator, seconds for one pass, and the form taken."""

    def one_pass(form: str, tile: int) -> float:
        network, images = Network(case, form), torch.rand(tile, 28, 28)
        masks = list(network.masks().detach())
        return mean_seconds(lambda: network.detector_fields(images, masks), 0.2) / tile

    tiles = (1, 2) if case.factor > 1 else (4, 8, 16)
    seconds, form, tile = min((one_pass(*p), *p) for p in itertools.product(case.forms, tiles))
    network, images, start = Network(case, form), torch.rand(20000, 784), time.perf_counter()
    network.readings_by_operator(images, tile, noise)
    return time.perf_counter() - start, seconds, form


def faithful_score(optonn: Optonn) -> None:
    optonn.train("demo", {"optics.physics": "periodic", "train.epochs": 0, "optics.oversample": 2})
    ours = optonn("eval", optonn.folder / "run", "--set=optics={physics: faithful, oversample: 4}")
    whole, one_pass, form = peer_score(Case(physics="faithful"), 0)
    note = f"PyTorch by {form}; peak {ours['megabytes']:.0f} MB"
    report("faithful score, operator method", ours["wall"], whole, "s", note)
    name = "faithful score, peer propagating every image"
    report(name, ours["wall"], 20000 * one_pass, "s", "Extrapolated from one pass")


def noise_draw(optonn: Optonn) -> None:
    optonn.train("demo", {"optics.physics": "sampled", "train.epochs": 0, "optics.oversample": 2})
    ours = optonn("sweep", optonn.folder / "run", "--vary=noise.phase=0.2", "--draws=10")["wall"]
    theirs, _, form = peer_score(Case(), 0.2)
    report("phase-noise draw, sampled", ours / 10, theirs, "s", f"A tenth of the command; {form}")


def torch_module(optonn: Optonn) -> None:
    from optonn.torch import Propagate

    for case in *PAPER, Case(method="exact"), Case(127, 127, batch=8), Case(1024, 1024, batch=1):
        field = torch.randn(case.batch, case.rows, case.columns, dtype=torch.cfloat)

        def both_ways(gap: Any, tile: int, field: torch.Tensor = field) -> float:
            parts = [part.requires_grad_() for part in field.clone().split(tile)]
            return mean_seconds(lambda: [torch.autograd.grad(gap(p), p, p) for p in parts], 0.3)

        tiles = {min(tile, case.batch) for tile in (4, 16, 64)}
        ours = Propagate(WAVELENGTH, PITCH, case.distance, case.physics, case.method)
        theirs = min((both_ways(Gap(case, f), t), f) for f in case.forms for t in tiles)
        fastest = min(both_ways(ours, tile) for tile in tiles)
        report(f"Propagate, {case}", 1e3 * fastest, 1e3 * theirs[0], "ms", theirs[1])


def optics_step(case: Case, by_fields: bool) -> Callable[[], None]:
    """The peer's step through Optics: from images to readings, or from fields to whole fields."""
    from optonn.torch import Optics

    gap, size = {"gap": f"{case.distance}m"}, case.rows // 10
    shared = [part for i in range(4) for part in (gap, {"mask": f"s{i}"})]
    arms = {arm: [{"mask": f"{arm}0"}, gap, {"mask": f"{arm}1"}] for arm in "ab"}
    corners = torch.tensor(CORNERS) * case.rows // 200
    optics = Optics(
        {
            "optics": {"grid": case.rows, "physics": case.physics, "method": case.method},
            "path": [*shared, gap, {"split": arms}, gap],
            "readout": {"regions": [[*corner, size, size] for corner in corners.tolist()]},
        }
    )
    optimiser = torch.optim.Adam(optics.parameters(), 0.05, fused=True)
    images, labels = torch.rand(case.batch, 28, 28), torch.randint(10, (case.batch,))
    rows, columns = (corners[:, axis, None] + torch.arange(size) for axis in (0, 1))
    pixels = (rows[:, :, None] * case.columns + columns[:, None]).flatten()

    def read_fields() -> torch.Tensor:
        fields = optics(show(images, (case.rows, case.columns))).flatten(1).index_select(1, pixels)
        return torch.view_as_real(fields).reshape(case.batch, len(CORNERS), -1).square().sum(2)

    def step() -> None:
        optimiser.zero_grad()
        loss_of(read_fields() if by_fields else optics.readings(images), labels).backward()
        optimiser.step()

    return step


def optics_module(optonn: Optonn) -> None:
    """The paper's step with the loss and Adam in PyTorch, as medians of five turns."""
    for case in PAPER:
        peer, form = best_step(case, (2, 4, 8, 16))
        steps = peer, optics_step(case, by_fields=False), optics_step(case, by_fields=True)
        turns = [[mean_seconds(step, 0.4) for step in steps] for _ in range(5)]
        theirs, *both = (median(column) for column in zip(*turns, strict=True))
        for name, ours in zip(("readings", "whole fields"), both, strict=True):
            note = f"{case.batch / ours:.0f} against {case.batch / theirs:.0f} samples a second"
            report(f"Optics, {name}, {case}", 1e3 * ours, 1e3 * theirs, "ms", f"{note}; {form}")


def against_torchoptics(optonn: Optonn) -> None:
    """Accuracy, not speed: a smooth beam at the THz geometry, by direct integration."""
    from torchoptics import Field

    axis = (np.arange(200) - 99.5) * 0.4e-3
    beam = np.exp(-((axis[:, None] - 5e-3) ** 2 + axis**2) / 3e-3**2 + 2j * np.pi * 200 * axis)
    paths = optonn.folder / "in.npy", optonn.folder / "out.npy"
    np.save(paths[0], beam)
    optonn("propagate", *paths, "--wavelength=0.75mm", "--pitch=0.4mm", "--distance=30mm")
    torch.set_default_dtype(torch.float64)
    field = Field(torch.tensor(beam), wavelength=0.75e-3, spacing=0.4e-3)
    wanted = field.propagate_to_z(30e-3, propagation_method="DIM").data.numpy()
    torch.set_default_dtype(torch.float32)
    difference = np.linalg.norm(np.load(paths[1]) - wanted) / np.linalg.norm(wanted)
    print(f"THz beam against TorchOptics ({wanted.dtype}): relative difference {difference:.1e}")
    for case in Case(), Case(1024, 1024):
        compare_with_torchoptics(case)


def compare_with_torchoptics(case: Case) -> None:
    from optonn.torch import Propagate
    from torchoptics import Field

    data = torch.randn(case.rows, case.columns, dtype=torch.cfloat)
    field = Field(data, wavelength=WAVELENGTH, spacing=PITCH)
    gap = Propagate(WAVELENGTH, PITCH, case.distance)
    theirs = min(
        mean_seconds(partial(field.propagate_to_z, case.distance, propagation_method=name), 0.3)
        for name in ("ASM_FRESNEL", "DIM_FRESNEL")
    )
    ours = mean_seconds(lambda: gap(data), 0.3)
    report(
        f"one gap of {case.rows}",
        1e3 * ours,
        1e3 * theirs,
        "ms",
        "TorchOptics, which plans each call",
    )


def against_lightridge(optonn: Optonn) -> None:
    """One layer, forward and backward. Ours is Propagate with a mask in plain PyTorch."""
    from lightridge.layers import DiffractLayer_Raw
    from optonn.torch import Propagate

    field = torch.randn(16, 200, 200, dtype=torch.cfloat, requires_grad=True)
    phase = torch.rand(200, 200, requires_grad=True)

    def both_ways(layer: Any) -> float:
        return 1e3 * mean_seconds(lambda: layer(field).backward(field.detach()), 1)

    gap = Propagate(WAVELENGTH, PITCH, 0.3)
    ours = both_ways(lambda x: gap(x) * torch.exp(1j * phase))
    theirs = both_ways(DiffractLayer_Raw(distance=0.3, pad=100))
    report("one padded layer", ours, theirs, "ms", "LightRidge")
