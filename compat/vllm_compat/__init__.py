"""Write a vLLM backend once, and run it on every release.

Importing this package imports neither vLLM nor torch, and changes nothing.
"""

from ._core.errors import (
    CircularImportError,
    CompatError,
    MissingAttributeError,
    MissingNameError,
    PatchError,
    UnknownVersionError,
    UnsupportedError,
    UsageError,
)
from ._core.version import require_vllm, vllm_version, vllm_version_is, vllm_version_matches

__all__ = [
    "AsyncScheduler",
    "AttentionRequest",
    "CircularImportError",
    "CompatError",
    "CompilationTimes",
    "CustomAttentionBackend",
    "Devices",
    "Gate",
    "MissingAttributeError",
    "MissingNameError",
    "MoEMethod",
    "MoEOutput",
    "MoESettings",
    "PatchError",
    "PatchSet",
    "PatchStatus",
    "QuantizedMoEMethod",
    "RMSNormGated",
    "RequestTracker",
    "Scheduler",
    "ShimStatus",
    "TrackedRequest",
    "UnknownVersionError",
    "UnsupportedError",
    "UsageError",
    "WorkerBase",
    "active_shims",
    "adapt_call",
    "adapt_override",
    "attention_selector",
    "bind_kv_cache",
    "build_attention_metadata",
    "compilation_result",
    "compilation_times",
    "describe_kv_cache",
    "disable_compilation",
    "getattr_first",
    "has_attribute",
    "has_field",
    "has_module",
    "has_parameter",
    "import_first",
    "kv_cache_layers",
    "make_expert_params_mapping",
    "model_runner_output",
    "register_lora_classes",
    "register_ops",
    "replace_rejection_sample",
    "require_vllm",
    "resolve",
    "set_backend_defaults",
    "set_model_runner_policy",
    "tolerate_missing_accelerator",
    "unpad_attention_metadata",
    "uses_v2_model_runner",
    "vllm_version",
    "vllm_version_is",
    "vllm_version_matches",
]

_LAZY = {
    "_core.calls": ("adapt_call",),
    "_core.gates": ("Devices", "Gate"),
    "_core.overrides": ("adapt_override",),
    "_core.probes": (
        "getattr_first",
        "has_attribute",
        "has_field",
        "has_module",
        "has_parameter",
        "import_first",
    ),
    "_index.resolving": ("resolve",),
    "_patches.patch": ("PatchStatus",),
    "_patches.patch_set": ("PatchSet",),
    "_shims.attention_backend": ("CustomAttentionBackend",),
    "_shims.attention_metadata": ("build_attention_metadata", "unpad_attention_metadata"),
    "_shims.attention_selection": ("AttentionRequest", "attention_selector"),
    "_shims.catalogue": ("ShimStatus", "active_shims"),
    "_shims.compilation": ("CompilationTimes", "compilation_result", "compilation_times"),
    "_shims.kv_cache": ("bind_kv_cache", "describe_kv_cache", "kv_cache_layers"),
    "_shims.layernorm": ("RMSNormGated",),
    "_shims.lora": ("register_lora_classes",),
    "_shims.model_runner": ("set_model_runner_policy", "uses_v2_model_runner"),
    "_shims.moe.method": ("MoEMethod", "MoEOutput", "QuantizedMoEMethod"),
    "_shims.moe.settings": ("MoESettings",),
    "_shims.moe.weights": ("make_expert_params_mapping",),
    "_shims.ops": ("register_ops",),
    "_shims.outputs": ("model_runner_output",),
    "_shims.platform": (
        "disable_compilation",
        "set_backend_defaults",
        "tolerate_missing_accelerator",
    ),
    "_shims.rejection": ("replace_rejection_sample",),
    "_shims.requests": ("RequestTracker", "TrackedRequest"),
    "_shims.scheduler": ("AsyncScheduler", "Scheduler"),
    "_shims.worker": ("WorkerBase",),
}

TYPE_CHECKING = False  # type checkers read it as typing's, which is slow to import
if TYPE_CHECKING:
    from ._core.calls import adapt_call
    from ._core.gates import Devices, Gate
    from ._core.overrides import adapt_override
    from ._core.probes import (
        getattr_first,
        has_attribute,
        has_field,
        has_module,
        has_parameter,
        import_first,
    )
    from ._index.resolving import resolve
    from ._patches.patch import PatchStatus
    from ._patches.patch_set import PatchSet
    from ._shims.attention_backend import CustomAttentionBackend
    from ._shims.attention_metadata import build_attention_metadata, unpad_attention_metadata
    from ._shims.attention_selection import AttentionRequest, attention_selector
    from ._shims.catalogue import ShimStatus, active_shims
    from ._shims.compilation import CompilationTimes, compilation_result, compilation_times
    from ._shims.kv_cache import bind_kv_cache, describe_kv_cache, kv_cache_layers
    from ._shims.layernorm import RMSNormGated
    from ._shims.lora import register_lora_classes
    from ._shims.model_runner import set_model_runner_policy, uses_v2_model_runner
    from ._shims.moe.method import MoEMethod, MoEOutput, QuantizedMoEMethod
    from ._shims.moe.settings import MoESettings
    from ._shims.moe.weights import make_expert_params_mapping
    from ._shims.ops import register_ops
    from ._shims.outputs import model_runner_output
    from ._shims.platform import (
        disable_compilation,
        set_backend_defaults,
        tolerate_missing_accelerator,
    )
    from ._shims.rejection import replace_rejection_sample
    from ._shims.requests import RequestTracker, TrackedRequest
    from ._shims.scheduler import AsyncScheduler, Scheduler
    from ._shims.worker import WorkerBase
else:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                from importlib import import_module

                value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
