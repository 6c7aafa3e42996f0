"""The probes of a platform's shims refuse a vLLM from which a known form has gone."""

import pytest

from support.releases import release_in
from vllm_compat import UnsupportedError, resolve
from vllm_compat._shims.registry import SHIMS


def replace(address, name, value):
    setattr(resolve(address), name, value)


def drop_fields(address, *names):
    cls = resolve(address)
    cls.__dataclass_fields__ = {k: v for k, v in cls.__dataclass_fields__.items() if k not in names}


def other(self, request) -> dict: ...


def attention_backend():
    if release_in("<0.20"):
        del resolve("vllm.v1.attention.backend:AttentionBackend").accept_output_buffer
    replace("vllm.v1.attention.backend:AttentionImpl", "forward", other)


def attention_selector():
    replace("vllm.platforms.interface:Platform", "get_attn_backend_cls", classmethod(other))


def attention_metadata():
    names = ("seq_lens_cpu", "_seq_lens_cpu", "seq_lens_cpu_upper_bound")
    drop_fields("vllm.v1.attention.backend:CommonAttentionMetadata", *names)


def backend_defaults():
    import vllm.config

    vllm.config.CacheConfig = type("Pages", (), {"_fields": (), "block_size": 64})


def cached_tokens():
    import vllm.v1.engine

    vllm.v1.engine.EngineCoreOutput = type("Output", (), {"_fields": ("hits",)})


def compilation_result():
    from vllm.v1.worker import worker_base

    vars(worker_base).pop("CompilationTimes", None)
    worker_base.WorkerBase.compile_or_warm_up_model = other


def device_index():
    from vllm.v1.engine import utils

    vars(utils).pop("set_device_control_env_var", None)
    drop_fields("vllm.config:ParallelConfig", "assigned_physical_gpu_ids")


def eager_mode():
    drop_fields("vllm.config:CompilationConfig", "mode", "level")


def model_runner():
    import sys

    import vllm.envs
    from vllm.config import VllmConfig

    if hasattr(VllmConfig, "use_v2_model_runner"):
        del VllmConfig.use_v2_model_runner
    vllm.envs.environment_variables.pop("VLLM_USE_V2_MODEL_RUNNER", None)
    for name in ("gpu_model_runner", "gpu.model_runner"):
        sys.modules[f"vllm.v1.worker.{name}"] = None


def prefix_lookup():
    manager = "vllm.v1.core.single_type_kv_cache_manager:SingleTypeKVCacheManager"
    replace(manager, "find_longest_cache_hit", classmethod(other))


def scheduler():
    replace("vllm.v1.core.sched.scheduler:Scheduler", "__init__", other)


def worker():
    replace("vllm.v1.worker.worker_base:WorkerBase", "sample_tokens", other)


@pytest.mark.parametrize(
    "change",
    [
        *(attention_backend, attention_selector, attention_metadata, backend_defaults),
        *(cached_tokens, compilation_result, device_index, eager_mode, model_runner),
        *(prefix_lookup, scheduler, worker),
    ],
)
def test_no_probe_falls_through(change):
    shim = SHIMS[change.__name__]
    assert release_in(shim.shape(shim.detect()).releases)
    change()
    with pytest.raises(UnsupportedError, match="none of the forms"):
        shim.detect()
