"""How large each parameter's values should be, for the next token to depend on all of them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

_GAIN = 1.6  # of each matrix: attention then favours some tokens, but overlooks none
_WOBBLE = 0.1  # a norm's ones and a bias's zeros would hide a weight left out
_INPUT_SCALE = 0.05
_EMBEDDING_MULTIPLIERS = (
    "embedding_multiplier",
    "scale_emb",
    "embedding_scale",
    "embeddings_scale",
)


@dataclass(frozen=True)
class Scale:
    mean: float
    spread: float


class Scaler:
    """Ask before anything is loaded, since a parameter's first values show what is neutral."""

    def __init__(self, model: Any, config: Mapping[str, Any]) -> None:
        modules = list(model.modules())
        tables = [each for each in modules if _is_a(each, "VocabParallelEmbedding", "Embedding")]
        heads = [each for each in tables if _is_a(each, "ParallelLMHead")]
        inputs = {id(getattr(each, "weight", each)) for each in tables if each not in heads}
        self._is_tied = all(id(getattr(each, "weight", each)) in inputs for each in heads)
        scales = (each.scale for each in modules if _is_a(each, "LogitsProcessor"))
        self._logit_scale = float(next(scales, None) or 1)
        stated = (config.get(name) for name in _EMBEDDING_MULTIPLIERS)
        self._embedding_multiplier = next((m for m in stated if m and type(m) in (int, float)), 1)
        self._attention_gain = max(map(_attention_gain, modules))

    def scale(self, name: str, module: Any, tensor: torch.Tensor) -> Scale:
        scale = self._exact(name, module, tensor)
        return Scale(float(f"{scale.mean:.3g}"), float(f"{scale.spread:.3g}"))

    def _exact(self, name: str, module: Any, tensor: torch.Tensor) -> Scale:
        owner, kind = ["", *name.split(".")][-2:]
        if _is_quantised(tensor):
            is_indices = tensor.dtype == torch.int64 or kind.endswith("idx")
            return Scale(0, 0 if is_indices else 1)
        if quantised := _quantisation_scale(kind, module):
            return quantised
        if "bias" in kind:
            return Scale(0, _WOBBLE)
        first = uniform_value(tensor)
        is_a_norm = "norm" in f"{owner} {kind} {type(module).__name__}".lower()
        if tensor.squeeze().dim() > 1 and not is_a_norm and first != 1:
            return Scale(0, self._matrix_spread(module, tensor))
        neutral = first if first is not None else float(is_a_norm or "scale" in kind)
        if is_a_norm and self._is_tied and not re.search(r"\.\d+\.", name):
            # Mixed signs in the last norm, or the likeliest token would always be the last one.
            return Scale(neutral - 1, self._embedding_multiplier / self._logit_scale)
        if _is_a(module, "ColumnParallelLinear", "RowParallelLinear", "ReplicatedLinear", "Linear"):
            return Scale(0, _GAIN / math.sqrt(tensor.numel()))  # a gate with one output
        return Scale(neutral, _WOBBLE * (abs(neutral) or 1))

    def _matrix_spread(self, module: Any, tensor: torch.Tensor) -> float:
        spread = _GAIN / math.sqrt(tensor.shape[-1])
        if _is_a(module, "ParallelLMHead") and not self._is_tied:
            return spread / self._logit_scale
        if _is_a(module, "VocabParallelEmbedding", "Embedding"):
            # As large as what the layers add to it, unless it also gives the logits.
            return (spread if self._is_tied else 1.0) / self._embedding_multiplier
        if _is_a(module, "QKVParallelLinear"):
            return spread * self._attention_gain
        return spread


def uniform_value(tensor: torch.Tensor) -> float | None:
    """The finite value that all its entries have, if any."""
    least, most = map(float, tensor.detach().float().aminmax())
    return most if least == most and math.isfinite(most) else None


def _attention_gain(module: Any) -> float:
    """For queries and keys, where a model's small scale would weigh all tokens alike."""
    scale = getattr(getattr(module, "impl", None), "scale", None)
    if not (_is_a(module, "Attention") and scale):
        return 1.0
    return math.sqrt(module.head_size**-0.5 / scale)


def _quantisation_scale(kind: str, module: Any) -> Scale | None:
    """For what gives a layer's integers the size of ordinary weights."""
    matrix = next((each for each in ("w13_", "w2_") if kind.startswith(each)), "")
    weights = [
        each
        for name, each in module.named_parameters(recurse=False)
        if name.startswith(matrix) and _is_quantised(each)
    ]
    if not weights or not re.search("scale|zero", kind):
        return None
    if "input" in kind:
        return Scale(_INPUT_SCALE, _INPUT_SCALE * _WOBBLE)
    weight = max(weights, key=torch.numel)
    inputs, bits = weight.shape[-1], 8 * weight.element_size()
    if hasattr(module, "input_size"):
        inputs = module.input_size
        bits = max(round(bits * weight.numel() / (inputs * module.output_size)), 1)
    elif bits > 8:
        inputs, bits = inputs * bits // 4, 4  # experts don't tell, and most are packed so
    if "zero" in kind:
        return Scale(2 ** (bits - 1), 1)
    own_spread = 1.0 if weight.is_floating_point() else 2**bits / math.sqrt(12)
    scale = _GAIN / math.sqrt(inputs) / own_spread
    return Scale(scale, scale * _WOBBLE)


def _is_quantised(tensor: torch.Tensor) -> bool:
    return bool(tensor.element_size() == 1 or not tensor.is_floating_point())


def _is_a(module: Any, *classes: str) -> bool:
    """By name, since the classes move between releases."""
    return any(each.__name__ in classes for each in type(module).__mro__)
