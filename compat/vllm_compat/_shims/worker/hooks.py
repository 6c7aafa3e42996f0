"""Step in between the engine and a worker's method, whichever class or mixin defines it."""

import weakref
from collections.abc import Callable
from typing import Any


def intercept(worker: Any, name: str, hook: Callable[..., Any]) -> None:
    """Run `hook(worker, method, ...)` for `worker.name(...)`. Calls by `super()` go past it."""
    # A cycle would keep the worker's device memory until the next garbage collection.
    reference = weakref.ref(worker)

    def intercepted(*args: Any, **kwargs: Any) -> Any:
        alive = reference()
        return hook(alive, getattr(type(alive), name).__get__(alive), *args, **kwargs)

    setattr(worker, name, intercepted)
