"""Learn a model's checkpoint by handing guesses to its own `load_weights`."""

import contextlib
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from ...._core.errors import UsageError
from .clues import Clues, clues_of
from .guessing import Slot, guesses
from .manifest import FLOATS, INTEGERS, Manifest, Tensor
from .scaling import Scaler, uniform_value

_UNFILLED = 97  # for integers, which have no NaN
_HAVE_DEFAULTS = ("q_scale", "k_scale", "v_scale", "prob_scale")
_VLLMS_LAYERS = ("vllm.model_executor.layers.", "vllm.attention.")
ADVICE = "Pass a folder with a small checkpoint to --model instead."


@dataclass(frozen=True)
class _Target:
    slot: Slot
    module: Any
    attribute: str
    is_optional: bool

    @property
    def tensor(self) -> torch.Tensor:
        """Looked up each time, since loading may replace it."""
        return getattr(self.module, self.attribute).data

    @property
    def dtype(self) -> str:
        return str(self.tensor.dtype).removeprefix("torch.")

    def empty(self) -> None:
        self.tensor.fill_(torch.nan if self.tensor.is_floating_point() else _UNFILLED)

    def gaps(self) -> torch.Tensor:
        if self.tensor.is_floating_point():
            return self.tensor.float().isnan()
        return self.tensor == _UNFILLED


@torch.no_grad()
def manifest_of(model: Any, config: Mapping[str, Any]) -> Manifest:
    """It spoils the model's weights."""
    targets, scaler, clues = list(_targets(model)), Scaler(model, config), clues_of(model)
    scales = [scaler.scale(each.slot.names[0], each.module, each.tensor) for each in targets]
    tensors: dict[str, Tensor] = {}
    needed = []
    for target, scale in zip(targets, scales, strict=True):
        found = _first_that_fills(target, model, clues)
        for each in found:
            tensors.setdefault(
                each.name, Tensor(each.name, each.shape, each.dtype, scale.mean, scale.spread)
            )
        if len(found) == 1 and target.attribute.startswith("w13_"):
            clues.experts.clear()  # no real checkpoint has their other matrix one by one
        if found or not target.is_optional:
            needed.append(target)
    ordered = tuple(sorted(tensors.values()))
    # All together, as an engine will. One tensor may then also fill a second parameter.
    for target in needed:
        target.empty()
    model.load_weights(_stand_ins(ordered))
    if unfilled := [each for each in needed if each.gaps().any()]:
        others = f" and {len(unfilled) - 1} more" if len(unfilled) > 1 else ""
        raise UsageError(
            f"No tensors were found with which {type(model).__name__}.load_weights fills the "
            f"parameter {unfilled[0].slot.names[0]}{others}. "
            f"{_fate_of_the_likeliest(unfilled[0], model, clues)} "
            f"If it loads a real checkpoint, verify can't guess that one's layout. {ADVICE}"
        )
    return Manifest(ordered)


def _fate_of_the_likeliest(target: _Target, model: Any, clues: Clues) -> str:
    guess = next(guesses(target.slot, clues))
    given = f"Given {', '.join(each.name for each in guess[:3])}"
    try:
        model.load_weights(_stand_ins(Tensor(e.name, e.shape, target.dtype) for e in guess))
    except (AttributeError, ImportError, NameError, TypeError):
        raise  # a fault in the code, and no objection to the tensors
    except Exception as error:
        return f"{given}, it raises {textwrap.shorten(repr(error), 200)}."
    return f"{given}, it leaves gaps."


def _first_that_fills(target: _Target, model: Any, clues: Clues) -> list[Tensor]:
    dtype = target.dtype
    if dtype not in FLOATS + INTEGERS:
        raise UsageError(f"No values of {dtype} can be made for {target.slot.names[0]}. {ADVICE}")
    takes_parts = False
    for guess in guesses(target.slot, clues):
        are_parts = len(guess) > 1 and guess[0].shape != target.slot.shape
        if takes_parts and not are_parts:  # one whole tensor would hide that a part is dropped
            continue
        tensors = [Tensor(each.name, each.shape, dtype) for each in guess]
        gaps = _gaps_after(tensors, target, model)
        if gaps.any():
            takes_parts |= are_parts and not gaps.all()
        # A lax loader may spread each part over the whole, so that only the last one counts.
        elif not are_parts or _gaps_after(tensors[1:], target, model).any():
            return tensors
    return []


def _gaps_after(tensors: Iterable[Tensor], target: _Target, model: Any) -> torch.Tensor:
    target.empty()
    with contextlib.suppress(Exception):  # for a wrong guess, or for all that is missing
        model.load_weights(_stand_ins(tensors))
    return target.gaps()


def _stand_ins(tensors: Iterable[Tensor]) -> Iterator[tuple[str, torch.Tensor]]:
    for each in tensors:
        yield each.name, torch.ones(each.shape, device="cpu").to(getattr(torch, each.dtype))


def _targets(model: Any) -> Iterator[_Target]:
    names: dict[int, list[str]] = {}
    owners = []
    for path, module in model.named_modules(remove_duplicate=False):
        for attribute, tensor in _stored(module):
            if id(tensor) not in names:
                owners.append((module, attribute, tensor))
            names.setdefault(id(tensor), []).append(f"{path}.{attribute}".lstrip("."))
    for module, attribute, tensor in owners:
        shape, axis = tuple(tensor.shape), getattr(tensor, "output_dim", None) or 0
        if getattr(tensor, "is_transposed", False):
            axis = 1
        if shape and shape[axis % len(shape)] == getattr(module, "num_embeddings_padded", None):
            shape = (*shape[:axis], module.org_vocab_size, *shape[axis + 1 :])
        slot = Slot(names[id(tensor)], shape, getattr(module, "output_sizes", None) or (), axis)
        yield _Target(slot, module, attribute, not isinstance(tensor, torch.nn.Parameter))


def _stored(module: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """What a checkpoint may hold of a module's own tensors."""
    is_vllms = any(each.__module__.startswith(_VLLMS_LAYERS) for each in type(module).__mro__)
    for name, parameter in module.named_parameters(recurse=False):
        if parameter.numel() and not (is_vllms and name in _HAVE_DEFAULTS):
            yield name, parameter
    if is_vllms:
        return
    for name, buffer in module.named_buffers(recurse=False):
        is_saved = name not in module._non_persistent_buffers_set and not name.startswith("_")
        # Any other first values are constants that the model has worked out.
        is_usable = is_saved and buffer.numel() and buffer.is_floating_point()
        if is_usable and (uniform_value(buffer) in (0, 1) or buffer.isnan().all()):
            yield name, buffer
