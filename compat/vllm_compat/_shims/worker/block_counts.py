"""Call `initialize_cache` where the engine no longer does."""

from collections.abc import Callable
from typing import Any

from .hooks import intercept


def supply_block_counts(worker: Any) -> None:
    """As the engine did until 0.18: once, after the warm-up, with no CPU blocks."""
    owed: int | None = None

    def configure(worker: Any, method: Callable[..., Any], kv_cache_config: Any) -> Any:
        nonlocal owed
        owed = kv_cache_config.num_blocks
        return method(kv_cache_config)

    def initialize(worker: Any, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        nonlocal owed
        owed = None  # a backend may make the call itself
        return method(*args, **kwargs)

    def warm_up(worker: Any, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        times = method(*args, **kwargs)
        if owed is not None:
            worker.initialize_cache(owed, 0)
        return times

    if hasattr(worker, "initialize_from_config"):
        intercept(worker, "initialize_from_config", configure)
        intercept(worker, "initialize_cache", initialize)
        intercept(worker, "compile_or_warm_up_model", warm_up)
