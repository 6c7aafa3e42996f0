"""What the evidence can't settle, model-labelled from vLLM's source on each side of the release.

A rename is only a proposal: it is bridged unless vLLM's callers contradict it (see callers.py).
A row's `of` limits it to subjects whose name matches one of these patterns, such as `Punica*.*`.
"""

from dataclasses import dataclass

from .subjects import Subject


@dataclass(frozen=True)
class Rename:
    release: str
    old: str
    new: str
    of: tuple[str, ...] = ("*",)
    is_merged: bool = False
    """The new name was there before, and vLLM itself had been passing the old one on to it."""

    def applies_to(self, subject: Subject) -> bool:
        return subject.is_named(self.of)


@dataclass(frozen=True)
class LookAlike:
    """It takes the old name's place with another meaning, so it is never bridged."""

    release: str
    old: str
    new: str
    difference: str
    """Of the new one."""
    of: tuple[str, ...] = ("*",)

    def applies_to(self, subject: Subject) -> bool:
        return subject.is_named(self.of)


_POOLING, _POOLER = ("PoolingParams*",), ("PoolerConfig*",)
_DRAFTERS = ("EagleSpeculator",)

RENAMES = (
    Rename("0.10.2", "_load_config_file", "load_config_file"),
    Rename("0.11.0", "override_pooler_config", "pooler_config", ("*.__init__",)),
    Rename("0.11.1", "activation", "use_activation", _POOLING),
    Rename("0.11.1", "level", "mode", ("CompilationConfig*",)),
    Rename("0.11.1", "NO_COMPILATION", "NONE", ("CompilationMode",)),
    Rename("0.11.1", "DYNAMO_AS_IS", "STOCK_TORCH_COMPILE", ("CompilationMode",)),
    Rename("0.11.1", "DYNAMO_ONCE", "DYNAMO_TRACE_ONCE", ("CompilationMode",)),
    Rename("0.11.1", "PIECEWISE", "VLLM_COMPILE", ("CompilationMode",)),
    Rename("0.11.1", "get_input_embeddings", "embed_input_ids"),
    Rename("0.11.1", "get_multimodal_embeddings", "embed_multimodal"),
    Rename("0.11.1", "extract_reasoning_content", "extract_reasoning"),
    Rename("0.11.1", "extract_reasoning_content_streaming", "extract_reasoning_streaming"),
    Rename("0.11.1", "reasoning_content", "reasoning", ("ChatMessage*", "DeltaMessage*")),
    Rename("0.12.0", "enable_attn_fusion", "fuse_attn_quant"),
    Rename("0.12.0", "enable_sequence_parallelism", "enable_sp"),
    Rename("0.12.0", "enable_async_tp", "fuse_gemm_comms"),
    Rename("0.12.0", "enable_fi_allreduce_fusion", "fuse_allreduce_rms"),
    Rename("0.12.0", "enable_noop", "eliminate_noops"),
    Rename("0.12.0", "dcp_kv_cache_interleave_size", "cp_kv_cache_interleave_size"),
    Rename("0.12.0", "processor", "input_processor", ("AsyncLLM", "EngineClient", "LLM*")),
    Rename("0.13.0", "seq_lens_cpu", "_seq_lens_cpu", ("CommonAttentionMetadata.__init__",)),
    Rename(
        "0.13.0",
        "num_computed_tokens_cpu",
        "_num_computed_tokens_cpu",
        ("CommonAttentionMetadata.__init__",),
    ),
    Rename("0.14.0", "lora_local_path", "lora_path", ("LoRARequest*",), is_merged=True),
    Rename("0.16.0", "normalize", "use_activation", _POOLING, is_merged=True),
    Rename("0.16.0", "softmax", "use_activation", _POOLING, is_merged=True),
    Rename("0.16.0", "_forward_decode", "forward_mqa", ("*MLA*Impl",)),
    Rename("0.16.0", "_forward_prefill", "forward_mha", ("*MLA*Impl",)),
    Rename("0.18.0", "compile_ranges_split_points", "compile_ranges_endpoints"),
    Rename(
        "0.18.0", "get_eagle3_aux_hidden_state_layers", "get_eagle3_default_aux_hidden_state_layers"
    ),
    Rename("0.19.0", "_preprocess_chat", "preprocess_chat", ("OpenAIServingRender",)),
    Rename("0.19.0", "_preprocess_completion", "preprocess_completion", ("OpenAIServingRender",)),
    Rename("0.20.0", "logit_bias", "logit_mean", _POOLER),
    Rename("0.23.0", "generate_draft", "_generate_draft", _DRAFTERS),
    Rename("0.23.0", "multi_step_decode", "_multi_step_decode", _DRAFTERS),
    Rename("0.23.0", "prefill", "_prefill", _DRAFTERS),
    Rename("0.23.0", "run_model", "_run_model", _DRAFTERS),
    Rename("0.23.0", "use_eagle", "drop_eagle_block", ("*.find_longest_cache_hit",)),
    Rename("0.26.0", "hash_block_size", "prefix_match_unit", ("CacheConfig*",)),
    Rename(
        "0.31.0", "enable_mamba_fine_grained_prefix_cache", "enable_mamba_shared_prefix_checkpoint"
    ),
    # Not the engine and its clients, to which the front end now passes another value for tracing.
    Rename("0.35.0", "log_stats", "collect_stats", ("*Scheduler*", "*KVCacheManager*")),
)

