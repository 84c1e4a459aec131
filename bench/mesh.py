"""ROQ beside batched PyTorch: all blocks of one size go through each rotation together."""

import ctypes
import math
import subprocess
from functools import partial

import numpy as np
import torch
from common import Optonn, mean_seconds, report
from torch import Tensor

GAMMA, STEP, NOISE, BATCH = math.pi / 4.36**2, 10.8 / 15, 0.003, 128
Shape = list[tuple[int, int, int]]  # inputs, outputs and block of each layer
SHAPES: dict[str, Shape] = {
    "paper's network": [(144, 64, 8), (64, 64, 8), (64, 40, 10), (40, 10, 10)],
    "784-400-10": [(784, 400, 16), (400, 10, 16)],
    **{
        f"144-64-64-10 in blocks of {k}": [(144, 64, k), (64, 64, k), (64, 10, k)]
        for k in (4, 32, 64)
    },
}


def rotate(lines: list[Tensor], a: int, b: int, cosine: Tensor, sine: Tensor) -> None:
    first, second = lines[a], lines[b]
    lines[a] = torch.addcmul(cosine * first, sine, second)
    lines[b] = torch.addcmul(cosine * second, sine, first, value=-1)


class Meshes:
    """Matrices of one size, held as [row, column, matrix], in the paper's order of rotations."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.pairs = [(a, b) for a in range(size - 1) for b in range(size - 1, a, -1)]

    def decompose(self, matrices: Tensor) -> tuple[Tensor, Tensor]:
        columns, phases = list(matrices.transpose(0, 1).contiguous()), []
        for a, b in self.pairs:
            phases.append(torch.atan2(columns[b][a], columns[a][a]))
            rotate(columns, a, b, phases[-1].cos(), phases[-1].sin())
        return torch.stack(phases) % (2 * math.pi), torch.stack(columns).diagonal().T.sign()

    def rebuild(self, phases: Tensor, signs: Tensor) -> Tensor:
        rows = list(torch.eye(self.size, dtype=phases.dtype)[:, :, None])
        for (a, b), cosine, sine in zip(self.pairs, phases.cos(), phases.sin(), strict=True):
            rotate(rows, a, b, cosine, sine)
        return torch.stack(rows) * signs[:, None]


class Roq:
    def __init__(self, shape: Shape, projection: str) -> None:
        self.shape, self.projection = shape, projection
        self.grids = [(-(-outputs // k), -(-inputs // k), k) for inputs, outputs, k in shape]
        self.meshes = {k: Meshes(k) for *_, k in shape}
        self.factors = {
            k: torch.linalg.qr(
                torch.randn(sum(2 * r * c for r, c, n in self.grids if n == k), k, k)
            )[0]
            .contiguous()
            .requires_grad_()
            for k in self.meshes
        }
        self.gains = [torch.rand(r * c, 1, k).requires_grad_() for r, c, k in self.grids]
        self.optimiser = torch.optim.Adam([*self.factors.values(), *self.gains], 0.003, fused=True)
        self.images, self.labels = torch.rand(BATCH, shape[0][0]), torch.randint(10, (BATCH,))
        self.settings: dict[int, tuple[Tensor, Tensor]] = {}

    def noisy_factors(self) -> dict[int, Tensor]:
        return {
            k: self.meshes[k]
            .rebuild((GAMMA + NOISE * torch.randn_like(volts)) * volts**2, signs)
            .permute(2, 0, 1)
            .contiguous()
            for k, (volts, signs) in self.settings.items()
        }

    def weights(self, factors: dict[int, Tensor]) -> list[Tensor]:
        parts = {
            k: list(all_of.split([r * c for r, c, n in self.grids if n == k for _ in "UV"]))
            for k, all_of in factors.items()
        }
        blocks = [
            (parts[k].pop(0) * gain) @ parts[k].pop(0)
            for (*_, k), gain in zip(self.grids, self.gains, strict=True)
        ]
        return [
            w.view(r, c, k, k).transpose(1, 2).reshape(r * k, c * k)
            for w, (r, c, k) in zip(blocks, self.grids, strict=True)
        ]

    def noisy_rebuild(self) -> None:
        with torch.no_grad():
            self.weights(self.noisy_factors())

    def step(self) -> None:
        with torch.no_grad():
            for k, factors in self.factors.items():
                phases, signs = self.meshes[k].decompose(factors.permute(1, 2, 0))
                volts = ((phases / GAMMA).sqrt() / STEP).round() * STEP
                self.settings[k] = volts * (GAMMA * volts**2 < 2 * math.pi), signs
        rebuilt = {k: noisy.requires_grad_() for k, noisy in self.noisy_factors().items()}
        values = self.images
        for weights, (inputs, outputs, _) in zip(self.weights(rebuilt), self.shape, strict=True):
            values = values.relu() @ weights[:outputs, :inputs].T
        self.optimiser.zero_grad()
        torch.nn.functional.cross_entropy(values, self.labels).backward()
        for k, factors in self.factors.items():
            factors.grad = rebuilt[k].grad
        self.optimiser.step()
        with torch.no_grad():
            for factors in self.factors.values():
                if self.projection == "SVD":
                    u, _, v = torch.linalg.svd(factors)
                    factors.copy_(u @ v)
                else:
                    for _ in range(2):
                        factors.copy_(
                            torch.baddbmm(
                                factors, factors, factors.mT @ factors, beta=1.5, alpha=-0.5
                            )
                        )


def roq(optonn: Optonn) -> None:
    for name, shape in SHAPES.items():
        layers = [{"outputs": outputs, "block": block} for _, outputs, block in shape]
        small = shape[0][2] <= 8
        keys = {
            "layers": layers,
            "input.size": math.isqrt(shape[0][0]),
            "mesh.topology": "francis",
            "train.method": "roq",
            "train.batch": BATCH,
            "train.float_epochs": 0,
            "train.epochs": 20 if small else 2,
            "noise.gamma": NOISE,
        }
        step = BATCH / optonn.train("mesh", keys)["samples_per_second"]
        peers = [Roq(shape, projection) for projection in ("SVD", "Newton-Schulz")]
        seconds, projection = min((mean_seconds(peer.step, 2), peer.projection) for peer in peers)
        report(
            f"ROQ step, {name}",
            1e3 * step,
            1e3 * seconds,
            "ms",
            f"PyTorch projects by {projection}",
        )
        timer = [optonn.build / "bench_rebuild", optonn.folder / "run", str(optonn.threads)]
        rebuild = float(subprocess.check_output(list(map(str, timer))))
        report(
            f"noisy rebuild, {name}",
            1e3 * rebuild,
            1e3 * mean_seconds(peers[0].noisy_rebuild, 2),
            "ms",
        )


def decomposition(optonn: Optonn) -> None:
    matrix = np.ascontiguousarray(np.linalg.qr(np.random.default_rng(0).normal(size=(256, 256)))[0])
    meshes, tensor = Meshes(256), torch.tensor(matrix)[:, :, None]
    assert torch.allclose(meshes.rebuild(*meshes.decompose(tensor)), tensor)
    library, context = ctypes.CDLL(str(optonn.build.resolve() / "liboptonn.so")), ctypes.c_void_p()
    library.onn_context_create(ctypes.byref(context))
    rotations, signs = (ctypes.c_double * (3 * len(meshes.pairs)))(), (ctypes.c_double * 256)()
    call = partial(
        library.onn_decompose,
        context,
        ctypes.c_void_p(matrix.ctypes.data),
        256,
        b"francis",
        rotations,
        signs,
    )
    assert call() == 0
    report(
        "256x256 decomposition",
        1e3 * mean_seconds(call, 1),
        1e3 * mean_seconds(partial(meshes.decompose, tensor), 1),
        "ms",
    )
    library.onn_context_destroy(context)


def noise_grid(optonn: Optonn) -> None:
    """ROQ's grid of scores, on runs that are already trained."""
    optonn.train("mesh", {"train.epochs": 1})
    axes = "--vary=control.bits=3:6:4", "--vary=noise.gamma=0:0.005:6", "--draws=100"
    seconds = [optonn("sweep", optonn.folder / "run", *axes)["wall"] for _ in range(2)]
    print(f"4 bit widths, 6 noise levels and 100 draws: {seconds[1]:.1f} s")
