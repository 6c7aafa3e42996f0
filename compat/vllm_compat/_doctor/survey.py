"""Make each shim probe the installed vLLM, and append what it finds to the file named.

This runs as a process of its own, since importing vLLM may crash or hang.
"""

import contextlib
import functools
import inspect
import json
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import vllm_compat as compat

from .._core.probes import import_first
from .._index.extract.release import read_module
from .._index.resolving import resolve
from .._shims import attention_selection
from .._shims.catalogue import SHIMS, decide, decisions


def _config() -> Any:
    """Real parts, without the whole, which needs a working platform."""
    config = import_first("vllm.config")
    return SimpleNamespace(
        model_config=None,
        parallel_config=None,
        scheduler_config=SimpleNamespace(scheduler_cls=None, async_scheduling=False),
        cache_config=config.CacheConfig(),
        compilation_config=config.CompilationConfig(),
        use_v2_model_runner=False,
    )


def _kv_cache_binding() -> None:
    """The shim looks at a layer, which only a worker can build. Its source shows the same."""
    source = Path(inspect.getfile(resolve("vllm.attention.layer:Attention"))).read_bytes()
    facts = read_module("vllm/layer.py", source)
    assert facts is not None
    is_list = facts.entries["Attention.kv_cache"].get("value") == "list()"
    decide("kv_cache_binding", "list" if is_list else "tensor")


def _expert_mapping() -> None:
    names = {f"ckpt_{name}_proj_name": name for name in ("gate", "down", "up")}
    make: Callable[..., object] = compat.make_expert_params_mapping
    make(import_first("torch.nn:Module")(), **names, num_experts=1)


def _imported(name: str) -> Callable[[], object]:
    return functools.partial(getattr, compat, name)


# A harmless use of each shim.
USES: dict[str, Callable[[], object]] = {
    "compilation_result": lambda: compat.compilation_result(0.0),
    "lora_classes": lambda: compat.register_lora_classes(),
    "rms_norm_gated": _imported("RMSNormGated"),
    "scheduler": _imported("Scheduler"),
    "backend_defaults": lambda: compat.set_backend_defaults(_config()),
    "eager_mode": lambda: compat.disable_compilation(_config()),
    "attention_selector": attention_selection.positional_names,
    "attention_backend": _imported("CustomAttentionBackend"),
    "kv_cache_description": lambda: compat.describe_kv_cache(vllm_config=_config()),
    "kv_cache_binding": _kv_cache_binding,
    "requests": lambda: compat.RequestTracker(),
    "model_runner_output": lambda: compat.model_runner_output(req_ids=[], sampled_token_ids=[]),
    "worker": _imported("WorkerBase"),
    "ops": lambda: compat.register_ops({}),
    "model_runner": lambda: compat.uses_v2_model_runner(_config()),
    "moe": _imported("MoEMethod"),
    "expert_mapping": _expert_mapping,
    "rejection_sample": lambda: compat.replace_rejection_sample(lambda target_logits: None),
    "attention_metadata": lambda: compat.build_attention_metadata(
        resolve("vllm.v1.attention.backend:CommonAttentionMetadata")
    ),
}


def _described(error: BaseException) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename[0] != "<"]
    return f"{type(error).__name__}: {error} (at {frames[-1].filename}:{frames[-1].lineno})"


def survey(report: Callable[[str, object], None]) -> None:
    try:
        platform = type(import_first("vllm.platforms:current_platform"))
    except Exception as error:
        report("import_error", _described(error))
        return
    report("platform", f"{platform.__module__}.{platform.__qualname__}")
    for name in SHIMS:
        problem = "it didn't probe"
        try:
            USES[name]()
        except Exception as error:  # which an unavailable shim raises once it has probed
            problem = _described(error)
        shape = decisions.get(name)
        report(name, [shape.state, shape.description] if shape else ["unavailable", problem])


if __name__ == "__main__":
    with open(sys.argv[1], "a", encoding="utf-8") as file, contextlib.suppress(KeyboardInterrupt):
        survey(lambda key, value: print(json.dumps([key, value]), file=file, flush=True))
