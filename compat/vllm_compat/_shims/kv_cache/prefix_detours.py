"""Lead the scheduler's other way into the prefix cache through an override too.

With a KV connector, and a model that mixes attention and state-space layers, it asks each group by
itself from 0.24. That goes around an override of the manager's or the coordinator's lookup.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import has_attribute
from ..._core.version import installed_label
from .specs import MANAGER

Function = Callable[..., Any]

_FOR_CONNECTOR = "get_computed_blocks_for_connector"
_PER_GROUP = "find_longest_cache_hit_per_group"
_HYBRID = "vllm.v1.core.kv_cache_coordinator:HybridKVCacheCoordinator"


class Override:
    """An adapted method, which closes the way around it in the class that defines it."""

    def __init__(self, method: Function, close: Callable[[Any], None]) -> None:
        self._method, self._close = method, close
        for name in ("__module__", "__name__", "__qualname__", "__doc__", "__signature__"):
            setattr(self, name, getattr(method, name))

    def __set_name__(self, owner: type, name: str) -> None:
        setattr(owner, name, self._method)
        if has_attribute(resolve(_HYBRID), _PER_GROUP):
            self._close(owner)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._method.__get__(instance, owner)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._method(*args, **kwargs)


def close_in_coordinator(owner: Any) -> None:
    def find_per_group(self: Any, *args: Any, **kwargs: Any) -> Any:
        blocks, num_tokens, *_ = self.find_longest_cache_hit(*args, **kwargs)
        return blocks, (num_tokens,) * len(blocks)

    if _is_left_to_vllm(owner, _PER_GROUP):
        setattr(owner, _PER_GROUP, find_per_group)


def close_in_manager(owner: Any) -> None:
    def get_for_connector(self: Any, *args: Any, **kwargs: Any) -> Any:
        return *self.get_computed_blocks(*args, **kwargs), False  # the groups' hits are equal

    if not has_attribute(resolve(MANAGER), _FOR_CONNECTOR):
        _refuse_in_each_step(owner)
    elif _is_left_to_vllm(owner, _FOR_CONNECTOR):
        setattr(owner, _FOR_CONNECTOR, get_for_connector)


def _is_left_to_vllm(owner: type, name: str) -> bool:
    method = getattr(owner, name, None)
    return method is None or method.__module__.startswith("vllm.")


def _refuse_in_each_step(owner: Any) -> None:
    """Before 0.27 the scheduler asks the coordinator directly, and doesn't name the request."""
    own = vars(owner).get("new_step_starts")

    def refuse(*args: Any) -> NoReturn:
        raise UnsupportedError(
            f"With a KV connector and a hybrid model, {installed_label()} never calls "
            f"{owner.__name__}.get_computed_blocks. Override find_longest_cache_hit in the "
            "coordinator or in a single-type manager instead."
        )

    def new_step_starts(self: Any) -> Any:
        setattr(self.coordinator, _PER_GROUP, refuse)
        return own(self) if own else super(owner, self).new_step_starts()

    owner.new_step_starts = new_step_starts
