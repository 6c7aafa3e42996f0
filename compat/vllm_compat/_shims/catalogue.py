"""Every drift that a shim bridges, described once. Plain data: nothing here imports vLLM.

A shim probes the installed vLLM and reports the shape it found to `decide`. The ranges below
never steer a shim; the tests hold them against what the probes find in real releases.
"""

from dataclasses import dataclass
from typing import Literal

State = Literal["native", "bridged", "unavailable"]


@dataclass(frozen=True)
class Shape:
    key: str
    releases: str
    state: State
    description: str


@dataclass(frozen=True)
class Shim:
    name: str
    exports: tuple[str, ...]
    upstream: tuple[str, ...]
    remedy: str
    shapes: tuple[Shape, ...]
    plain: tuple[tuple[str, str], ...] = ()
    """Ranges within which the shim isn't needed, each with what to write instead."""

    def shape(self, key: str) -> Shape:
        return next(shape for shape in self.shapes if shape.key == key)


_SCHEDULER = "vllm.v1.core.sched.scheduler:Scheduler"
_WORKER = "vllm.v1.worker.worker_base:WorkerBase"
_ATTENTION = "vllm.model_executor.layers.attention.attention:Attention"
_MOE = "vllm.model_executor.layers.fused_moe"
_METADATA = "vllm.v1.attention.backend:CommonAttentionMetadata"
_SCHEDULING = ("__init__", "schedule", "log_stats", "collect_stats")
_EXPERTS = ("route", "run_experts", "apply", "apply_monolithic", "get_fused_moe_quant_config")

