"""Look up a request's prefix, and count the lookup, as two separate acts."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..._core.errors import UsageError
from .prefix_installed import counts_each_lookup, parameters
from .prefix_results import ComputedBlocks
from .specs import MANAGER, PREFIX_LOOKUP


class _Shortened:
    """A request that seems shorter, for a lookup that stops only at a request's last token."""

    def __init__(self, request: Any, num_tokens: int) -> None:
        self._request = request
        self.num_tokens = num_tokens

    def __getattr__(self, name: str) -> Any:
        return getattr(self._request, name)


def get_computed_blocks(
    kv_cache_manager: Any, request: Any, max_cache_hit_length: int | None = None
) -> ComputedBlocks:
    """Look up how much of a request's prompt is in the prefix cache.

    Use it in your own scheduler, in place of `kv_cache_manager.get_computed_blocks`, whose result
    gained a value in 0.26. It doesn't count towards the hit rate: `record_prefix_cache_stats` does.
    `max_cache_hit_length` bounds the hit on every release.

        hit = get_computed_blocks(self.kv_cache_manager, request)
    """
    PREFIX_LOOKUP.check_switches()
    bound = {}
    if max_cache_hit_length is not None:
        if max_cache_hit_length < 0:
            raise UsageError(f"max_cache_hit_length is negative: {max_cache_hit_length}.")
        if "max_cache_hit_length" in parameters(MANAGER, "get_computed_blocks").names:
            # The last token must run for its logits, and 0.33 leaves that to the caller.
            bound["max_cache_hit_length"] = min(max_cache_hit_length, request.num_tokens - 1)
        elif max_cache_hit_length < request.num_tokens - 1:
            request = _Shortened(request, max_cache_hit_length + 1)
    with uncounted(kv_cache_manager):
        return ComputedBlocks(*kv_cache_manager.get_computed_blocks(request, **bound))


@contextlib.contextmanager
def uncounted(kv_cache_manager: Any) -> Iterator[None]:
    """Keep the lookups made inside out of the statistics. The manager may be `super()`."""
    if not counts_each_lookup():
        yield
        return
    manager = getattr(kv_cache_manager, "__self__", kv_cache_manager)
    log_stats, manager.log_stats = manager.log_stats, False
    try:
        yield
    finally:
        manager.log_stats = log_stats


def record_prefix_cache_stats(kv_cache_manager: Any, request: Any, num_hits: int) -> None:
    """Count a lookup towards the hit rate.

    Use it in a scheduler that admits a request by itself, once for each admission. Before 0.27 the
    KV cache manager has no such method, since it counts inside its own lookup.

        hit = get_computed_blocks(self.kv_cache_manager, request)
        record_prefix_cache_stats(self.kv_cache_manager, request, hit.num_tokens)
    """
    if not counts_each_lookup():
        kv_cache_manager.record_prefix_cache_stats(request, num_hits)
        return
    if not (kv_cache_manager.log_stats and kv_cache_manager.enable_caching):
        return
    if _skips_the_cache(request):
        return
    stats = kv_cache_manager.prefix_cache_stats
    if hasattr(stats, "record"):
        preempted = request.num_preemptions > 0
        stats.record(num_tokens=request.num_tokens, num_hits=num_hits, preempted=preempted)
    else:
        stats.requests += 1
        stats.queries += request.num_tokens
        stats.hits += num_hits


def _skips_the_cache(request: Any) -> bool:
    if hasattr(request, "skip_reading_prefix_cache"):
        return bool(request.skip_reading_prefix_cache)
    return getattr(request.sampling_params, "prompt_logprobs", None) is not None
