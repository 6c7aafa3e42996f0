"""Keep an overridden linear or embedding layer within LoRA's reach.

Many of vLLM's LoRA classes accept only the exact class of their layer, and a layer that none
accepts runs without its part of an adapter.
"""

from collections.abc import Callable
from typing import Any

from ..._core.journal import on_undo
from ..._patches.patch_set import PatchSet
from .op_registries import is_vllms

_WRAPPED_BY_LORA = ("LinearBase", "VocabParallelEmbedding")

_patches = PatchSet("vllm_compat")
_ops: dict[type, type] = {}


def is_wrapped_by_lora(cls: type) -> bool:
    return any(is_vllms(base) and base.__name__ in _WRAPPED_BY_LORA for base in cls.__mro__)


def show_to_lora(op: type, override: type) -> None:
    if is_wrapped_by_lora(op):
        _ops[override] = op
        on_undo(lambda: _ops.pop(override, None))
        _patches.apply()


@_patches.wrap("vllm.lora.utils:from_layer", reason="LoRA would skip an overridden layer")
def _from_layer(original: Callable[..., Any], layer: Any, *args: Any, **kwargs: Any) -> Any:
    wrapper, override = original(layer, *args, **kwargs), type(layer)
    if wrapper is not layer or override not in _ops:
        return wrapper
    # A wrapper's constructor goes by the exact class too, so it is built meanwhile.
    layer.__class__ = _ops[override]
    try:
        return original(layer, *args, **kwargs)
    finally:
        layer.__class__ = override
