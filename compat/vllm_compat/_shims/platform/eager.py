"""Turn vLLM's compilation off."""

import copy
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.probes import mentions
from .compilation_mode import set_compilation_mode
from .specs import EAGER_MODE

# What vLLM derives for a platform that can capture graphs, over all the releases.
_GRAPH_SETTINGS: dict[str, object] = {
    "bs_to_padded_graph_size": [0],
    "cudagraph_capture_sizes": [],
    "cudagraph_num_of_warmups": 0,
    "decode_cudagraph_capture_request_sizes": None,
    "max_capture_size": 0,
    "max_cudagraph_capture_size": 0,
    "max_decode_cudagraph_capture_requests": None,
    "max_prefill_cudagraph_capture_tokens": None,
    "prefill_cudagraph_capture_token_sizes": None,
}
_LOWERS_THE_LEVEL = "Enforce eager set, overriding optimization level to -O0"  # its only trace


def disable_compilation(vllm_config: Any) -> None:
    """Run the model eagerly, with the backend's own ops.

    Use it in your platform's `check_and_update_config`, in place of setting `enforce_eager` or the
    compilation mode there. vLLM has acted on both before it calls that hook, so this repeats what
    it would do, and turns op overrides back on.

        from vllm.platforms.interface import Platform

        class MyPlatform(Platform):
            @classmethod
            def check_and_update_config(cls, vllm_config):
                disable_compilation(vllm_config)
    """
    EAGER_MODE.check_switches()
    _enforce_eager(vllm_config)
    compilation = vllm_config.compilation_config
    set_compilation_mode(compilation, "NONE")
    compilation.cudagraph_mode = resolve("vllm.config:CUDAGraphMode").NONE
    _forget_graph_sizes(compilation)
    # Expecting Inductor to fuse the native ops, vLLM has already switched overrides off.
    compilation.custom_ops = ["all", *(op for op in compilation.custom_ops if op[0] in "+-")]
    if getattr(compilation, "ir_enable_torch_wrap", False):
        compilation.ir_enable_torch_wrap = False
    if _eager_mode_skips_the_jit_warm_up(vllm_config):
        vllm_config.kernel_config.enable_jit_warmup = False
    if _eager_mode_skips_the_autotuning(vllm_config):
        vllm_config.kernel_config.enable_flashinfer_autotune = False


def _enforce_eager(vllm_config: Any) -> None:
    draft_model = getattr(vllm_config.speculative_config, "draft_model_config", None)
    for model in (vllm_config.model_config, draft_model):
        if model is not None:
            model.enforce_eager = True


def _forget_graph_sizes(compilation: Any) -> None:
    for name, in_eager_mode in _GRAPH_SETTINGS.items():
        if getattr(compilation, name, None):
            setattr(compilation, name, copy.copy(in_eager_mode))


def _eager_mode_skips_the_jit_warm_up(vllm_config: Any) -> bool:
    finish = resolve("vllm.config:VllmConfig.__post_init__")
    if not mentions(finish, "enable_jit_warmup"):
        return False
    # A kernel that is compiled while serving would look like a rank's fault.
    return not getattr(vllm_config.parallel_config, "enable_fault_tolerance", False)


def _eager_mode_skips_the_autotuning(vllm_config: Any) -> bool:
    """Where it drops to the lowest optimization level, and that level has a say in tuning."""
    finish = resolve("vllm.config:VllmConfig.__post_init__")
    return hasattr(vllm_config, "kernel_config") and mentions(finish, _LOWERS_THE_LEVEL)
