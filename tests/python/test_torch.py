"""optonn.torch, for `make test-torch`."""

import copy
import subprocess
import sys

import pytest
from support import ENVIRONMENT, ROOT

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.heavy


@pytest.mark.parametrize(("method", "batch"), [("fresnel", ()), ("exact", (2, 3))])
def test_values_and_gradients_match_plain_pytorch(method, batch):
    from optonn.torch import Propagate

    torch.manual_seed(0)
    wavelength, pitch, distance = 532e-9, 36e-6, 0.05
    rows, columns = (
        torch.fft.fftfreq(n, pitch, dtype=torch.float64) * wavelength for n in (21, 40)
    )
    squares = rows[:, None] ** 2 + columns**2
    cosine = 1 - squares / 2 if method == "fresnel" else (1 - squares).sqrt()
    transfer = torch.exp(2j * torch.pi * distance / wavelength * cosine)
    ours = copy.deepcopy(Propagate(wavelength, pitch, distance, "periodic", method))
    phase, weights = torch.rand(2, *batch, 21, 40, dtype=torch.float64)
    results = []
    for gap in ours, lambda field: torch.fft.ifft2(torch.fft.fft2(field) * transfer):
        own = phase.clone().requires_grad_()
        field = gap(gap(torch.exp(6j * own)).conj() * weights)
        results += [
            (field, *torch.autograd.grad((field.abs() ** 2 * weights + field.imag).sum(), own))
        ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_the_adjoint_with_open_edges_and_evanescent_waves():
    from optonn.torch import Propagate

    x, y = torch.randn(2, 30, 17, dtype=torch.complex64, generator=torch.manual_seed(0))
    forward = Propagate(0.75e-3, 0.3e-3, 1e-3)(x.requires_grad_())
    (back,) = torch.autograd.grad(forward, x, y)
    torch.testing.assert_close(
        (y.conj() * forward).sum(), (back.conj() * x).sum(), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("order", ["torch, optonn", "optonn, torch"])
def test_either_import_order(order, trained, tmp_path):
    code = f"""import {order}
torch.ones(500, 500) @ torch.ones(500, 500)
optonn.train("{trained}/spec.yaml", out="{tmp_path}")
print(optonn.torch.Propagate(1e-6, 1e-5, 0)(torch.ones(4, 4)).sum().real.item())"""
    environment = {**ENVIRONMENT, "PYTHONPATH": str(ROOT / "python")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"16.0\n"