# fmt: off
SHIMS = {shim.name: shim for shim in (
    Shim(
        "compilation_result",
        exports=("compilation_result", "CompilationTimes", "compilation_times"),
        upstream=(f"{_WORKER}.compile_or_warm_up_model",
                  "vllm.v1.worker.worker_base:CompilationTimes",
                  "vllm.config.compilation:CompilationConfig.encoder_compilation_time"),
        remedy="Return vllm_compat.compilation_result(seconds), "
               "and read the times with vllm_compat.compilation_times(vllm_config).",
        shapes=(
            Shape("float", "<0.20", "bridged", "one float, which is ignored before 0.17"),
            Shape("times", ">=0.20,<0.34", "bridged", "`CompilationTimes` of two times"),
            Shape("times_and_blocks", ">=0.34", "native", "also `num_kv_blocks`"),
        ),
        plain=(
            ("<0.20", "Return the seconds as a float."),
            (">=0.20", "Return vllm.v1.worker.worker_base.CompilationTimes(language, encoder)."),
        ),
    ),
    Shim(
        "lora_classes",
        exports=("register_lora_classes",),
        upstream=("vllm.lora.utils:_all_lora_classes",),
        remedy="Call vllm_compat.register_lora_classes(*classes).",
        shapes=(
            Shape("set", "<0.20", "bridged", "an unordered set"),
            Shape("tuple", ">=0.20", "bridged", "an ordered tuple"),
        ),
        plain=(
            (">=0.20", "Rebuild vllm.lora.utils._all_lora_classes, each class before its base."),
        ),
    ),
    Shim(
        "rms_norm_gated",
        exports=("RMSNormGated",),
        upstream=("vllm.model_executor.layers.layernorm:RMSNormGated",),
        remedy="Derive from vllm_compat.RMSNormGated.",
        shapes=(
            Shape("absent", "<0.11.1", "unavailable", "no such layer"),
            Shape("silu_only", ">=0.11.1,<0.17", "bridged", "no `activation` argument"),
            Shape("ignored", ">=0.17,<0.20", "bridged", "`forward_native` ignores `activation`"),
            Shape("honoured", ">=0.20", "native", "`activation` is honoured"),
        ),
        plain=(
            (">=0.20", "Derive from vllm.model_executor.layers.layernorm.RMSNormGated."),
        ),
    ),
    Shim(
        "scheduler",
        exports=("Scheduler", "AsyncScheduler"),
        upstream=(f"{_SCHEDULER}.__init__", f"{_SCHEDULER}.schedule", f"{_SCHEDULER}.log_stats",
                  f"{_SCHEDULER}.collect_stats"),
        remedy="Derive from vllm_compat.Scheduler or vllm_compat.AsyncScheduler.",
        shapes=(
            Shape("no_block_size", "<0.11.1", "bridged", "no `block_size`"),
            Shape("block_size", ">=0.11.1,<0.20", "bridged", "no `hash_block_size`"),
            Shape("hash_block_size", ">=0.20,<0.24", "bridged", "no `throttle_prefills`"),
            Shape("throttle_prefills", ">=0.24,<0.35", "bridged", "`log_stats`"),
            Shape("collect_stats", ">=0.35", "native", "`collect_stats`"),
        ),
        plain=(
            (">=0.11.1,<0.20", "Derive from vLLM's Scheduler, and take block_size."),
            (">=0.20,<0.24", "Derive from vLLM's Scheduler, and take hash_block_size."),
            (">=0.24,<0.35", "Derive from vLLM's Scheduler; schedule() takes throttle_prefills."),
            (">=0.35", "Derive from vLLM's Scheduler, and take collect_stats."),
        ),
    ),
    Shim(
        "backend_defaults",
        exports=("set_backend_defaults",),
        upstream=("vllm.config.cache:CacheConfig.user_specified_block_size",),
        remedy="Call vllm_compat.set_backend_defaults() in check_and_update_config.",
        shapes=(
            Shape("none", "<0.18", "bridged", "an unset block size is `None`"),
            Shape("flag", ">=0.18", "bridged", "vLLM replaces a block size the user didn't set"),
        ),
        plain=(
            (">=0.18", "Set the fields yourself, and cache_config.user_specified_block_size too."),
        ),
    ),
    Shim(
        "eager_mode",
        exports=("disable_compilation",),
        upstream=("vllm.config.compilation:CompilationConfig.level",
                  "vllm.config.compilation:CompilationConfig.mode"),
        remedy="Call vllm_compat.disable_compilation(vllm_config).",
        shapes=(
            Shape("level", "<0.11.1", "bridged", "`CompilationConfig.level`"),
            Shape("mode", ">=0.11.1", "native", "`CompilationConfig.mode`"),
        ),
        plain=(
            (">=0.11.1", "Set compilation_config.mode and cudagraph_mode to NONE, and custom_ops."),
        ),
    ),
    Shim(
        "attention_selector",
        exports=("attention_selector", "AttentionRequest"),
        upstream=("vllm.platforms.interface:Platform.get_attn_backend_cls",),
        remedy="Decorate it with vllm_compat.attention_selector.",
        shapes=(
            Shape("loose", "<0.13", "bridged", "loose arguments"),
            Shape("config", ">=0.13,<0.17", "bridged", "`attn_selector_config`"),
            Shape("num_heads", ">=0.17", "native", "`attn_selector_config` and `num_heads`"),
        ),
        plain=(
            (">=0.17", "Take (cls, selected_backend, attn_selector_config, num_heads=None)."),
        ),
    ),
    Shim(
        "attention_backend",
        exports=("CustomAttentionBackend",),
        upstream=("vllm.v1.attention.backend:AttentionBackend.accept_output_buffer",),
        remedy="Derive from vllm_compat.CustomAttentionBackend.",
        shapes=(
            Shape("opt_in", "<0.20", "bridged", "an output buffer is opt-in"),
            Shape("always", ">=0.20", "native", "`forward` always gets an output buffer"),
        ),
        plain=(
            (">=0.20", "Derive from vLLM's AttentionBackend, and return 'CUSTOM' from get_name()."),
        ),
    ),
    Shim(
        "kv_cache_description",
        exports=("describe_kv_cache", "kv_cache_layers"),
        upstream=(f"{_WORKER}.get_kv_cache_spec", f"{_ATTENTION}.get_kv_cache_spec"),
        remedy="Derive from vllm_compat.WorkerBase, or call vllm_compat.describe_kv_cache().",
        shapes=(
            Shape("by_hand", "<0.11.1", "bridged", "the worker builds each spec"),
            Shape("spec", ">=0.11.1,<0.35", "bridged", "`get_kv_cache_spec`"),
            Shape("config", ">=0.35", "native", "`get_kv_cache_config`"),
        ),
        plain=(
            (">=0.11.1,<0.35", "Call get_kv_cache_spec(vllm_config) on each attention layer."),
            (">=0.35", "Call vllm.v1.worker.gpu.attn_utils.get_kv_cache_layer_configs()."),
        ),
    ),
    Shim(
        "kv_cache_binding",
        exports=("bind_kv_cache",),
        upstream=(f"{_ATTENTION}.kv_cache",),
        remedy="Call vllm_compat.bind_kv_cache(layer=..., cache=...).",
        shapes=(
            Shape("list", "<0.19", "bridged", "a list of one tensor per virtual engine"),
            Shape("tensor", ">=0.19", "native", "a tensor"),
        ),
        plain=(
            ("<0.19", "layer.kv_cache = [cache]"),
            (">=0.19", "layer.kv_cache = cache"),
        ),
    ),
    Shim(
        "requests",
        exports=("RequestTracker", "TrackedRequest"),
        upstream=("vllm.v1.core.sched.output:CachedRequestData.resumed_from_preemption",
                  "vllm.v1.core.sched.output:CachedRequestData.resumed_req_ids"),
        remedy="Read scheduler output through vllm_compat.RequestTracker.",
        shapes=(
            Shape("flags", "<0.11.1", "bridged", "`resumed_from_preemption`"),
            Shape("ids", ">=0.11.1,<0.34", "bridged", "`resumed_req_ids`, or resent under V2"),
            Shape("resent", ">=0.34", "bridged", "a resumed request is resent as new"),
        ),
    ),
    Shim(
        "model_runner_output",
        exports=("model_runner_output",),
        upstream=("vllm.v1.outputs:ModelRunnerOutput",),
        remedy="Build it with vllm_compat.model_runner_output().",
        shapes=(
            Shape("indexed", "<0.34,!=0.11.1,!=0.11.2", "bridged", "needs `req_id_to_index`"),
            Shape("arrays", ">=0.11.1,<0.12", "bridged", "sampled tokens are NumPy arrays"),
            Shape("plain", ">=0.34", "native", "no `req_id_to_index`"),
        ),
        plain=(
            (">=0.12,<0.34", "Build vllm.v1.outputs.ModelRunnerOutput, with req_id_to_index."),
            (">=0.34", "Build vllm.v1.outputs.ModelRunnerOutput."),
        ),
    ),
    Shim(
        "worker",
        exports=("WorkerBase",),
        upstream=(f"{_WORKER}.sample_tokens", f"{_WORKER}.initialize_cache"),
        remedy="Derive from vllm_compat.WorkerBase.",
        shapes=(
            Shape("one_call", "<0.11.1", "bridged", "`execute_model` returns the tokens"),
            Shape("two_calls", ">=0.11.1", "bridged", "`sample_tokens` returns the tokens"),
        ),
    ),
    Shim(
        "ops",
        exports=("register_ops",),
        upstream=("vllm.model_executor.custom_op:CustomOp.register_oot",
                  "vllm.model_executor.custom_op:op_registry_oot",
                  "vllm.model_executor.models.transformers.fusers.rms_norm:TPAwareRMSNorm"),
        remedy="Call vllm_compat.register_ops(), which refuses a name that vLLM lacks.",
        shapes=(
            Shape("custom_op", "<0.15", "bridged", "`CustomOp` holds the registry"),
            Shape("pluggable_layer", ">=0.15", "bridged", "it is shared with `PluggableLayer`"),
        ),
    ),
    Shim(
        "model_runner",
        exports=("uses_v2_model_runner", "set_model_runner_policy"),
        upstream=("vllm.config.vllm:VllmConfig.use_v2_model_runner",
                  "vllm.envs:VLLM_USE_V2_MODEL_RUNNER"),
        remedy="Ask vllm_compat.uses_v2_model_runner(vllm_config).",
        shapes=(
            Shape("only_v1", "<0.12", "bridged", "only V1"),
            Shape("variable", ">=0.12,<0.22", "bridged", "one variable chooses for the process"),
            Shape("property", ">=0.22,<0.34", "bridged", "each config chooses"),
            Shape("only_v2", ">=0.34", "bridged", "only V2"),
        ),
        plain=(
            ("<0.12", "It is always V1."),
            (">=0.34", "It is always V2."),
        ),
    ),
    Shim(
        "moe",
        exports=("MoEMethod", "QuantizedMoEMethod", "MoEOutput", "MoESettings"),
        upstream=(f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase.apply",
                  f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase.apply_monolithic",
                  f"{_MOE}.unquantized_fused_moe_method:UnquantizedFusedMoEMethod.apply",
                  f"{_MOE}.layer:FusedMoE.maybe_all_reduce_tensor_model_parallel",
                  f"{_MOE}.layer:FusedMoE.reduce_results",
                  f"{_MOE}.shared_fused_moe:SharedFusedMoE"),
        remedy="Write the routing and the experts on vllm_compat.MoEMethod.",
        shapes=(
            Shape("apply", "<0.15", "bridged", "`apply` gets the router's logits"),
            Shape("monolithic", ">=0.15,<0.20", "bridged", "`apply_monolithic` does"),
            Shape("runner", ">=0.20", "bridged", "`MoERunner` does the all-reduce"),
        ),
    ),
    Shim(
        "expert_mapping",
        exports=("make_expert_params_mapping",),
        upstream=(f"{_MOE}.layer:FusedMoE.make_expert_params_mapping",
                  f"{_MOE}.layer:fused_moe_make_expert_params_mapping"),
        remedy="Call vllm_compat.make_expert_params_mapping(model, ...).",
        shapes=(
            Shape("method", "<0.14", "bridged", "a method of `FusedMoE`"),
            Shape("model", ">=0.14,<0.20", "bridged", "it takes `model`"),
            Shape("function", ">=0.20", "native", "`fused_moe_make_expert_params_mapping`"),
        ),
        plain=(
            (">=0.20", "Call fused_moe.layer.fused_moe_make_expert_params_mapping(model, ...)."),
        ),
    ),
    Shim(
        "rejection_sample",
        exports=("replace_rejection_sample",),
        upstream=("vllm.v1.sample.rejection_sampler:rejection_sample",),
        remedy="Install it with vllm_compat.replace_rejection_sample(function).",
        shapes=(
            Shape("raw_if_greedy", "<0.11.1", "bridged", "probabilities, but logits if all greedy"),
            Shape("probs", ">=0.11.1,<0.16", "bridged", "probabilities"),
            Shape("logits", ">=0.16,<0.34", "bridged", "logits, and options from 0.20"),
            Shape("gone", ">=0.34", "unavailable", "no such function"),
        ),
    ),
    Shim(
        "attention_metadata",
        exports=("build_attention_metadata", "unpad_attention_metadata"),
        upstream=(f"{_METADATA}.__init__", f"{_METADATA}.seq_lens_cpu",
                  f"{_METADATA}.seq_lens_cpu_upper_bound", f"{_METADATA}.unpadded"),
        remedy="Use vllm_compat.build_attention_metadata() and unpad_attention_metadata().",
        shapes=(
            Shape("fields", "<0.13", "bridged", "`seq_lens_cpu` is a field"),
            Shape("private", ">=0.13,<0.20", "bridged", "it is a property that may sync"),
            Shape("both", ">=0.20,<0.30", "bridged", "also `seq_lens_cpu_upper_bound`"),
            Shape("upper_bound", ">=0.30", "bridged", "only the upper bound"),
        ),
    ),
)}
# fmt: on

