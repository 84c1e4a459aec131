"""Ideal SAX models of the parts in an optonn netlist. Swap in your foundry's own.

import json, sax, models
circuit, _ = sax.circuit(json.load(open("layer.0.json")), models.MODELS)
weight = circuit()["in3", "out5"]
"""

from typing import Any

import jax.numpy as jnp
import sax


def mzi(volts: float = 0.0, gamma: float = 0.0) -> Any:
    """A plane rotation by the heater's phase."""
    c, s = jnp.cos(gamma * volts**2), jnp.sin(gamma * volts**2)
    return sax.reciprocal(
        {("in0", "out0"): c, ("in1", "out0"): s, ("in0", "out1"): -s, ("in1", "out1"): c}
    )


def phase_shifter(phase: float = 0.0) -> Any:
    return sax.reciprocal({("in0", "out0"): jnp.exp(1j * phase)})


def gain(amplitude: float = 1.0) -> Any:
    """An attenuator within a block, or the amplifier at a layer's output."""
    return sax.reciprocal({("in0", "out0"): jnp.asarray(amplitude)})


def tap(share: float = 0.5) -> Any:
    """Sends this share of the power to out0, and the rest on. Backwards, it combines."""
    return sax.reciprocal({("in0", "out0"): jnp.sqrt(share), ("in0", "out1"): jnp.sqrt(1 - share)})


MODELS = {"mzi": mzi, "phase_shifter": phase_shifter, "gain": gain, "tap": tap}
