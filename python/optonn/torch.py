"""optonn's light paths and its free-space kernel, for models built in PyTorch."""

import ctypes as c
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from optonn._header import Gap, Pass
from optonn._library import Context, Handle, InputError, PathLike, address, encode, length
from optonn._network import Network, Plane, Source
from optonn._run import Keys


def _array(tensor: torch.Tensor) -> NDArray[Any]:
    """It shares the tensor's memory where it can."""
    array: NDArray[Any] = tensor.detach().resolve_conj().resolve_neg().contiguous().numpy()
    return array


def _on_cpu(values: torch.Tensor | ArrayLike) -> torch.Tensor:
    tensor = values if isinstance(values, torch.Tensor) else torch.from_numpy(np.array(values))
    if tensor.device.type != "cpu":
        raise InputError(f"the optics take CPU tensors, and this one is on {tensor.device}")
    return tensor


def _parameter_name(mask: str) -> str:
    """PyTorch allows no dot in one."""
    return f"phase.{mask}".replace(".", "/")


class _Send(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """To a field, or else to the detectors' readings."""

    @staticmethod
    def forward(
        ctx: Any,
        inputs: torch.Tensor,
        phases: torch.Tensor,
        network: Network,
        request: Pass,
        reads: bool,
        rounds: bool,
    ) -> torch.Tensor:
        ctx.network, ctx.request, ctx.reads, ctx.rounds = network, request, reads, rounds
        ctx.save_for_backward(inputs, phases)
        with network._using(request, _array(phases), rounds, torch.get_num_threads()):
            send = network._readings if reads else network._field
            return torch.from_numpy(send(request, _array(inputs)))

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator, unused-ignore]
    def backward(ctx: Any, on_output: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        network, (inputs, phases) = ctx.network, ctx.saved_tensors
        on_inputs, on_phases = (
            torch.empty(saved.shape, dtype=saved.dtype) if needed else None
            for saved, needed in zip((inputs, phases), ctx.needs_input_grad[:2], strict=True)
        )
        if not inputs.numel():
            return on_inputs, torch.zeros_like(phases), None, None, None, None
        given = _array(inputs), _array(on_output)
        wanted = (None if own is None else address(own.numpy()) for own in (on_phases, on_inputs))
        with network._using(ctx.request, _array(phases), ctx.rounds, torch.get_num_threads()):
            send = network._readings_gradient if ctx.reads else network._field_gradient
            send(ctx.request, *given, *wanted)
        return on_inputs, on_phases, None, None, None, None


class Optics(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A whole light path, from a spec or a run as for Network. Each mask is a Parameter.

    In train mode the phases count as they are. In eval mode, and when saved, they are rounded to
    what the device can show, and gradients pass straight through the rounding. It takes CPU
    tensors, and works in single precision on PyTorch's number of threads.
    """

    def __init__(self, source: Source | Network, *, set: Keys | None = None) -> None:
        super().__init__()
        self._network = network = Network(source, set=set)
        self.wavelength, self.grid, self.camera = network.wavelength, network.grid, network.camera
        self.detectors = network.detectors
        for mask, phases in network.phases.items():
            self.register_parameter(_parameter_name(mask), torch.nn.Parameter(torch.tensor(phases)))

    def extra_repr(self) -> str:
        return f"grid={self.grid.shape}, masks={list(self._network.phases)}"

    @property
    def phases(self) -> Mapping[str, torch.nn.Parameter]:
        """By the masks' names, in radians."""
        masks = self._network.phases
        return MappingProxyType({mask: getattr(self, _parameter_name(mask)) for mask in masks})

    def plane(self, at: str | None = None) -> Plane:
        """The points of the output. Faithful physics has several to a pixel."""
        return self._network.plane(at)

    def _stacked_phases(self) -> torch.Tensor:
        masks = [_on_cpu(phases).float() for phases in self.phases.values()]
        for name, phases in zip(self._network.phases, masks, strict=True):
            self._network.phases.check_shape(name, tuple(phases.shape))
        return torch.stack(masks) if masks else torch.empty(0, dtype=torch.float32)

    def _send(
        self, inputs: torch.Tensor, at: str | None, task: str | None, reads: bool
    ) -> torch.Tensor:
        phases = self._stacked_phases()
        differentiable = torch.is_grad_enabled() and (inputs.requires_grad or phases.requires_grad)
        request = Pass(encode(at), encode(task), None, differentiable)
        return _Send.apply(inputs, phases, self._network, request, reads, not self.training)

    def forward(
        self, fields: torch.Tensor, at: str | None = None, task: str | None = None
    ) -> torch.Tensor:
        """Carries fields [..., rows, columns] to the camera, or to just before the mask `at`."""
        fields = _on_cpu(fields)
        out = self._send(fields.to(torch.complex64), at, task, reads=False)
        return out.to(torch.promote_types(fields.dtype, torch.complex64))

    def readings(self, images: torch.Tensor, task: str | None = None) -> torch.Tensor:
        """The power on each detector, for images as Run.predict takes them, or complex fields."""
        images = _on_cpu(images)
        if images.requires_grad and torch.is_grad_enabled() and not images.is_complex():
            raise InputError("images have no gradient; detach them, or give complex fields")
        single = torch.complex64 if images.is_complex() else torch.float32
        inexact = images.is_complex() or images.is_floating_point()
        out = self._send(images.to(single) if inexact else images, None, task, reads=True)
        return out.to(torch.promote_types(images.real.dtype, torch.float32))

    def save(self, folder: PathLike) -> None:
        """As a run, in a new or empty folder. The Parameters stay unrounded."""
        with self._network._using(Pass(), _array(self._stacked_phases()), rounds=True):
            self._network.save(folder)


class _Cross(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, field: torch.Tensor, gap: "Propagate", adjoint: bool) -> torch.Tensor:
        ctx.gap, ctx.adjoint = gap, adjoint
        return gap._carry(field, adjoint)

    @staticmethod
    def backward(ctx: Any, slope: torch.Tensor) -> tuple[Any, None, None]:
        return _Cross.apply(slope, ctx.gap, not ctx.adjoint), None, None


class Propagate(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A gap of free space, for CPU tensors of shape [..., rows, columns].

    Lengths are strings with a unit, or metres. It works in complex64 on PyTorch's number of
    threads, and differentiates in the field alone.
    """

    def __init__(
        self,
        wavelength: str | float,
        pitch: str | float,
        distance: str | float,
        physics: str = "sampled",
        method: str = "auto",
    ) -> None:
        super().__init__()
        self._gap = *map(length, (wavelength, pitch, distance)), physics.encode(), method.encode()
        self._plans: dict[tuple[int, ...], tuple[Context, Handle]] = {}
        self._plan(1, 1)  # refuses a bad gap now

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_plans": {}}

    def extra_repr(self) -> str:
        return "wavelength={}, pitch={}, distance={}".format(*self._gap)

    def _plan(self, rows: int, columns: int) -> tuple[Context, Handle]:
        key = rows, columns, torch.get_num_threads()
        if not (plan := self._plans.get(key)):
            context, gap = Context(key[2]), c.byref(Gap(*self._gap))
            handle = context.create("propagator_create", "onn_propagator_destroy", gap, *key[:2])
            self._plans = {key: (plan := (context, handle))}
        return plan

    def _carry(self, field: torch.Tensor, adjoint: bool) -> torch.Tensor:
        field = field.resolve_conj().resolve_neg().contiguous()
        out, (rows, columns) = torch.empty_like(field), field.shape[-2:]
        if field.numel():
            context, handle = self._plan(rows, columns)
            pointers = c.c_void_p(field.data_ptr()), c.c_void_p(out.data_ptr())
            count = field.numel() // (rows * columns)
            context.call("propagator_apply", handle, adjoint, count, *pointers)
        return out

    def forward(self, field: torch.Tensor) -> torch.Tensor:
        if field.ndim < 2 or field.device.type != "cpu":
            raise InputError("give a CPU tensor of shape [..., rows, columns]")
        field = field if field.is_complex() else field + 0j
        return _Cross.apply(field.to(torch.complex64), self, False).to(field.dtype)
