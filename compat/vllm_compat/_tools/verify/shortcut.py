"""Spare each engine the new Python in which vLLM reads a model class's traits."""

import contextlib
import functools
import multiprocessing
import os
import sys
from collections.abc import Callable
from typing import Any

Job = Callable[[], object]


def inspect_models_in_a_fork() -> None:
    """A fork keeps the model's imports out of this process just as well, in a tenth of the time."""
    registry = sys.modules.get("vllm.model_executor.models.registry")
    original = getattr(registry, "_run_in_subprocess", None)
    if registry is not None and original is not None:
        vars(registry)["_run_in_subprocess"] = functools.partial(_in_a_fork, original)


def _in_a_fork(original: Callable[[Job], object], job: Job) -> Any:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = os.fork()
    if child == 0:
        try:
            sender.send(job())
        finally:
            os._exit(0)
    sender.close()
    try:
        with contextlib.suppress(EOFError):
            return receiver.recv()
    finally:
        os.waitpid(child, 0)
    return original(job)  # which tells what went wrong in vLLM's own way
