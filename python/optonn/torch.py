"""optonn's free-space kernel, for models built in PyTorch."""

import ctypes as c
from typing import Any

import torch

from optonn._library import Context, Gap, Handle, InputError


class _Cross(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, field: torch.Tensor, gap: "Propagate", adjoint: bool) -> torch.Tensor:
        ctx.gap, ctx.adjoint = gap, adjoint
        return gap._carry(field, adjoint)

    @staticmethod
    def backward(ctx: Any, slope: torch.Tensor) -> tuple[Any, None, None]:
        return _Cross.apply(slope, ctx.gap, not ctx.adjoint), None, None


class Propagate(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A gap of free space, for CPU tensors of shape [..., rows, columns]. Lengths are in metres.

    It works in complex64 on PyTorch's number of threads, and differentiates in the field alone.
    """

    def __init__(
        self,
        wavelength: float,
        pitch: float,
        distance: float,
        physics: str = "sampled",
        method: str = "auto",
    ) -> None:
        super().__init__()
        self._gap = wavelength, pitch, distance, physics.encode(), method.encode()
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
