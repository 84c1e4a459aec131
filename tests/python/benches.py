"""Small benches, and a simulation of them that runs on NumPy or on PyTorch."""

import numpy as np
from numpy_optics import gap_matrix, metres

GRID, WAVELENGTH, PITCH = (20, 28), 532e-9, 36e-6
REGIONS = [[2, 3, 4, 5], [10, 12, 6, 3], [12, 20, 5, 5]]
PLAIN = [{"gap": "2cm"}, {"mask": "a"}, {"gap": "3cm"}, {"mask": "b"}, {"gap": "2cm"}]
# No two gaps meet, since `simulate` would drop the light that is outside the grid between them.
ARMS = {"left": [{"mask": "l"}, {"gap": "1cm"}, {"mask": "m"}], "right": [{"mask": "r"}]}
RICH = [
    {"mask": "a"},
    {"gap": "2cm"},
    {"aperture": "600um"},
    {"lens": "300mm"},
    {"mask": "b"},
    {"gap": "1cm"},
    {"split": ARMS},
    {"gap": "2cm"},
]


def spec(path=PLAIN, physics="sampled", **sections):
    optics = {"grid": GRID, "physics": physics, "method": "fresnel", "oversample": 3}
    return {"optics": optics, "path": path, "readout": {"regions": REGIONS}, **sections}


def random_fields(*batch, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *batch, *GRID))
    return real + 1j * imaginary


def simulate(path, phases, field, physics="sampled", at=None, on=np):
    """Each element acts on the grid's samples."""
    y, x = ((np.arange(n) - (n - 1) / 2) * PITCH for n in GRID)
    squares = y[:, None] ** 2 + x**2
    for element in path:
        ((kind, value),) = element.items()
        if kind == "mask":
            if value == at:
                break
            field = field * on.exp(1j * phases[value])
        elif kind == "gap":
            spread = WAVELENGTH * metres(value) / PITCH**2
            rows, columns = (on.asarray(gap_matrix(n, spread, physics == "periodic")) for n in GRID)
            field = rows @ field @ columns * np.exp(2j * np.pi * metres(value) / WAVELENGTH)
        elif kind == "lens":
            field = field * on.asarray(np.exp(-1j * np.pi * squares / WAVELENGTH / metres(value)))
        elif kind == "aperture":
            field = field * on.asarray(squares <= (metres(value) / 2) ** 2)
        else:
            arms = [simulate(arm, phases, field, physics, on=on) for arm in value.values()]
            field = sum(arms) / len(arms)
    return field


def powers(field, on=np):
    boxes = (field[..., r : r + h, c : c + w] for r, c, h, w in REGIONS)
    return on.stack([(abs(box) ** 2).sum((-2, -1)) for box in boxes], -1)
