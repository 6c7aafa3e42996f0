"""The activations of experts, by vLLM's names. Each takes the output of the first projection."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn.functional import gelu, relu, silu

Activation = Callable[[torch.Tensor], torch.Tensor]


def _gated(function: Activation, projected: torch.Tensor) -> torch.Tensor:
    gate, up = projected.chunk(2, dim=-1)
    return function(gate) * up


def _swiglu_oai(projected: torch.Tensor) -> torch.Tensor:
    """That of gpt-oss, where the gate's columns alternate with the others."""
    gate, up = projected[..., 0::2].clamp(max=7), projected[..., 1::2].clamp(-7, 7)
    return gate * torch.sigmoid(1.702 * gate) * (up + 1)


_PLAIN: dict[str, Activation] = {
    "silu": silu,
    "gelu": gelu,
    "gelu_tanh": partial(gelu, approximate="tanh"),
    "relu2": lambda projected: relu(projected).square(),
}
ACTIVATIONS: dict[str, Activation] = {
    **{name: partial(_gated, function) for name, function in _PLAIN.items()},
    **{f"{name}_no_mul": function for name, function in _PLAIN.items()},
    "swigluoai": _swiglu_oai,
}
