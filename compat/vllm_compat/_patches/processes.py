"""Give a process that vLLM spawns the patches that a forked one would have from its start."""

import functools
import importlib
import inspect
import logging
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

_LOGGER = logging.getLogger("vllm.compat")

_SERVING_PACKAGES = ("vllm.v1.", "vllm.entrypoints.")
# Each runs once in a process, and vLLM loads the plugins while it is running.
_START_UP = ("run_engine_core", "worker_main", "init_worker", "__init__")


@dataclass(frozen=True)
class Started:
    name: str
    target: str
    is_skipped: bool = field(compare=False)


started: dict[object, Started] = {}
"""The patches for which this process has called `apply()`."""


def carry_into_spawned_processes() -> None:
    from multiprocessing import context, reduction

    for kind in (context.SpawnProcess, context.ForkServerProcess):
        reduction.ForkingPickler.register(kind, _reduce_process)


def _reduce_process(process: Any) -> Any:
    rebuild, arguments, state, *rest = process.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    target = state.get("_target")
    is_vllms = str(getattr(target, "__module__", "")).startswith(_SERVING_PACKAGES)
    # A backend may have put its own function in place of vLLM's.
    is_engine = not {"executor_class", "ready_pipe"}.isdisjoint(state.get("_kwargs", ()))
    is_engine = is_engine and "vllm_config" in state["_kwargs"]
    live = [patch for patch in started.values() if not patch.is_skipped]
    if live and (is_vllms or is_engine):
        run = functools.partial(_run, pickle.dumps(target), live)
        state = {**state, "_target": run}
    return rebuild, arguments, state, *rest


def _run(pickled_target: bytes, expected: list[Started], /, *args: Any, **kwargs: Any) -> Any:
    """The first thing that the new process does."""
    importlib.import_module("vllm.plugins").load_general_plugins()
    target: Callable[..., Any] = pickle.loads(pickled_target)  # by name, so now with its patches
    for patch in expected:
        if patch not in started.values():
            _LOGGER.warning(
                "The patch %s of %s won't run in this spawned process: its parent applied it, but "
                "no plugin did here. Apply it from a vllm.general_plugins entry point.",
                patch.name,
                patch.target,
            )
    return target(*args, **kwargs)


def lateness(name: str, original: Any) -> str | None:
    """Why start-up must stop, if the plugins are being loaded from inside the target.

    That is so where vLLM starts a process by other means than multiprocessing, as with Ray.
    """
    code = getattr(inspect.unwrap(original), "__code__", None)
    frame: Any = sys._getframe()
    is_loading_plugins = False
    while frame is not None and frame.f_code is not code:
        is_loading_plugins |= frame.f_code.co_name == "load_general_plugins"
        frame = frame.f_back
    if frame is None or not is_loading_plugins:
        return None
    problem = f"vLLM loads this process's plugins while {original.__qualname__} is already running"
    is_engines = frame.f_globals["__name__"].startswith(("vllm.v1.", "vllm.worker."))
    if is_engines and frame.f_code.co_name in _START_UP:
        return f"{problem}, and doesn't call it again"
    _LOGGER.warning("The patch %s misses the first call: %s.", name, problem)
    return None
