"""What the user asked for, on releases that overwrite it before they call the platform's hook."""

import inspect
from typing import Any


def engine_arguments(vllm_config: Any) -> Any:
    """The `EngineArgs` that are building this config, or None if it is built in another way.

    The config holds no reference to them, but their method is among the hook's callers.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "create_engine_config":
            names = frame.f_locals
            if names.get("cache_config") is vllm_config.cache_config:
                return names["self"]
        frame = frame.f_back
    return None