_ARGS = ("*EngineArgs*",)
_ENGINE = (*_ARGS, "ModelConfig", "ModelConfig.__init__")
_COMPILATION = ("CompilationConfig*",)
_EPLB = ("window_size", "step_interval", "log_balancedness")
_OPPOSITE = "its sense is the opposite"
_A_MODE = "it names a mode"
_A_CONFIG = "it is a config that holds this as a field"
_FOR_ALL_TASKS = "it does the work of `activation`, `softmax` and later `normalize`"

LOOK_ALIKES = (
    LookAlike("0.11.1", "spec_token_masks", "spec_token_indx", "it holds indices, not a mask"),
    LookAlike("0.12.0", "enable_fusion", "fuse_norm_quant", "`fuse_act_quant` has the other half"),
    LookAlike("0.16.0", "target_probs", "target_logits", "it holds logits, not probabilities"),
    LookAlike("0.18.0", "clear_metadata", "defer_finalize", _OPPOSITE),
    LookAlike("0.20.0", "logit_scale", "logit_sigma", "it is the reciprocal"),
    LookAlike("0.27.0", "skip_attn", "full_cudagraph", "it tells the kind of graph"),
    LookAlike("0.35.0", "get_kv_cache_spec", "get_kv_cache_config", "it returns a layer's config"),
    LookAlike("0.29.0", "shared_by", "layers", "its layers no longer share one region"),
    LookAlike(
        "0.11.1",
        "cudagraph_support",
        "_cudagraph_support",
        "it is only a default, and vLLM asks `get_cudagraph_support`",
    ),
    LookAlike(
        "0.24.0",
        "allocate_new_computed_blocks",
        "add_local_computed_blocks",
        "it allocates nothing for the tokens that a connector loads",
    ),
    LookAlike(
        "0.26.0",
        "max_num_batched_tokens",
        "max_in_flight_tokens",
        "it counts the tokens of all the steps in flight, like `VllmConfig.max_in_flight_tokens`",
    ),
    # vLLM's own texts deprecate these in favour of a name that takes something else.
    LookAlike("0.10.1.1", "disable_log_requests", "enable_log_requests", _OPPOSITE),
    LookAlike("0.10.1.1", "task", "runner", "`convert` has the other half", _ENGINE),
    LookAlike("0.10.1.1", "use_cudagraph", "cudagraph_mode", _A_MODE, _COMPILATION),
    LookAlike("0.10.1.1", "full_cuda_graph", "cudagraph_mode", _A_MODE, _COMPILATION),
    LookAlike("0.10.1.1", "use_inductor", "backend", "it names the compiler", _COMPILATION),
    LookAlike("0.10.1.1", "disable_mm_preprocessor_cache", "mm_processor_cache_gb", "it is a size"),
    LookAlike("0.10.2", "enable_multimodal_encoder_data_parallel", "mm_encoder_tp_mode", _A_MODE),
    LookAlike("0.11.0", "guided_decoding", "structured_outputs", "it takes another class"),
    LookAlike(
        "0.11.0",
        "override_pooler_config",
        "pooler_config",
        "it also holds the model's own settings",
        ("ModelConfig",),
    ),
    LookAlike(
        "0.12.0",
        "dcp_kv_cache_interleave_size",
        "cp_kv_cache_interleave_size",
        "it also spans the ranks that share a prefill",
        (*_ARGS, "ParallelConfig.__init__"),
    ),
    *(
        LookAlike(
            "0.11.0", f"guided_decoding_{name}", "structured_outputs_config", _A_CONFIG, _ARGS
        )
        for name in (
            "backend",
            "disable_fallback",
            "disable_any_whitespace",
            "disable_additional_properties",
        )
    ),
    *(
        LookAlike("0.10.2", name, "eplb_config", _A_CONFIG, (*_ARGS, "ParallelConfig.__init__"))
        for name in ("num_redundant_experts", *(f"eplb_{each}" for each in _EPLB))
    ),
    LookAlike("0.11.1", "activation", "use_activation", _FOR_ALL_TASKS, _POOLER),
    LookAlike("0.11.1", "softmax", "use_activation", _FOR_ALL_TASKS, _POOLER),
    LookAlike("0.14.0", "normalize", "use_activation", _FOR_ALL_TASKS, _POOLER),
    LookAlike("0.11.1", "cuda_graph_sizes", "cudagraph_capture_sizes", "a lone size is no maximum"),
    LookAlike("0.11.1", "resumed_from_preemption", "resumed_req_ids", "it is a set of ids"),
    LookAlike("0.11.1", "resumed_req_token_ids", "all_token_ids", "it goes by the request's id"),
    LookAlike("0.16.0", "wait_for_inflight_requests", "mode", _A_MODE),
    LookAlike("0.17.0", "parse_request", "parse_data", "it gets the request's data alone"),
    LookAlike("0.24.0", "use_fp4_indexer_cache", "indexer_kv_dtype", "it names a dtype"),
)