# The shims that are base classes: vLLM's class behind each, and the members that it adapts.
BASE_CLASSES: dict[str, tuple[str, tuple[str, ...]]] = {
    "Scheduler": (_SCHEDULER, _SCHEDULING),
    "AsyncScheduler": ("vllm.v1.core.sched.async_scheduler:AsyncScheduler", _SCHEDULING),
    "RMSNormGated": (
        "vllm.model_executor.layers.layernorm:RMSNormGated",
        ("__init__", "activation"),
    ),
    "CustomAttentionBackend": (
        "vllm.v1.attention.backend:AttentionBackend",
        ("get_name", "accept_output_buffer"),
    ),
    "MoEMethod": (f"{_MOE}.unquantized_fused_moe_method:UnquantizedFusedMoEMethod", _EXPERTS),
    "QuantizedMoEMethod": (f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase", _EXPERTS),
    "WorkerBase": (
        _WORKER,
        (
            *("get_kv_cache_spec", "get_kv_cache_layer_configs", "initialize_cache"),
            *("execute_model", "sample_tokens"),
        ),
    ),
}


@dataclass(frozen=True, kw_only=True)
class ShimStatus:
    """What one shim found in the installed vLLM."""

    name: str
    state: State
    found: str


decisions: dict[str, Shape] = {}


def decide(shim: str, shape: str) -> None:
    decisions[shim] = SHIMS[shim].shape(shape)


def active_shims() -> list[ShimStatus]:
    """The shims that this process has used so far, and what each found in vLLM."""
    return [
        ShimStatus(name=name, state=decisions[name].state, found=decisions[name].description)
        for name in SHIMS
        if name in decisions
    ]
