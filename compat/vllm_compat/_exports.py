"""Each public name with its module. Written by scripts/from_specs.py."""

MODULES = {
    "AsyncScheduler": "._shims.scheduler.base",
    "AttentionRequest": "._shims.attention.selector",
    "AutoWeightsLoader": "._shims.layers.weights_loader",
    "CacheHit": "._shims.kv_cache.prefix_results",
    "CacheQuery": "._shims.kv_cache.prefix_query",
    "CachedTokens": "._shims.scheduler.cached_tokens",
    "CircularImportError": "._core.errors",
    "CompatError": "._core.errors",
    "CompilationTimes": "._shims.worker.compilation_times",
    "ComputedBlocks": "._shims.kv_cache.prefix_results",
    "CustomAttentionBackend": "._shims.attention.backend",
    "Devices": "._core.gates",
    "Gate": "._core.gates",
    "HybridKVConnectorBase": "._shims.connectors.hybrid",
    "KVCacheAxes": "._shims.kv_cache.view_axes",
    "KVCacheView": "._shims.kv_cache.view",
    "KVConnectorBase": "._shims.connectors.base",
    "KVConnectorDriver": "._shims.connectors.driver",
    "KVConnectorStep": "._shims.connectors.driver_step",
    "LoRADriver": "._shims.layers.lora_driver",
    "Location": "._bridges.locating",
    "MissingAttributeError": "._core.errors",
    "MissingNameError": "._core.errors",
    "MoEMethod": "._shims.layers.moe_method",
    "MoEOutput": "._shims.layers.moe_method",
    "MoESettings": "._shims.layers.moe_settings",
    "PatchError": "._core.errors",
    "PatchSet": "._patches.patch_set",
    "PatchStatus": "._patches.patch",
    "QuantizedMoEMethod": "._shims.layers.moe_method",
    "RMSNormGated": "._shims.layers.rms_norm_gated",
    "RequestPooler": "._shims.worker.pooling",
    "RequestTracker": "._shims.worker.request_tracker",
    "SampledStep": "._shims.sampling.sampler",
    "ScheduledRequest": "._shims.connectors.scheduled_step",
    "ScheduledStep": "._shims.connectors.scheduled_step",
    "Scheduler": "._shims.scheduler.base",
    "ShimStatus": "._shims.common.declaration",
    "StepTracker": "._shims.connectors.step_tracker",
    "TorchPunicaWrapper": "._shims.layers.lora_punica",
    "TorchSampler": "._shims.sampling.sampler",
    "TrackedRequest": "._shims.worker.tracked_request",
    "UnknownVersionError": "._core.errors",
    "UnsupportedError": "._core.errors",
    "UsageError": "._core.errors",
    "WorkerBase": "._shims.worker.base",
    "accept_unknown": "._shims.accepting",
    "active_shims": "._shims.common.declaration",
    "adapt_call": "._bridges.calls",
    "adapt_override": "._bridges.overrides",
    "attention_selector": "._shims.attention.selector",
    "bad_request": "._shims.platform.bad_request",
    "bind_kv_cache": "._shims.kv_cache.binding",
    "build_attention_metadata": "._shims.attention.metadata",
    "build_cached_request_data": "._shims.scheduler.request_builders",
    "build_new_request_data": "._shims.scheduler.request_builders",
    "build_scheduler_output": "._shims.scheduler.step_builder",
    "cache_lookup_override": "._shims.kv_cache.prefix_overrides",
    "cached_tokens": "._shims.scheduler.cached_tokens",
    "check_sampling_params": "._shims.sampling.refusals",
    "compilation_mode": "._shims.platform.compilation_mode",
    "compilation_result": "._shims.worker.compilation_times",
    "compilation_times": "._shims.worker.compilation_times",
    "default_kv_cache_layouts": "._shims.kv_cache.own_layouts",
    "describe_kv_cache": "._shims.kv_cache.description",
    "describe_own_kv_cache": "._shims.kv_cache.own_description",
    "disable_compilation": "._shims.platform.eager",
    "find_group_cache_hit": "._shims.kv_cache.prefix_groups",
    "find_longest_cache_hit": "._shims.kv_cache.prefix_coordinators",
    "get_computed_blocks": "._shims.kv_cache.prefix_requests",
    "get_field": "._bridges.fields",
    "getattr_first": "._core.probes",
    "has_attribute": "._core.probes",
    "has_field": "._core.probes",
    "has_module": "._core.probes",
    "has_parameter": "._core.probes",
    "import_first": "._core.probes",
    "kv_cache_layers": "._shims.kv_cache.description",
    "load_lora_adapter": "._shims.layers.lora_loading",
    "locate": "._bridges.locating",
    "make_expert_params_mapping": "._shims.layers.expert_mapping",
    "model_runner_output": "._shims.worker.output",
    "prefer_vllm": "._bridges.copies",
    "record_cached_tokens": "._shims.scheduler.cached_tokens",
    "record_prefix_cache_stats": "._shims.kv_cache.prefix_requests",
    "register_lora_classes": "._shims.layers.lora_classes",
    "register_ops": "._shims.layers.op_registration",
    "replace_rejection_sample": "._shims.sampling.rejection_sample",
    "require_vllm": "._core.version",
    "resolve": "._bridges.resolving",
    "set_backend_defaults": "._shims.platform.backend_defaults",
    "set_compilation_mode": "._shims.platform.compilation_mode",
    "set_field": "._bridges.fields",
    "set_model_runner_policy": "._shims.platform.model_runner",
    "take_cached_token_fields": "._shims.scheduler.cached_tokens",
    "tolerate_missing_accelerator": "._shims.platform.accelerator",
    "unpad_attention_metadata": "._shims.attention.metadata",
    "uses_v2_model_runner": "._shims.platform.model_runner",
    "view_kv_cache": "._shims.kv_cache.viewing",
    "vllm_version": "._core.version",
    "vllm_version_is": "._core.version",
    "vllm_version_matches": "._core.version",
    "worker_device_index": "._shims.worker.device_index",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._shims.scheduler.base import AsyncScheduler as AsyncScheduler
    from ._shims.attention.selector import AttentionRequest as AttentionRequest
    from ._shims.layers.weights_loader import AutoWeightsLoader as AutoWeightsLoader
    from ._shims.kv_cache.prefix_results import CacheHit as CacheHit
    from ._shims.kv_cache.prefix_query import CacheQuery as CacheQuery
    from ._shims.scheduler.cached_tokens import CachedTokens as CachedTokens
    from ._core.errors import CircularImportError as CircularImportError
    from ._core.errors import CompatError as CompatError
    from ._shims.worker.compilation_times import CompilationTimes as CompilationTimes
    from ._shims.kv_cache.prefix_results import ComputedBlocks as ComputedBlocks
    from ._shims.attention.backend import CustomAttentionBackend as CustomAttentionBackend
    from ._core.gates import Devices as Devices
    from ._core.gates import Gate as Gate
    from ._shims.connectors.hybrid import HybridKVConnectorBase as HybridKVConnectorBase
    from ._shims.kv_cache.view_axes import KVCacheAxes as KVCacheAxes
    from ._shims.kv_cache.view import KVCacheView as KVCacheView
    from ._shims.connectors.base import KVConnectorBase as KVConnectorBase
    from ._shims.connectors.driver import KVConnectorDriver as KVConnectorDriver
    from ._shims.connectors.driver_step import KVConnectorStep as KVConnectorStep
    from ._shims.layers.lora_driver import LoRADriver as LoRADriver
    from ._bridges.locating import Location as Location
    from ._core.errors import MissingAttributeError as MissingAttributeError
    from ._core.errors import MissingNameError as MissingNameError
    from ._shims.layers.moe_method import MoEMethod as MoEMethod
    from ._shims.layers.moe_method import MoEOutput as MoEOutput
    from ._shims.layers.moe_settings import MoESettings as MoESettings
    from ._core.errors import PatchError as PatchError
    from ._patches.patch_set import PatchSet as PatchSet
    from ._patches.patch import PatchStatus as PatchStatus
    from ._shims.layers.moe_method import QuantizedMoEMethod as QuantizedMoEMethod
    from ._shims.layers.rms_norm_gated import RMSNormGated as RMSNormGated
    from ._shims.worker.pooling import RequestPooler as RequestPooler
    from ._shims.worker.request_tracker import RequestTracker as RequestTracker
    from ._shims.sampling.sampler import SampledStep as SampledStep
    from ._shims.connectors.scheduled_step import ScheduledRequest as ScheduledRequest
    from ._shims.connectors.scheduled_step import ScheduledStep as ScheduledStep
    from ._shims.scheduler.base import Scheduler as Scheduler
    from ._shims.common.declaration import ShimStatus as ShimStatus
    from ._shims.connectors.step_tracker import StepTracker as StepTracker
    from ._shims.layers.lora_punica import TorchPunicaWrapper as TorchPunicaWrapper
    from ._shims.sampling.sampler import TorchSampler as TorchSampler
    from ._shims.worker.tracked_request import TrackedRequest as TrackedRequest
    from ._core.errors import UnknownVersionError as UnknownVersionError
    from ._core.errors import UnsupportedError as UnsupportedError
    from ._core.errors import UsageError as UsageError
    from ._shims.worker.base import WorkerBase as WorkerBase
    from ._shims.accepting import accept_unknown as accept_unknown
    from ._shims.common.declaration import active_shims as active_shims
    from ._bridges.calls import adapt_call as adapt_call
    from ._bridges.overrides import adapt_override as adapt_override
    from ._shims.attention.selector import attention_selector as attention_selector
    from ._shims.platform.bad_request import bad_request as bad_request
    from ._shims.kv_cache.binding import bind_kv_cache as bind_kv_cache
    from ._shims.attention.metadata import build_attention_metadata as build_attention_metadata
    from ._shims.scheduler.request_builders import build_cached_request_data as build_cached_request_data
    from ._shims.scheduler.request_builders import build_new_request_data as build_new_request_data
    from ._shims.scheduler.step_builder import build_scheduler_output as build_scheduler_output
    from ._shims.kv_cache.prefix_overrides import cache_lookup_override as cache_lookup_override
    from ._shims.scheduler.cached_tokens import cached_tokens as cached_tokens
    from ._shims.sampling.refusals import check_sampling_params as check_sampling_params
    from ._shims.platform.compilation_mode import compilation_mode as compilation_mode
    from ._shims.worker.compilation_times import compilation_result as compilation_result
    from ._shims.worker.compilation_times import compilation_times as compilation_times
    from ._shims.kv_cache.own_layouts import default_kv_cache_layouts as default_kv_cache_layouts
    from ._shims.kv_cache.description import describe_kv_cache as describe_kv_cache
    from ._shims.kv_cache.own_description import describe_own_kv_cache as describe_own_kv_cache
    from ._shims.platform.eager import disable_compilation as disable_compilation
    from ._shims.kv_cache.prefix_groups import find_group_cache_hit as find_group_cache_hit
    from ._shims.kv_cache.prefix_coordinators import find_longest_cache_hit as find_longest_cache_hit
    from ._shims.kv_cache.prefix_requests import get_computed_blocks as get_computed_blocks
    from ._bridges.fields import get_field as get_field
    from ._core.probes import getattr_first as getattr_first
    from ._core.probes import has_attribute as has_attribute
    from ._core.probes import has_field as has_field
    from ._core.probes import has_module as has_module
    from ._core.probes import has_parameter as has_parameter
    from ._core.probes import import_first as import_first
    from ._shims.kv_cache.description import kv_cache_layers as kv_cache_layers
    from ._shims.layers.lora_loading import load_lora_adapter as load_lora_adapter
    from ._bridges.locating import locate as locate
    from ._shims.layers.expert_mapping import make_expert_params_mapping as make_expert_params_mapping
    from ._shims.worker.output import model_runner_output as model_runner_output
    from ._bridges.copies import prefer_vllm as prefer_vllm
    from ._shims.scheduler.cached_tokens import record_cached_tokens as record_cached_tokens
    from ._shims.kv_cache.prefix_requests import record_prefix_cache_stats as record_prefix_cache_stats
    from ._shims.layers.lora_classes import register_lora_classes as register_lora_classes
    from ._shims.layers.op_registration import register_ops as register_ops
    from ._shims.sampling.rejection_sample import replace_rejection_sample as replace_rejection_sample
    from ._core.version import require_vllm as require_vllm
    from ._bridges.resolving import resolve as resolve
    from ._shims.platform.backend_defaults import set_backend_defaults as set_backend_defaults
    from ._shims.platform.compilation_mode import set_compilation_mode as set_compilation_mode
    from ._bridges.fields import set_field as set_field
    from ._shims.platform.model_runner import set_model_runner_policy as set_model_runner_policy
    from ._shims.scheduler.cached_tokens import take_cached_token_fields as take_cached_token_fields
    from ._shims.platform.accelerator import tolerate_missing_accelerator as tolerate_missing_accelerator
    from ._shims.attention.metadata import unpad_attention_metadata as unpad_attention_metadata
    from ._shims.platform.model_runner import uses_v2_model_runner as uses_v2_model_runner
    from ._shims.kv_cache.viewing import view_kv_cache as view_kv_cache
    from ._core.version import vllm_version as vllm_version
    from ._core.version import vllm_version_is as vllm_version_is
    from ._core.version import vllm_version_matches as vllm_version_matches
    from ._shims.worker.device_index import worker_device_index as worker_device_index

    __all__ = [
        "AsyncScheduler",
        "AttentionRequest",
        "AutoWeightsLoader",
        "CacheHit",
        "CacheQuery",
        "CachedTokens",
        "CircularImportError",
        "CompatError",
        "CompilationTimes",
        "ComputedBlocks",
        "CustomAttentionBackend",
        "Devices",
        "Gate",
        "HybridKVConnectorBase",
        "KVCacheAxes",
        "KVCacheView",
        "KVConnectorBase",
        "KVConnectorDriver",
        "KVConnectorStep",
        "LoRADriver",
        "Location",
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
        "RequestPooler",
        "RequestTracker",
        "SampledStep",
        "ScheduledRequest",
        "ScheduledStep",
        "Scheduler",
        "ShimStatus",
        "StepTracker",
        "TorchPunicaWrapper",
        "TorchSampler",
        "TrackedRequest",
        "UnknownVersionError",
        "UnsupportedError",
        "UsageError",
        "WorkerBase",
        "accept_unknown",
        "active_shims",
        "adapt_call",
        "adapt_override",
        "attention_selector",
        "bad_request",
        "bind_kv_cache",
        "build_attention_metadata",
        "build_cached_request_data",
        "build_new_request_data",
        "build_scheduler_output",
        "cache_lookup_override",
        "cached_tokens",
        "check_sampling_params",
        "compilation_mode",
        "compilation_result",
        "compilation_times",
        "default_kv_cache_layouts",
        "describe_kv_cache",
        "describe_own_kv_cache",
        "disable_compilation",
        "find_group_cache_hit",
        "find_longest_cache_hit",
        "get_computed_blocks",
        "get_field",
        "getattr_first",
        "has_attribute",
        "has_field",
        "has_module",
        "has_parameter",
        "import_first",
        "kv_cache_layers",
        "load_lora_adapter",
        "locate",
        "make_expert_params_mapping",
        "model_runner_output",
        "prefer_vllm",
        "record_cached_tokens",
        "record_prefix_cache_stats",
        "register_lora_classes",
        "register_ops",
        "replace_rejection_sample",
        "require_vllm",
        "resolve",
        "set_backend_defaults",
        "set_compilation_mode",
        "set_field",
        "set_model_runner_policy",
        "take_cached_token_fields",
        "tolerate_missing_accelerator",
        "unpad_attention_metadata",
        "uses_v2_model_runner",
        "view_kv_cache",
        "vllm_version",
        "vllm_version_is",
        "vllm_version_matches",
        "worker_device_index",
    ]
