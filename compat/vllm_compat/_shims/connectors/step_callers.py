"""Find the KV cache config of the connector, scheduler, runner or engine that is calling.

A step doesn't name its config, and vLLM keeps none where a scheduler's process could ask for it.
"""

import inspect
from typing import Any

from ..._bridges.resolving import resolve
from ..kv_cache.field_groups import INTERFACE


def callers_kv_cache_config() -> Any:
    """That of the nearest method on the stack whose object has one, or None."""
    config_cls = resolve(f"{INTERFACE}:KVCacheConfig")
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_varnames[:1] == ("self",):
            own = _attributes(frame.f_locals.get("self"))
            for value in (*own.values(), *_attributes(own.get("scheduler")).values()):
                if issubclass(type(value), config_cls):
                    return value
        frame = frame.f_back
    return None


def _attributes(owner: object) -> dict[str, Any]:
    """Without running a property, or a wrapper's `__getattr__`."""
    try:
        return dict(object.__getattribute__(owner, "__dict__"))
    except AttributeError:
        return {}
