"""A backend's block size, with all that vLLM has already derived from its own."""

import copy
import math
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.version import installed_label
from ..common.lookups import exists
from .engine_arguments import engine_arguments
from .specs import BACKEND_DEFAULTS

_ALIGNS_IN_THE_WORKER = "vllm.platforms.interface:Platform._align_hybrid_block_size"


def set_default_block_size(vllm_config: Any, block_size: int) -> None:
    cache, model = vllm_config.cache_config, vllm_config.model_config
    has_flag = BACKEND_DEFAULTS.found() == "flag"
    if has_flag and cache.user_specified_block_size:
        return
    if model is not None and model.is_hybrid and not exists(_ALIGNS_IN_THE_WORKER):
        if has_flag or _is_hybrid_size_open(vllm_config, block_size):
            _realign_hybrid(vllm_config, block_size)
    elif has_flag or cache.block_size is None:
        if model is not None and _states_follow_the_block_size(cache, model):
            cache.mamba_block_size = block_size
        cache.block_size = block_size
    if has_flag:  # or vLLM picks another size once the model is loaded
        cache.user_specified_block_size = True


def _states_follow_the_block_size(cache: Any, model: Any) -> bool:
    return bool(
        (model.is_hybrid or model.is_attention_free)
        and cache.enable_prefix_caching
        and not getattr(cache, "user_specified_mamba_block_size", False)
        and cache.mamba_block_size == cache.block_size
    )


def _realign_hybrid(vllm_config: Any, block_size: int) -> None:
    """Until 0.20, vLLM has already made an attention page as large as a layer's states.

    Round that size up to a multiple of the backend's, as later releases do.
    """
    cache = vllm_config.cache_config
    needed = cache.block_size or block_size
    if getattr(cache, "mamba_block_size", None) == needed and cache.enable_prefix_caching:
        # States are saved at each block's end, which must stay at the end of a kernel's chunk.
        cache.block_size = cache.mamba_block_size = math.lcm(needed, block_size)
    else:
        cache.block_size = math.ceil(needed / block_size) * block_size
    _align(vllm_config)


def _is_hybrid_size_open(vllm_config: Any, block_size: int) -> bool:
    """Before 0.18 the config doesn't record whether the user chose the size."""
    size = vllm_config.cache_config.block_size
    if size != _hybrid_size_by_default(vllm_config):
        return False
    if size is None or size % block_size == 0:  # the same size follows from either answer
        return True
    # vLLM calls the hook again, in other processes and for copies, and all share this object.
    shared = vllm_config.device_config
    if (arguments := engine_arguments(vllm_config)) is not None:
        shared._compat_block_size_is_open = arguments.block_size is None
    if not hasattr(shared, "_compat_block_size_is_open"):
        raise UnsupportedError(
            f"Can't tell whether the user or {installed_label()} chose this hybrid model's block "
            f"size of {size}, which is no multiple of the backend's {block_size}. Build the config "
            f"with EngineArgs, or give CacheConfig a block size of {math.lcm(size, block_size)}."
        )
    return bool(shared._compat_block_size_is_open)


def _hybrid_size_by_default(vllm_config: Any) -> int | None:
    trial = copy.copy(vllm_config)
    trial.cache_config = copy.copy(vllm_config.cache_config)
    trial.cache_config.block_size = None
    _align(trial)
    size: int | None = trial.cache_config.block_size
    return size


def _align(vllm_config: Any) -> None:
    hybrid = resolve("vllm.model_executor.models.config:HybridAttentionMambaModelConfig")
    hybrid.verify_and_update_config(vllm_config)
