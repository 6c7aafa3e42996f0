"""Add a backend's LoRA layers to those that vLLM chooses from."""

import functools
import inspect
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.journal import on_undo
from ..._core.probes import mentions
from ..common.declaration import no_known_shape
from .specs import LORA_CLASSES

# The order that vLLM gave its classes when the set became a tuple (0.20).
_VLLM_ORDER = (
    "VocabParallelEmbeddingWithLoRA",
    "ColumnParallelLinearWithLoRA",
    "MergedColumnParallelLinearWithLoRA",
    "QKVParallelLinearWithLoRA",
    "MergedQKVParallelLinearWithLoRA",
    "RowParallelLinearWithLoRA",
    "ReplicatedLinearWithLoRA",
    "LogitsProcessorWithLoRA",
    "ColumnParallelLinearWithShardedLoRA",
    "QKVParallelLinearWithShardedLoRA",
    "MergedColumnParallelLinearWithShardedLoRA",
    "MergedColumnParallelLinearVariableSliceWithLoRA",
    "MergedQKVParallelLinearWithShardedLoRA",
    "RowParallelLinearWithShardedLoRA",
    "FusedMoEWithLoRA",
    "FusedMoE3DWithLoRA",
)

_FOR_LOGITS = "LogitsProcessorWithLoRA"

_lock = threading.Lock()
_registered: list[type] = []


def register_lora_classes(*classes: type) -> None:
    """Offer these layers to vLLM, each just before the vLLM class it derives from, else first.

    Use it before the model is loaded, in place of changing `vllm.lora.utils._all_lora_classes`,
    which is a set before 0.20 and a tuple since. vLLM takes the first class that accepts a layer. A
    class placed first would also take the layers that vLLM's more specialised classes are there
    for. Registering a class again changes nothing.

        from vllm.lora.layers import RowParallelLinearWithLoRA

        class MyRowWithLoRA(RowParallelLinearWithLoRA):
            pass  # override `apply` with your kernel

        register_lora_classes(MyRowWithLoRA)
    """
    utils = resolve("vllm.lora.utils")
    for cls in classes:
        if not isinstance(cls, type) or not hasattr(cls, "can_replace_layer"):
            raise UsageError(f"{cls!r} is not a LoRA layer class: it has no can_replace_layer.")
    with _lock:
        is_set = LORA_CLASSES.found() == "set"
        _use_for_logits(utils, classes)
        fresh = [cls for cls in dict.fromkeys(classes) if cls not in _registered]
        _registered.extend(fresh)
        on_undo(functools.partial(_unregister, fresh))
        current = utils._all_lora_classes
        if is_set:
            # Plugins that imported the set by name go on adding to the original.
            original = current.members if isinstance(current, _OrderedView) else current
            original.update(classes)
            utils._all_lora_classes = _OrderedView(original)
        else:
            added = [cls for cls in dict.fromkeys(classes) if cls not in current]
            utils._all_lora_classes = type(current)(_arrange([*current, *added]))


def _use_for_logits(utils: Any, classes: Iterable[type]) -> None:
    """vLLM asks no class about the logits, and builds the one that its module holds by name."""
    base = resolve(f"vllm.lora.layers:{_FOR_LOGITS}")
    offered = [cls for cls in classes if issubclass(cls, base) and cls is not base]
    if not offered:
        return
    build = inspect.unwrap(utils.from_layer_logits_processor)
    if build.__module__ == utils.__name__ and not mentions(build, _FOR_LOGITS):
        raise no_known_shape("the choice of the LoRA layer for the logits")
    present = getattr(utils, _FOR_LOGITS)
    chosen = max([present, *offered], key=lambda cls: len(cls.__mro__))
    for rival in (present, *offered):
        if not issubclass(chosen, rival):
            raise UnsupportedError(
                f"vLLM builds one {_FOR_LOGITS}, so of {chosen.__qualname__} and "
                f"{rival.__qualname__} one would never be used. Register a class that derives "
                "from both, or only one of them."
            )
    setattr(utils, _FOR_LOGITS, chosen)
    on_undo(functools.partial(setattr, utils, _FOR_LOGITS, present))


def _unregister(classes: list[type]) -> None:
    utils = resolve("vllm.lora.utils")
    with _lock:
        _registered[:] = [cls for cls in _registered if cls not in classes]
        ours = {cls for cls in classes if not _is_vllms(cls)}
        current = utils._all_lora_classes
        if isinstance(current, set):
            current -= ours
        else:
            utils._all_lora_classes = type(current)(cls for cls in current if cls not in ours)


def _is_vllms(cls: type) -> bool:
    return cls.__module__.startswith("vllm.")


def _arrange(classes: list[type]) -> list[type]:
    """Move the registered classes to their places; the others keep their order."""
    ours = [cls for cls in _registered if cls in classes and not _is_vllms(cls)]
    order = [cls for cls in classes if cls not in ours]
    first_free = 0
    for cls in ours:
        base = next((base for base in cls.__mro__ if _is_vllms(base) and base in order), None)
        if base is None:
            order.insert(first_free, cls)
            first_free += 1
        else:
            order.insert(order.index(base), cls)
    return order


def _fixed_order(classes: Iterable[type]) -> list[type]:
    """Other plugins' classes first, since a set gave them no place; then vLLM's."""

    def rank(cls: type) -> tuple[bool, int, str, str]:
        name = cls.__name__
        place = _VLLM_ORDER.index(name) if name in _VLLM_ORDER else -1
        return _is_vllms(cls), place, cls.__module__, name

    return sorted(classes, key=rank)


class _OrderedView(set[type]):
    """A set that iterates in a fixed order, and shares its members with vLLM's original set."""

    def __init__(self, members: set[type]) -> None:
        super().__init__(members)
        self.members = members

    def __iter__(self) -> Iterator[type]:
        return iter(_arrange(_fixed_order(self.members)))

    def __contains__(self, cls: object) -> bool:
        return cls in self.members

    def __len__(self) -> int:
        return len(self.members)


def _write_through(name: str) -> None:
    def method(self: _OrderedView, *args: object) -> object:
        result = getattr(self.members, name)(*args)
        set.clear(self)
        set.update(self, self.members)
        return self if result is self.members else result

    setattr(_OrderedView, name, method)


for _name in (
    *("add", "remove", "discard", "pop", "clear", "update", "difference_update"),
    *("intersection_update", "symmetric_difference_update"),
    *("__ior__", "__iand__", "__isub__", "__ixor__"),
):
    _write_through(_name)
