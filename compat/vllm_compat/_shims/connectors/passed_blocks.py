"""Which of a running request's blocks its attention has passed.

The scheduler may free these, and give them to another request, and no step says so.
"""

from dataclasses import dataclass
from typing import Any, Literal

from ..._bridges.drift import is_of_vllm
from ..._bridges.resolving import resolve
from ..common.lookups import find
from .specs import SCHEDULED_STEP

Kind = Literal["nothing", "window", "chunks", "window_after_prompt"]

_MANAGERS = "vllm.v1.core.single_type_kv_cache_manager"
_REGISTRY = "vllm.v1.kv_cache_spec_registry:KVCacheSpecRegistry"
_FREEING_METHODS = frozenset(("remove_skipped_blocks", "get_num_skipped_tokens"))
_KEEPERS = frozenset(
    (
        *("FullAttentionManager", "SinkFullAttentionManager"),
        *("CrossAttentionManager", "CircularBufferManager"),
    )
)


@dataclass(frozen=True)
class Freeing:
    """What one KV cache group frees."""

    kind: Kind
    block_size: int
    num_tokens: int = 0
    """How far a window reaches back, or the length of a chunk."""

    def passed(self, *, num_computed_tokens: int, num_prompt_tokens: int) -> range:
        """Places in the group's table."""
        if self.kind == "nothing":
            return range(0)
        if self.kind == "chunks":
            first_needed = num_computed_tokens - num_computed_tokens % self.num_tokens
        else:
            first_needed = num_computed_tokens - self.num_tokens
        start = 0
        if self.kind == "window_after_prompt":
            start = -(-num_prompt_tokens // self.block_size)
        return range(start, first_needed // self.block_size)


@dataclass(frozen=True)
class Untold:
    """Why a table can't be known."""

    reason: str


def freeing_of(group: Any) -> Freeing | Untold:
    SCHEDULED_STEP.check(group)
    if hasattr(group, "manager_config"):
        block_size, settings = group.block_size, group.manager_config.params
        manager = _deciding_class(group.manager_cls)
    else:
        settings = group.kv_cache_spec
        if hasattr(settings, "kv_cache_specs"):  # layers that differ only in their sizes
            settings = next(iter(settings.kv_cache_specs.values()), settings)
        block_size = settings.block_size
        manager = _deciding_class(_manager_for(settings, getattr(group, "role", None)))

    name = manager.__name__ if is_of_vllm(manager) else None
    if name in _KEEPERS:
        return Freeing("nothing", block_size)
    if name == "MambaManager":  # it needs only the last token's state, and once freed none
        frees = "get_num_skipped_tokens" in vars(manager)
        return Freeing("window" if frees else "nothing", block_size, 1)
    if name in ("SlidingWindowManager", "DFlashSlidingWindowManager"):
        reach = settings.sliding_window - 1 + getattr(settings, "extra_retained_tokens", 0)
        freeing = Freeing("window", block_size, getattr(group, "sliding_window_reach", reach))
    elif name == "ChunkedLocalAttentionManager":
        freeing = Freeing("chunks", block_size, settings.attention_chunk_size)
    elif name == "RSWAManager":
        freeing = Freeing("window_after_prompt", block_size, settings.rswa_window)
    else:
        return Untold(f"StepTracker doesn't know which blocks {manager.__name__} frees.")
    if not hasattr(group, "manager_config"):
        SCHEDULED_STEP.check(settings)
    return freeing


def _manager_for(spec: Any, role: Any) -> type:
    """The spec's own class stands in if vLLM has no manager for it in this process."""
    registry = find(_REGISTRY)
    if registry is None:
        manager = resolve(f"{_MANAGERS}:spec_manager_map").get(type(spec))
    elif role is None:
        manager = registry.get_manager_class(spec)
    else:
        manager = registry.get_manager_class(spec, role)
    return manager or type(spec)


def _deciding_class(manager: type) -> type:
    """A plugin's manager counts as its base, unless it frees blocks in its own way."""
    for cls in manager.__mro__:
        if is_of_vllm(cls) or not _FREEING_METHODS.isdisjoint(vars(cls)):
            return cls
    return manager