MOVED_FIELDS = (
    *(
        Rename("0.10.2", f"parallel_config.eplb_{name}", f"parallel_config.eplb_config.{name}")
        for name in _EPLB
    ),
    Rename("0.11.1", "scheduler_config.max_model_len", "model_config.max_model_len"),
    Rename(
        "0.11.1",
        "scheduler_config.chunked_prefill_enabled",
        "scheduler_config.enable_chunked_prefill",
    ),
)
"""Each went under another name, or was a copy of a field that stays."""

_V2 = "vllm.v1.worker.gpu"
SUCCESSORS = {
    "vllm.v1.worker.gpu_model_runner:GPUModelRunner": f"{_V2}.model_runner:GPUModelRunner",
    "vllm.v1.worker.gpu_input_batch:InputBatch": f"{_V2}.input_batch:InputBatch",
    "vllm.v1.worker.gpu_input_batch:CachedRequestState": f"{_V2}.states:RequestState",
    "vllm.v1.worker.block_table:BlockTable": f"{_V2}.block_table:BlockTables",
    "vllm.v1.worker.block_table:MultiGroupBlockTable": f"{_V2}.block_table:BlockTables",
    "vllm.v1.sample.sampler:Sampler": f"{_V2}.sample.sampler:Sampler",
    "vllm.v1.sample.metadata:SamplingMetadata": f"{_V2}.sample.states:SamplingStates",
    "vllm.v1.sample.rejection_sampler:RejectionSampler": (
        f"{_V2}.spec_decode.rejection_sampler:RejectionSampler"
    ),
    "vllm.v1.sample.rejection_sampler:rejection_sample": (
        f"{_V2}.spec_decode.rejection_sampler_utils:rejection_sample"
    ),
    "vllm.v1.spec_decode.eagle:EagleProposer": (
        f"{_V2}.spec_decode.eagle.speculator:EagleSpeculator"
    ),
    "vllm.v1.structured_output.utils:apply_grammar_bitmask": (
        f"{_V2}.structured_outputs:StructuredOutputsWorker"
    ),
}
"""What does a removed definition's job, where no code of vLLM's shows it."""


def renames_in(release: str) -> list[Rename]:
    return [each for each in RENAMES if each.release == release]


def is_refused(subject: Subject, release: str, old: str, new: str) -> bool:
    alike = (each for each in LOOK_ALIKES if (each.old, each.new) == (old, new))
    return any(each.release == release and each.applies_to(subject) for each in alike)
