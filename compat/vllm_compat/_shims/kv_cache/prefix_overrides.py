"""Give an override of a prefix-cache lookup one signature and one result."""

import inspect
from collections.abc import Callable
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.signatures import signature_of
from .prefix_detours import Override, close_in_coordinator, close_in_manager
from .prefix_groups import query_from, result_from
from .prefix_installed import counts_each_lookup, returns_more
from .prefix_requests import record_prefix_cache_stats, uncounted
from .prefix_results import CacheHit, ComputedBlocks
from .specs import COORDINATOR, GROUP_MANAGER, MANAGER

Function = Callable[..., Any]


def cache_lookup_override(method: Any) -> Any:
    """Give an override of a prefix-cache lookup one signature and one result.

    Use it in place of `adapt_override` for these methods, whose results changed in 0.26. Put it
    above `@classmethod`. To reach the inherited method, pass `super()` to the function that is
    named here, and return a result of that function's type.

    - A KV cache manager's `get_computed_blocks(self, request, max_cache_hit_length)`:
      `get_computed_blocks`.
    - A coordinator's `find_longest_cache_hit(self, block_hashes, max_cache_hit_length,
      num_request_tokens)`: `find_longest_cache_hit`.
    - A single-type manager's classmethod `find_longest_cache_hit(cls, query)`:
      `find_group_cache_hit`.

    This manager computes a prompt's last 64 tokens again:

        from vllm.v1.core.kv_cache_manager import KVCacheManager

        class MyManager(KVCacheManager):
            @cache_lookup_override
            def get_computed_blocks(self, request, max_cache_hit_length):
                bound = max(request.num_tokens - 64, 0)
                if max_cache_hit_length is not None:
                    bound = min(bound, max_cache_hit_length)
                return get_computed_blocks(super(), request, bound)
    """
    is_classmethod = isinstance(method, classmethod)
    function = method.__func__ if is_classmethod else method
    name = getattr(function, "__name__", None)
    if name == "get_computed_blocks" and not is_classmethod:
        _check_parameters(function, "self", "request", "max_cache_hit_length")
        return Override(_posing_as(MANAGER, function, _for_a_manager(function)), close_in_manager)
    if name == "find_longest_cache_hit" and not is_classmethod:
        _check_parameters(
            function, "self", "block_hashes", "max_cache_hit_length", "num_request_tokens"
        )
        adapted = _posing_as(COORDINATOR, function, _for_a_coordinator(function))
        return Override(adapted, close_in_coordinator)
    if name == "find_longest_cache_hit":
        _check_parameters(function, "cls", "query")
        return classmethod(_posing_as(GROUP_MANAGER, function, _for_a_group(function)))
    raise UsageError(
        f"cache_lookup_override takes get_computed_blocks or find_longest_cache_hit, not {name}."
    )


def _check_parameters(function: Function, *names: str) -> None:
    try:
        signature_of(function).bind(*names)
    except TypeError:
        raise UsageError(
            f"Under @cache_lookup_override, {function.__qualname__} takes ({', '.join(names)})."
        ) from None


def _upstream_signature(owner: str, name: str) -> inspect.Signature:
    method = vars(resolve(owner))[name]
    return signature_of(getattr(method, "__func__", method))


def _posing_as(owner: str, function: Function, adapted: Function) -> Function:
    """To subclasses and to probes, it takes what vLLM's method takes."""
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(adapted, attribute, getattr(function, attribute))
    vars(adapted)["__signature__"] = _upstream_signature(owner, function.__name__)
    return adapted


def _for_a_manager(function: Function) -> Function:
    def adapted(self: Any, request: Any, max_cache_hit_length: int | None = None) -> Any:
        with uncounted(self):
            found = ComputedBlocks(*function(self, request, max_cache_hit_length))
        if counts_each_lookup():
            record_prefix_cache_stats(self, request, found.num_tokens)
        return found if returns_more() else found[:2]

    return adapted


def _for_a_coordinator(function: Function) -> Function:
    def adapted(
        self: Any,
        block_hashes: Any,
        max_cache_hit_length: int,
        num_request_tokens: int | None = None,
    ) -> Any:
        hit = CacheHit(*function(self, block_hashes, max_cache_hit_length, num_request_tokens))
        return hit if returns_more() else hit[:2]

    return adapted


def _for_a_group(function: Function) -> Function:
    _, *names = _upstream_signature(GROUP_MANAGER, function.__name__).parameters

    def adapted(cls: type, *args: Any, **kwargs: Any) -> Any:
        query = query_from(dict(zip(names, args, strict=False), **kwargs))
        return result_from(CacheHit(*function(cls, query)), query)

    return adapted
