"""Tell when vLLM loads the plugins from inside the very function that one of them patches."""

import inspect
import sys
from types import FrameType
from typing import Any

from .heap import frames_from

# Each runs once in a process, and vLLM loads the plugins while it is running.
_START_UP = ("run_engine_core", "worker_main", "init_worker", "__init__")


def lateness(original: Any, owner: Any) -> str | None:
    """Why start-up must stop, if the patch would miss a call that is in progress."""
    code = getattr(inspect.unwrap(original), "__code__", None)
    loader = None
    for frame in frames_from(sys._getframe(1)):
        if frame.f_code.co_name == "load_general_plugins":
            loader = frame
        elif loader and frame.f_code is code and not _is_for_another_class(frame, owner):
            # Or a second attempt in this process would go on without the plugin.
            loader.f_globals["plugins_loaded"] = False
            return _problem(original.__qualname__, frame)
    return None


def _is_for_another_class(frame: FrameType, owner: Any) -> bool:
    """An inherited method is patched only for the class that was named."""
    first = frame.f_code.co_varnames[:1]
    if not isinstance(owner, type) or first not in (("self",), ("cls",)):
        return False
    bound_to = frame.f_locals[first[0]]
    return owner not in (bound_to if first == ("cls",) else type(bound_to)).__mro__


def _problem(name: str, frame: FrameType) -> str:
    problem = f"vLLM loads this process's plugins while {name} is already running"
    is_engines = frame.f_globals["__name__"].startswith(("vllm.v1.", "vllm.worker."))
    if is_engines and frame.f_code.co_name in _START_UP:
        return f"{problem}, and doesn't call it again"
    return (
        f"{problem}, so the patch would miss that call. Patch something that runs later, "
        "or call vllm.plugins.load_general_plugins() first"
    )
