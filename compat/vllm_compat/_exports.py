"""Each public name with its module. Written by scripts/from_specs.py."""

MODULES = {
    "AsyncScheduler": "._shims.scheduler.base",
    "AttentionRequest": "._shims.attention_selector.selector",
    "CacheHit": "._shims.prefix_lookup.results",
    "CacheQuery": "._shims.prefix_lookup.query",
    "CachedTokens": "._shims.cached_tokens.counts",
    "CircularImportError": "._core.errors",
    "CompatError": "._core.errors",
    "CompilationTimes": "._shims.compilation_result.times",
    "ComputedBlocks": "._shims.prefix_lookup.results",
    "CustomAttentionBackend": "._shims.attention_backend.base",
    "Devices": "._core.gates",
    "Gate": "._core.gates",
    "HybridKVConnectorBase": "._shims.kv_connector.hybrid",
    "KVCacheAxes": "._shims.kv_cache_view.axes",
    "KVCacheView": "._shims.kv_cache_view.view",
    "KVConnectorBase": "._shims.kv_connector.base",
    "KVConnectorDriver": "._shims.kv_connector_driver.driver",
    "KVConnectorStep": "._shims.kv_connector_driver.step",
    "Location": "._bridges.locating",
    "MissingAttributeError": "._core.errors",
    "MissingNameError": "._core.errors",
    "MoEMethod": "._shims.moe.method",
    "MoEOutput": "._shims.moe.method",
    "MoESettings": "._shims.moe.settings",
    "PatchError": "._core.errors",
    "PatchSet": "._patches.patch_set",
    "PatchStatus": "._patches.patch",
    "QuantizedMoEMethod": "._shims.moe.method",
    "RMSNormGated": "._shims.rms_norm_gated.layer",
    "RequestTracker": "._shims.requests.tracker",
    "SampledStep": "._shims.sampler.sampler",
    "ScheduledRequest": "._shims.scheduled_step.step",
    "ScheduledStep": "._shims.scheduled_step.step",
    "Scheduler": "._shims.scheduler.base",
    "ShimStatus": "._shims.declaration",
    "StepTracker": "._shims.scheduled_step.tracker",
    "TorchSampler": "._shims.sampler.sampler",
    "TrackedRequest": "._shims.requests.request",
    "UnknownVersionError": "._core.errors",
    "UnsupportedError": "._core.errors",
    "UsageError": "._core.errors",
    "WorkerBase": "._shims.worker.base",
    "accept_unknown": "._shims.accepting",
    "active_shims": "._shims.declaration",
    "adapt_call": "._bridges.calls",
    "adapt_override": "._bridges.overrides",
    "attention_selector": "._shims.attention_selector.selector",
    "bad_request": "._shims.bad_request",
    "bind_kv_cache": "._shims.kv_cache_binding.binding",
    "build_attention_metadata": "._shims.attention_metadata.metadata",
    "build_cached_request_data": "._shims.step_builders.requests",
    "build_new_request_data": "._shims.step_builders.requests",
    "build_scheduler_output": "._shims.step_builders.step",
    "cache_lookup_override": "._shims.prefix_lookup.overrides",
    "cached_tokens": "._shims.cached_tokens.counts",
    "check_sampling_params": "._shims.sampler.refusals",
    "compilation_mode": "._shims.eager_mode.mode",
    "compilation_result": "._shims.compilation_result.times",
    "compilation_times": "._shims.compilation_result.times",
    "default_kv_cache_layouts": "._shims.own_kv_cache.layouts",
    "describe_kv_cache": "._shims.kv_cache_description.description",
    "describe_own_kv_cache": "._shims.own_kv_cache.description",
    "disable_compilation": "._shims.eager_mode.eager",
    "find_group_cache_hit": "._shims.prefix_lookup.groups",
    "find_longest_cache_hit": "._shims.prefix_lookup.coordinators",
    "get_computed_blocks": "._shims.prefix_lookup.requests",
    "get_field": "._bridges.fields",
    "getattr_first": "._core.probes",
    "has_attribute": "._core.probes",
    "has_field": "._core.probes",
    "has_module": "._core.probes",
    "has_parameter": "._core.probes",
    "import_first": "._core.probes",
    "kv_cache_layers": "._shims.kv_cache_description.description",
    "load_lora_adapter": "._shims.lora_loading.loading",
    "locate": "._bridges.locating",
    "make_expert_params_mapping": "._shims.expert_mapping.mapping",
    "model_runner_output": "._shims.model_runner_output.output",
    "prefer_vllm": "._bridges.copies",
    "record_cached_tokens": "._shims.cached_tokens.counts",
    "record_prefix_cache_stats": "._shims.prefix_lookup.requests",
    "register_lora_classes": "._shims.lora_classes.registration",
    "register_ops": "._shims.ops.registration",
    "replace_rejection_sample": "._shims.rejection_sample.replacement",
    "require_vllm": "._core.version",
    "resolve": "._bridges.resolving",
    "set_backend_defaults": "._shims.backend_defaults.defaults",
    "set_compilation_mode": "._shims.eager_mode.mode",
    "set_field": "._bridges.fields",
    "set_model_runner_policy": "._shims.model_runner.policy",
    "take_cached_token_fields": "._shims.cached_tokens.counts",
    "tolerate_missing_accelerator": "._shims.accelerator",
    "unpad_attention_metadata": "._shims.attention_metadata.metadata",
    "uses_v2_model_runner": "._shims.model_runner.policy",
    "view_kv_cache": "._shims.kv_cache_view.viewing",
    "vllm_version": "._core.version",
    "vllm_version_is": "._core.version",
    "vllm_version_matches": "._core.version",
    "worker_device_index": "._shims.device_index.index",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._shims.scheduler.base import AsyncScheduler as AsyncScheduler
    from ._shims.attention_selector.selector import AttentionRequest as AttentionRequest
    from ._shims.prefix_lookup.results import CacheHit as CacheHit
    from ._shims.prefix_lookup.query import CacheQuery as CacheQuery
    from ._shims.cached_tokens.counts import CachedTokens as CachedTokens
    from ._core.errors import CircularImportError as CircularImportError
    from ._core.errors import CompatError as CompatError
    from ._shims.compilation_result.times import CompilationTimes as CompilationTimes
    from ._shims.prefix_lookup.results import ComputedBlocks as ComputedBlocks
    from ._shims.attention_backend.base import CustomAttentionBackend as CustomAttentionBackend
    from ._core.gates import Devices as Devices
    from ._core.gates import Gate as Gate
    from ._shims.kv_connector.hybrid import HybridKVConnectorBase as HybridKVConnectorBase
    from ._shims.kv_cache_view.axes import KVCacheAxes as KVCacheAxes
    from ._shims.kv_cache_view.view import KVCacheView as KVCacheView
    from ._shims.kv_connector.base import KVConnectorBase as KVConnectorBase
    from ._shims.kv_connector_driver.driver import KVConnectorDriver as KVConnectorDriver
    from ._shims.kv_connector_driver.step import KVConnectorStep as KVConnectorStep
    from ._bridges.locating import Location as Location
    from ._core.errors import MissingAttributeError as MissingAttributeError
    from ._core.errors import MissingNameError as MissingNameError
    from ._shims.moe.method import MoEMethod as MoEMethod
    from ._shims.moe.method import MoEOutput as MoEOutput
    from ._shims.moe.settings import MoESettings as MoESettings
    from ._core.errors import PatchError as PatchError
    from ._patches.patch_set import PatchSet as PatchSet
    from ._patches.patch import PatchStatus as PatchStatus
    from ._shims.moe.method import QuantizedMoEMethod as QuantizedMoEMethod
    from ._shims.rms_norm_gated.layer import RMSNormGated as RMSNormGated
    from ._shims.requests.tracker import RequestTracker as RequestTracker
    from ._shims.sampler.sampler import SampledStep as SampledStep
    from ._shims.scheduled_step.step import ScheduledRequest as ScheduledRequest
    from ._shims.scheduled_step.step import ScheduledStep as ScheduledStep
    from ._shims.scheduler.base import Scheduler as Scheduler
    from ._shims.declaration import ShimStatus as ShimStatus
    from ._shims.scheduled_step.tracker import StepTracker as StepTracker
    from ._shims.sampler.sampler import TorchSampler as TorchSampler
    from ._shims.requests.request import TrackedRequest as TrackedRequest
    from ._core.errors import UnknownVersionError as UnknownVersionError
    from ._core.errors import UnsupportedError as UnsupportedError
    from ._core.errors import UsageError as UsageError
    from ._shims.worker.base import WorkerBase as WorkerBase
    from ._shims.accepting import accept_unknown as accept_unknown
    from ._shims.declaration import active_shims as active_shims
    from ._bridges.calls import adapt_call as adapt_call
    from ._bridges.overrides import adapt_override as adapt_override
    from ._shims.attention_selector.selector import attention_selector as attention_selector
    from ._shims.bad_request import bad_request as bad_request
    from ._shims.kv_cache_binding.binding import bind_kv_cache as bind_kv_cache
    from ._shims.attention_metadata.metadata import build_attention_metadata as build_attention_metadata
    from ._shims.step_builders.requests import build_cached_request_data as build_cached_request_data
    from ._shims.step_builders.requests import build_new_request_data as build_new_request_data
    from ._shims.step_builders.step import build_scheduler_output as build_scheduler_output
    from ._shims.prefix_lookup.overrides import cache_lookup_override as cache_lookup_override
    from ._shims.cached_tokens.counts import cached_tokens as cached_tokens
    from ._shims.sampler.refusals import check_sampling_params as check_sampling_params
    from ._shims.eager_mode.mode import compilation_mode as compilation_mode
    from ._shims.compilation_result.times import compilation_result as compilation_result
    from ._shims.compilation_result.times import compilation_times as compilation_times
    from ._shims.own_kv_cache.layouts import default_kv_cache_layouts as default_kv_cache_layouts
    from ._shims.kv_cache_description.description import describe_kv_cache as describe_kv_cache
    from ._shims.own_kv_cache.description import describe_own_kv_cache as describe_own_kv_cache
    from ._shims.eager_mode.eager import disable_compilation as disable_compilation
    from ._shims.prefix_lookup.groups import find_group_cache_hit as find_group_cache_hit
    from ._shims.prefix_lookup.coordinators import find_longest_cache_hit as find_longest_cache_hit
    from ._shims.prefix_lookup.requests import get_computed_blocks as get_computed_blocks
    from ._bridges.fields import get_field as get_field
    from ._core.probes import getattr_first as getattr_first
    from ._core.probes import has_attribute as has_attribute
    from ._core.probes import has_field as has_field
    from ._core.probes import has_module as has_module
    from ._core.probes import has_parameter as has_parameter
    from ._core.probes import import_first as import_first
    from ._shims.kv_cache_description.description import kv_cache_layers as kv_cache_layers
    from ._shims.lora_loading.loading import load_lora_adapter as load_lora_adapter
    from ._bridges.locating import locate as locate
    from ._shims.expert_mapping.mapping import make_expert_params_mapping as make_expert_params_mapping
    from ._shims.model_runner_output.output import model_runner_output as model_runner_output
    from ._bridges.copies import prefer_vllm as prefer_vllm
    from ._shims.cached_tokens.counts import record_cached_tokens as record_cached_tokens
    from ._shims.prefix_lookup.requests import record_prefix_cache_stats as record_prefix_cache_stats
    from ._shims.lora_classes.registration import register_lora_classes as register_lora_classes
    from ._shims.ops.registration import register_ops as register_ops
    from ._shims.rejection_sample.replacement import replace_rejection_sample as replace_rejection_sample
    from ._core.version import require_vllm as require_vllm
    from ._bridges.resolving import resolve as resolve
    from ._shims.backend_defaults.defaults import set_backend_defaults as set_backend_defaults
    from ._shims.eager_mode.mode import set_compilation_mode as set_compilation_mode
    from ._bridges.fields import set_field as set_field
    from ._shims.model_runner.policy import set_model_runner_policy as set_model_runner_policy
    from ._shims.cached_tokens.counts import take_cached_token_fields as take_cached_token_fields
    from ._shims.accelerator import tolerate_missing_accelerator as tolerate_missing_accelerator
    from ._shims.attention_metadata.metadata import unpad_attention_metadata as unpad_attention_metadata
    from ._shims.model_runner.policy import uses_v2_model_runner as uses_v2_model_runner
    from ._shims.kv_cache_view.viewing import view_kv_cache as view_kv_cache
    from ._core.version import vllm_version as vllm_version
    from ._core.version import vllm_version_is as vllm_version_is
    from ._core.version import vllm_version_matches as vllm_version_matches
    from ._shims.device_index.index import worker_device_index as worker_device_index

    __all__ = [
        "AsyncScheduler",
        "AttentionRequest",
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
        "RequestTracker",
        "SampledStep",
        "ScheduledRequest",
        "ScheduledStep",
        "Scheduler",
        "ShimStatus",
        "StepTracker",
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
