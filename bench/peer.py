"""The paper's network in PyTorch, in each of the forms that can be fastest."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from common import mean_seconds
from torch import Tensor

WAVELENGTH, PITCH = 532e-9, 36e-6
# Of the detectors, in 200ths of the grid.
CORNERS = [(r, c) for r in (40, 140) for c in (40, 90, 140)] + [(90, c) for c in (30, 70, 110, 150)]


@dataclass(frozen=True)
class Case:
    rows: int = 200
    columns: int = 200
    physics: str = "sampled"
    method: str = "fresnel"
    batch: int = 64

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}, {self.physics}, {self.method}, batch {self.batch}"

    @property
    def factor(self) -> int:
        return 4 if self.physics == "faithful" else 1

    @property
    def distance(self) -> float:
        return 0.3 * min(self.rows, self.columns) / 200

    @property
    def forms(self) -> list[str]:
        return ["2-D FFT", *["separable FFT", "matrix products"] * (self.method == "fresnel")]


def fast_length(least: int) -> int:
    return next(n for n in itertools.count(least) if (2 * 3 * 5 * 7) ** 12 % n == 0)


class Gap:
    """Only its speed matters here, so the transfer function is always Fresnel's."""

    def __init__(self, case: Case, form: str) -> None:
        self.form, self.size = form, (case.rows * case.factor, case.columns * case.factor)
        self.lengths = [
            n if case.physics == "periodic" else fast_length(2 * n - 1) for n in self.size
        ]
        frequencies = (torch.fft.fftfreq(n, PITCH / case.factor) for n in self.lengths)
        self.lines = [
            torch.exp(-1j * math.pi * WAVELENGTH * case.distance * f**2) for f in frequencies
        ]
        self.plane = self.lines[0][:, None] * self.lines[1] if form == "2-D FFT" else torch.empty(0)
        sizes = self.size if form == "matrix products" else ()
        self.matrices = [self.along(a, torch.eye(n)).contiguous() for a, n in enumerate(sizes)]

    def along(self, axis: int, field: Tensor) -> Tensor:
        spectrum = torch.fft.fft(field, self.lengths[axis])
        return torch.fft.ifft(spectrum * self.lines[axis])[..., : self.size[axis]]

    def __call__(self, field: Tensor) -> Tensor:
        if self.form == "2-D FFT":
            spectrum = torch.fft.fft2(field, self.lengths)
            return torch.fft.ifft2(spectrum * self.plane)[..., : self.size[0], : self.size[1]]
        if self.form == "matrix products":
            field = (field @ self.matrices[1]).mT @ self.matrices[0]
        else:
            field = self.along(0, self.along(1, field).mT)
        return field if self.size[0] == self.size[1] else field.mT  # a square may stay transposed


def show(images: Tensor, grid: tuple[int, int]) -> Tensor:
    size = round(0.42 * min(grid))
    margins = [m for n in grid[::-1] for m in ((n - size) // 2, (n - size + 1) // 2)]
    enlarged = torch.nn.functional.interpolate(images.sqrt()[:, None], size)[:, 0]
    return torch.nn.functional.pad(enlarged, margins).cfloat()


def loss_of(readings: Tensor, labels: Tensor) -> Tensor:
    return torch.nn.functional.cross_entropy(80 * readings / readings.sum(1, keepdim=True), labels)


class Network:
    """4+2+2 masks. Arms share the gap before the split, and are summed before the last gap."""

    def __init__(self, case: Case, form: str) -> None:
        self.case, self.gap = case, Gap(case, form)
        self.phases = (4 * torch.rand(8, case.rows, case.columns) - 2).requires_grad_()
        self.optimiser = torch.optim.Adam([self.phases], 0.05, fused=True)
        span = torch.arange(min(self.gap.size) // 10)
        self.rows, self.columns = (
            torch.tensor(corners)[:, None] * size // 200 + span
            for corners, size in zip(zip(*CORNERS, strict=True), self.gap.size, strict=True)
        )

    def masks(self, noise: float = 0) -> Tensor:
        phases = self.phases + noise * torch.randn_like(self.phases) if noise else self.phases
        masks, factor = torch.polar(torch.ones_like(phases), phases), self.case.factor
        return (
            masks.repeat_interleave(factor, 1).repeat_interleave(factor, 2) if factor > 1 else masks
        )

    def detector_fields(self, images: Tensor, masks: list[Tensor]) -> Tensor:
        field = self.gap(show(images, self.gap.size))
        for mask in masks[:4]:
            field = self.gap(field * mask)
        field = self.gap(
            self.gap(field * masks[4]) * masks[5] + self.gap(field * masks[6]) * masks[7]
        )
        return torch.view_as_real(field[:, self.rows[:, :, None], self.columns[:, None]]).flatten(2)

    def step(self, images: Tensor, labels: Tensor, tile: int) -> None:
        masks = self.masks()
        leaves = [mask.requires_grad_() for mask in masks.detach()]
        for part, answers in zip(images.split(tile), labels.split(tile), strict=True):
            readings = self.detector_fields(part, leaves).square().sum(2)
            (loss_of(readings, answers) * len(part) / len(images)).backward()
        self.optimiser.zero_grad()
        masks.backward(torch.stack([leaf.grad for leaf in leaves]))
        self.optimiser.step()
        if images.is_cuda:
            torch.cuda.synchronize()

    def readings_by_operator(self, images: Tensor, tile: int, noise: float = 0) -> list[Tensor]:
        masks, basis = list(self.masks(noise).detach()), torch.eye(784).reshape(-1, 28, 28)
        responses = torch.cat([self.detector_fields(part, masks) for part in basis.split(tile)])
        return [(images @ (one @ one.T) * images).sum(1) for one in responses.unbind(1)]


def best_step(case: Case, tiles: Iterable[int]) -> tuple[Callable[[], None], str]:
    """A training step in the form and tile that are fastest on part of a batch, and their names."""

    def step(form: str, tile: int, count: int) -> Callable[[], None]:
        network, images = Network(case, form), torch.rand(count, 28, 28)
        labels = torch.randint(10, (count,))
        return lambda: network.step(images, labels, tile)

    def estimate(choice: tuple[str, int]) -> float:
        count = min(
            case.batch, max(choice[1], 1_500_000 // (case.rows * case.columns * case.factor**2))
        )
        return mean_seconds(step(*choice, count), 0.05) / count

    form, tile = min(
        itertools.product(case.forms, {min(t, case.batch) for t in tiles}), key=estimate
    )
    return step(form, tile, case.batch), f"{form}, tiles of {tile}"
