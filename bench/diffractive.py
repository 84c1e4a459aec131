"""The paper's network beside PyTorch's best form of the same work."""

import itertools
import math
import time
from statistics import median

import numpy as np
import torch
from common import Optonn, mean_seconds, report
from torch import Tensor

GRID, BATCH, INPUT, DETECTOR = 200, 64, 84, 20
WAVELENGTH, PITCH, DISTANCE = 532e-9, 36e-6, 0.3
CORNERS = [(r, c) for r in (40, 140) for c in (40, 90, 140)] + [(90, c) for c in (30, 70, 110, 150)]
FORMS = ["2-D FFT", "separable FFT", "matrix products"]


class Network:
    """4+2+2 masks. Arms share the gap before the split, and are summed before the last gap."""

    def __init__(self, periodic: bool, form: str, oversample: int = 1) -> None:
        self.form, self.factor, self.size = form, oversample, GRID * oversample
        self.length = self.size if periodic else 2 * self.size
        frequency = torch.fft.fftfreq(self.length, PITCH / oversample, dtype=torch.float64)
        self.line = torch.exp(-1j * math.pi * WAVELENGTH * DISTANCE * frequency**2).cfloat()
        self.plane = self.line[:, None] * self.line
        self.matrix = self.convolve(torch.eye(self.size)).contiguous()
        self.phases = (4 * torch.rand(8, GRID, GRID) - 2).requires_grad_()
        self.optimiser = torch.optim.Adam([self.phases], 0.05, fused=True)

    def convolve(self, field: Tensor) -> Tensor:
        return torch.fft.ifft(torch.fft.fft(field, self.length) * self.line)[..., : self.size]

    def gap(self, field: Tensor) -> Tensor:
        if self.form == "matrix products":
            return (field @ self.matrix).mT @ self.matrix
        if self.form == "separable FFT":  # leaves the field transposed, which costs nothing
            return self.convolve(self.convolve(field).mT)
        spectrum = torch.fft.fft2(field, (self.length, self.length))
        return torch.fft.ifft2(spectrum * self.plane)[..., : self.size, : self.size]

    def masks(self) -> Tensor:
        masks = torch.polar(torch.ones_like(self.phases), self.phases)
        return (
            masks.repeat_interleave(self.factor, 1).repeat_interleave(self.factor, 2)
            if self.factor > 1
            else masks
        )

    def detector_fields(self, images: Tensor, masks: list[Tensor]) -> Tensor:
        size, margin = INPUT * self.factor, (GRID - INPUT) // 2 * self.factor
        enlarged = torch.nn.functional.interpolate(images.sqrt()[:, None], size)[:, 0]
        field = self.gap(torch.nn.functional.pad(enlarged, [margin] * 4).cfloat())
        for mask in masks[:4]:
            field = self.gap(field * mask)
        field = self.gap(
            self.gap(field * masks[4]) * masks[5] + self.gap(field * masks[6]) * masks[7]
        )
        span = torch.arange(DETECTOR * self.factor)
        rows, columns = (
            torch.tensor(axis)[:, None] * self.factor + span for axis in zip(*CORNERS, strict=True)
        )
        return torch.view_as_real(field[:, rows[:, :, None], columns[:, None]]).flatten(2)

    def step(self, images: Tensor, labels: Tensor, tile: int) -> None:
        masks = self.masks()
        leaves = [mask.requires_grad_() for mask in masks.detach()]
        for part, answers in zip(images.split(tile), labels.split(tile), strict=True):
            readings = self.detector_fields(part, leaves).square().sum(2)
            logits = 80 * readings / readings.sum(1, keepdim=True)
            (torch.nn.functional.cross_entropy(logits, answers) * len(part) / BATCH).backward()
        self.optimiser.zero_grad()
        masks.backward(torch.stack([leaf.grad for leaf in leaves]))
        self.optimiser.step()


def training_step(optonn: Optonn) -> None:
    images, labels = torch.rand(BATCH, 28, 28), torch.randint(10, (BATCH,))
    for physics in "periodic", "sampled":

        def peer(
            form: str, tile: int, seconds: float, periodic: bool = physics == "periodic"
        ) -> float:
            network = Network(periodic, form)
            return mean_seconds(lambda: network.step(images, labels, tile), seconds)

        form, tile = min(
            itertools.product(FORMS, (2, 4, 8, 16)), key=lambda pair: peer(pair[0], pair[1], 0)
        )
        keys = {
            "optics.physics": physics,
            "train.batch": BATCH,
            "train.skip_easy": "false",
            "train.whiten": 0,
            "train.epochs": 1,
            "train.limit": 4000,
            "train.validation": 0,
            "optics.oversample": 2,
        }
        runs = [(optonn.train("demo", keys), peer(form, tile, 2)) for _ in range(3)]
        ours = median(BATCH / run["samples_per_second"] for run, _ in runs)
        theirs = median(seconds for _, seconds in runs)
        note = (
            f"{BATCH / ours:.0f} against {BATCH / theirs:.0f} samples a second; "
            f"PyTorch by {form}, tiles of {tile}; "
            f"{runs[0][0]['kernels']} kernels; peak {runs[0][0]['megabytes']:.0f} MB"
        )
        report(f"training step, {physics}", 1e3 * ours, 1e3 * theirs, "ms", note)


def faithful_score(optonn: Optonn) -> None:
    optonn.train("demo", {"optics.physics": "periodic", "train.epochs": 0, "optics.oversample": 2})
    ours = optonn("eval", optonn.folder / "run", "--set=optics={physics: faithful, oversample: 4}")
    basis, images = torch.eye(784).reshape(-1, 28, 28), torch.rand(20000, 784)

    def one_pass(form: str, tile: int) -> float:
        network = Network(False, form, 4)
        masks = list(network.masks().detach())
        return mean_seconds(lambda: network.detector_fields(basis[:tile], masks), 0.3) / tile

    seconds, form, tile = min(
        (one_pass(*pair), *pair) for pair in itertools.product(FORMS, (1, 2, 4))
    )
    start, network = time.perf_counter(), Network(False, form, 4)
    masks = list(network.masks().detach())
    responses = torch.cat([network.detector_fields(part, masks) for part in basis.split(tile)])
    for response in responses.unbind(1):
        (images @ (response @ response.T) * images).sum(1)
    note = f"PyTorch by {form}; peak {ours['megabytes']:.0f} MB"
    report("faithful score, operator method", ours["wall"], time.perf_counter() - start, "s", note)
    report(
        "faithful score, peer propagating every image",
        ours["wall"],
        20000 * seconds,
        "s",
        "Extrapolated from one pass",
    )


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
