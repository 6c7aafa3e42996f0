"""What the evidence can't settle, model-labelled from vLLM's source on each side of the release.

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

    def applies_to(self, subject: Subject) -> bool:
        return subject.is_named(self.of)


@dataclass(frozen=True)
class LookAlike:
    """It takes the old name's place with another meaning, so it is never bridged."""

    release: str
    old: str
    new: str
    difference: str


RENAMES = (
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
    Rename(
        "0.12.0", "dcp_kv_cache_interleave_size", "cp_kv_cache_interleave_size", ("*.__init__",)
    ),
    Rename("0.12.0", "processor", "input_processor", ("AsyncLLM", "EngineClient", "LLM*")),
    Rename("0.13.0", "seq_lens_cpu", "_seq_lens_cpu", ("CommonAttentionMetadata.__init__",)),
    Rename(
        "0.13.0",
        "num_computed_tokens_cpu",
        "_num_computed_tokens_cpu",
        ("CommonAttentionMetadata.__init__",),
    ),
    Rename("0.16.0", "_forward_decode", "forward_mqa", ("*MLA*Impl",)),
    Rename("0.16.0", "_forward_prefill", "forward_mha", ("*MLA*Impl",)),
    Rename("0.18.0", "compile_ranges_split_points", "compile_ranges_endpoints"),
    Rename(
        "0.18.0", "get_eagle3_aux_hidden_state_layers", "get_eagle3_default_aux_hidden_state_layers"
    ),
    Rename("0.20.0", "logit_bias", "logit_mean", ("PoolerConfig*",)),
    Rename("0.23.0", "use_eagle", "drop_eagle_block", ("*.find_longest_cache_hit",)),
    Rename("0.26.0", "hash_block_size", "prefix_match_unit", ("CacheConfig*",)),
    # Each bounds the tokens that a window's blocks must hold at once, by the same formula.
    Rename("0.26.0", "max_num_batched_tokens", "max_in_flight_tokens", ("*.*", "get_*")),
    Rename(
        "0.31.0", "enable_mamba_fine_grained_prefix_cache", "enable_mamba_shared_prefix_checkpoint"
    ),
    Rename("0.35.0", "log_stats", "collect_stats"),
)

LOOK_ALIKES = (
    LookAlike("0.11.1", "spec_token_masks", "spec_token_indx", "it holds indices, not a mask"),
    LookAlike("0.12.0", "enable_fusion", "fuse_norm_quant", "`fuse_act_quant` has the other half"),
    LookAlike("0.16.0", "target_probs", "target_logits", "it holds logits, not probabilities"),
    LookAlike("0.18.0", "clear_metadata", "defer_finalize", "its sense is the opposite"),
    LookAlike("0.20.0", "logit_scale", "logit_sigma", "it is the reciprocal"),
    LookAlike("0.27.0", "skip_attn", "full_cudagraph", "it tells the kind of graph"),
    LookAlike("0.35.0", "get_kv_cache_spec", "get_kv_cache_config", "it returns a layer's config"),
    LookAlike("0.29.0", "shared_by", "layers", "its layers no longer share one region"),
)

MOVED_FIELDS = (
    Rename("0.11.1", "scheduler_config.max_model_len", "model_config.max_model_len"),
    Rename(
        "0.11.1",
        "scheduler_config.chunked_prefill_enabled",
        "scheduler_config.enable_chunked_prefill",
    ),
)
"""Each was a copy of a field that stays."""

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


def is_refused(release: str, old: str, new: str) -> bool:
    return any((each.release, each.old, each.new) == (release, old, new) for each in LOOK_ALIKES)
