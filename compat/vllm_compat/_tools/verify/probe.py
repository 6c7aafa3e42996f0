"""The one piece of `verify` inside an engine: it writes down the steps that a worker is given."""

import json
import os
import re
import sys
import traceback
from collections.abc import Callable
from typing import Any

import wrapt

from ..watch.process import note_worker

STARTER = f"{__package__}.engine"
"""A worker that has this module loaded is a fork of the process that started the engine."""
_HOMES_OF_THE_WRAPPER = ("vllm.v1.worker.worker_base", "vllm.worker.worker_base")


def install_probe() -> None:
    """On the class that holds each worker. That leaves `worker_extension_cls` to the backend."""

    def add_methods(module: object) -> None:
        if wrapper := getattr(module, "WorkerWrapperBase", None):
            for method in (vllm_compat_watch, vllm_compat_steps, vllm_compat_logits):
                setattr(wrapper, method.__name__, method)

    for name in _HOMES_OF_THE_WRAPPER:
        wrapt.register_post_import_hook(add_methods, name)


# These answer `collective_rpc` in text, which every release can send.


def vllm_compat_watch(wrapper: Any) -> str:
    worker = wrapper.worker
    note_worker(worker)
    execute = _telling(worker.execute_model)
    wrapper._vllm_compat_steps = []

    def watched(scheduler_output: Any, *args: object, **kwargs: object) -> object:
        wrapper._vllm_compat_steps.append(_described(scheduler_output))
        return execute(scheduler_output, *args, **kwargs)

    worker.execute_model = watched
    if hasattr(worker, "sample_tokens"):
        worker.sample_tokens = _telling(worker.sample_tokens)
    return json.dumps(_traits(worker.vllm_config))


def vllm_compat_steps(wrapper: Any) -> str:
    """Those since the last call."""
    steps, wrapper._vllm_compat_steps = wrapper._vllm_compat_steps, []
    return json.dumps({"pid": os.getpid(), "is_fork": STARTER in sys.modules, "steps": steps})


def vllm_compat_logits(wrapper: Any, *rows: int) -> str:
    """As `ForwardPass.logits`. A call without rows starts to keep what that needs."""
    from .forward_pass import ForwardPass

    if not rows:
        wrapper._vllm_compat_pass = ForwardPass(wrapper.worker)
        return ""
    return str(wrapper._vllm_compat_pass.logits(*rows))


def _telling(method: Callable[..., object]) -> Callable[..., object]:
    """vLLM keeps a step's error in a future, and may die of the next step before it looks."""

    def told(*args: object, **kwargs: object) -> object:
        try:
            return method(*args, **kwargs)
        except Exception:
            traceback.print_exc()
            raise

    return told


def _described(step: Any) -> dict[str, object]:
    new, known = step.scheduled_new_reqs, step.scheduled_cached_reqs
    starts = dict(zip(known.req_ids, known.num_computed_tokens, strict=True))
    starts.update({each.req_id: each.num_computed_tokens for each in new})
    return {
        "prompts": {each.req_id: len(each.prompt_token_ids) for each in new},
        "starts": {name: int(start) for name, start in starts.items()},
        "counts": {name: int(count) for name, count in step.num_scheduled_tokens.items()},
        "finished": sorted(step.finished_req_ids),
    }


def _name_of(dtype: object) -> str:
    """A backend may put its own framework's type in the place of torch's."""
    name = re.search(r"b?float\d\w*", str(dtype))
    return name[0] if name else str(dtype)


def _traits(config: Any) -> dict[str, object]:
    from vllm.platforms import current_platform

    platform, scheduler = type(current_platform), config.scheduler_config
    scheduler_cls = scheduler.scheduler_cls or "vllm."
    home = scheduler_cls if isinstance(scheduler_cls, str) else scheduler_cls.__module__
    return {
        "platform": f"{platform.__module__}.{platform.__qualname__}",
        "dtype": _name_of(config.model_config.dtype),
        "block_size": config.cache_config.block_size,
        "max_model_len": config.model_config.max_model_len,
        "max_num_seqs": scheduler.max_num_seqs,
        "has_chunked_prefill": bool(scheduler.enable_chunked_prefill),
        "has_prefix_caching": bool(config.cache_config.enable_prefix_caching),
        "is_async": bool(scheduler.async_scheduling),
        "has_own_scheduler": not home.startswith("vllm."),
        "is_pooling": getattr(config.model_config, "runner_type", None) == "pooling",
        "num_experts": getattr(config.model_config.hf_config, "num_experts", 0),
    }
