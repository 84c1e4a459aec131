"""A separate simulation of a diffractive run, written from the documented conventions.

It shares nothing with the library: kernels come from Fresnel integrals in closed form, and the
transforms are SciPy's. As a script, it scores a run: numpy_optics.py RUN TASK=IDX_FOLDER...
"""

import gzip
import re
import sys
from pathlib import Path

import numpy as np
import yaml
from safetensors.numpy import load_file
from scipy.fft import fft, ifft
from scipy.linalg import toeplitz
from scipy.special import fresnel

UNITS = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}


def metres(text):
    number, unit = re.fullmatch(r"([-+.\de]+?)([numc]?m)", text).groups()
    return float(number) * UNITS[unit]


def gap_taps(size, spread, periodic):
    """One axis of a Fresnel gap; `spread` is wavelength * distance / spacing^2."""
    if periodic:
        return np.fft.ifft(np.exp(-1j * np.pi * spread * np.fft.fftfreq(size) ** 2))
    offsets, scale = np.arange(size), np.sqrt(2 * spread)
    (s0, c0), (s1, c1) = (fresnel(scale * (edge - offsets / spread)) for edge in (-0.5, 0.5))
    return np.exp(1j * np.pi * offsets**2 / spread) * (c1 - c0 - 1j * (s1 - s0)) / scale


def gap_matrix(*arguments):
    taps = gap_taps(*arguments)
    return toeplitz(taps, taps)


def gap_spectrum(*arguments):
    taps = gap_taps(*arguments)
    return np.fft.fft(np.r_[taps, 0, taps[:0:-1]])


class Simulation:
    def __init__(self, run, physics=None, oversample=4, dtype=np.complex128):
        self.spec = yaml.safe_load((Path(run) / "spec.yaml").read_text())
        self.tensors = load_file(Path(run) / "model.safetensors")
        optics, layers = self.spec["optics"], self.spec["layers"]
        physics = physics or optics["physics"]
        self.factor = oversample if physics == "faithful" else 1
        self.grid = np.broadcast_to(optics["grid"], 2)
        self.dtype = dtype
        unit = metres(optics["wavelength"]) / (metres(optics["pitch"]) / self.factor) ** 2
        count = layers["shared"] + layers["per_task"] + 1
        self.gaps = [
            [
                gap_spectrum(n * self.factor, unit * metres(z), physics == "periodic").astype(dtype)
                for n in self.grid
            ]
            for z in np.broadcast_to(optics["distance"], count)
        ]
        self.masks = {
            name: self.refine(np.exp(1j * phase.astype(float))).astype(dtype)
            for name, phase in self.tensors.items()
            if name.startswith("phase.")
        }

    def refine(self, array):
        return array.repeat(self.factor, 0).repeat(self.factor, 1)

    def encode(self, images):
        encoding = self.spec["input"]["encoding"]
        return {
            "amplitude": images,
            "intensity": np.sqrt(images),
            "phase": np.exp(1j * np.pi * images),
        }[encoding]

    def place(self, values):
        size = self.spec["input"]["size"]
        rows, columns = (
            np.floor((np.arange(size) + 0.5) * n / size).astype(int) for n in values.shape
        )
        field = np.zeros(self.grid, self.dtype)
        top, left = (self.grid - size) // 2
        field[top : top + size, left : left + size] = values[rows][:, columns]
        return field

    def cross(self, gap, field):
        for spectrum in self.gaps[gap]:
            lines = fft(field.T, len(spectrum))
            lines *= spectrum
            field = ifft(lines, overwrite_x=True)[:, : len(field)]
        return field

    def detector_fields(self, values, task):
        shared, own = self.spec["layers"]["shared"], self.spec["layers"]["per_task"]
        field = self.cross(0, self.refine(self.place(values)))
        for i in range(shared):
            field = self.cross(i + 1, field * self.masks[f"phase.shared.{i}"])
        names = [entry["name"] for entry in self.spec["tasks"]]
        arms = []
        for name in names if self.spec["readout"]["arms"] == "combined" else [task]:
            arm = field / len(names)
            for i in range(own):
                arm = self.cross(shared + i + 1, arm * self.masks[f"phase.{name}.{i}"])
            arms.append(arm)
        total = sum(arms) if own else field
        boxes = self.tensors["detectors"] * self.factor
        return [total[r : r + h, c : c + w].ravel() / self.factor for r, c, h, w in boxes]

    def readings(self, image, task):
        fields = self.detector_fields(self.encode(image), task)
        return np.array([np.vdot(field, field).real for field in fields])

    def forms(self, shape, task):
        basis = np.eye(np.prod(shape)).reshape(-1, *shape)
        responses = zip(*(self.detector_fields(values, task) for values in basis), strict=True)
        return [(lambda a: (a.conj() @ a.T).real)(np.array(rows)) for rows in responses]


def read_idx(folder, name):
    content = gzip.decompress(next(Path(folder).glob(f"t10k-{name}*.gz")).read_bytes())
    shape = np.frombuffer(content, ">u4", content[3], 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * content[3]).reshape(shape)


def main(run, *pairs):
    """For combined arms, shared detectors and a real-valued encoding."""
    simulation, forms = Simulation(run, "faithful", dtype=np.complex64), None
    for task, folder in (pair.split("=") for pair in pairs):
        images, labels = read_idx(folder, "images") / 255, read_idx(folder, "labels")
        forms = forms or simulation.forms(images.shape[1:], task)
        x = simulation.encode(images).reshape(len(images), -1)
        readings = np.stack([((x @ form) * x).sum(1) for form in forms], 1)
        decide = next(
            entry["decide"] for entry in simulation.spec["tasks"] if entry["name"] == task
        )
        chosen = readings.argmin(1) if decide == "min" else readings.argmax(1)
        print(task, (chosen == labels).mean())


if __name__ == "__main__":
    main(*sys.argv[1:])
