"""The mechanical changes for which real plugins wrote a version branch, model-labelled.

They are from vllm-ascend, LMCache, verl, kvcached, unified-cache-management, ms-swift and
unsloth-zoo. Each is named for the release that made it.
"""

from dataclasses import dataclass, field

THING = object()
CORE, WORKER = "vllm.v1.core", "vllm.v1.worker"
LAYERS, V2 = "vllm.model_executor.layers", f"{WORKER}.gpu"
MANAGERS = f"{CORE}.single_type_kv_cache_manager"


@dataclass
class Parameter:
    release: str
    address: str
    given: dict
    """What one piece of code passes on every release."""
    refused: dict = field(default_factory=dict)
    """A value for which a release without the parameter has no equal."""
    spelt: dict = field(default_factory=dict)
    """The other spelling of a renamed one."""
    beside: dict = field(default_factory=dict)
    """Other arguments, whose values matter."""
    state: dict = field(default_factory=dict)
    """The attributes of `self`."""


def optional(release, address, name, default, other):
    return Parameter(release, address, {name: default}, refused={name: other})


PARAMETERS = [
    optional("0.11.1", "vllm.lora.punica_wrapper.punica_cpu:PunicaWrapperCPU.add_expand",
             "lora_bias_stacked", None, (THING,)),
    optional("0.11.1", "vllm.multimodal.utils:group_mm_kwargs_by_modality",
             "merge_by_field_config", None, "yes"),
    Parameter("0.11.1", "vllm.v1.sample.rejection_sampler:RejectionSampler", {"sampler": THING}),
    optional("0.13.0", "vllm.attention.selector:get_attn_backend", "use_mm_prefix", False, True),
    optional("0.14.0", "vllm.v1.kv_offload.spec:OffloadingSpec", "kv_cache_config", None, THING),
    Parameter("0.14.0", f"{WORKER}.gpu_model_runner:GPUModelRunner._init_model_kwargs",
              {"num_tokens": 7}),
    optional("0.14.0", f"{WORKER}.gpu_model_runner:GPUModelRunner._pool",
             "kv_connector_output", None, THING),
    optional("0.16.0", f"{LAYERS}.fused_moe.shared_fused_moe:SharedFusedMoE",
             "routed_input_transform", None, THING),
    optional("0.17.0", f"{WORKER}.kv_connector_model_runner_mixin:"
             "KVConnectorModelRunnerMixin.maybe_get_kv_connector_output",
             "clear_metadata", True, False),
    optional("0.19.0", "vllm.forward_context:ForwardContext", "virtual_engine", 0, 1),
    optional("0.22.0", f"{MANAGERS}:SingleTypeKVCacheManager.cache_blocks",
             "alignment_tokens", None, 32),
    optional("0.22.0", f"{V2}.attn_utils:_allocate_kv_cache", "shared_layers", {}, {"a": "b"}),
    Parameter("0.22.0", f"{V2}.block_table:BlockTables", {"kernel_block_sizes": [32]},
              refused={"kernel_block_sizes": [16]}, beside={"block_sizes": [32]}),
    Parameter("0.22.0", "vllm.distributed.weight_transfer.base:WeightTransferEngine",
              {"model": THING}),
    Parameter("0.23.0", f"{MANAGERS}:FullAttentionManager.find_longest_cache_hit",
              {"use_eagle": True}, spelt={"use_eagle": "drop_eagle_block"}),
    Parameter("0.23.0", f"{MANAGERS}:SingleTypeKVCacheManager", {"scheduler_block_size": 32}),
    Parameter("0.23.0", f"{V2}.input_batch:InputBatch", {"num_computed_tokens_np": THING}),
    Parameter("0.23.0", f"{V2}.states:RequestState.add_request", {"max_tokens": 9}),
    Parameter("0.24.0", "vllm.v1.spec_decode.ngram_proposer:NgramProposer.propose",
              {"num_speculative_tokens": 3}, refused={"num_speculative_tokens": 2}, state={"k": 3}),
    optional("0.25.0", "vllm.config:CompilationConfig.resolve_cudagraph_mode_and_sizes",
             "use_v2_model_runner", False, True),
    Parameter("0.26.0", f"{V2}.spec_decode.dflash.cudagraph:DFlashCudaGraphManager.capture",
              {"causal": False}, refused={"causal": True}, state={"causal": False}),
    optional("0.27.0", f"{LAYERS}.vocab_parallel_embedding:ParallelLMHead",
             "disable_tp", False, True),
    optional("0.27.0", f"{LAYERS}.fused_moe.runner.moe_runner:MoERunner._maybe_reduce_final_output",
             "output_is_reduced", None, True),
    optional("0.27.0", f"{WORKER}.gpu_input_batch:InputBatch", "use_replayssm", False, True),
    optional("0.28.0", f"{CORE}.kv_cache_coordinator:get_kv_cache_coordinator",
             "num_prefill_lookahead", 0, 1),
    optional("0.28.0", f"{V2}.cudagraph_utils:ModelCudaGraphManager", "varlen_decode", False, True),
    optional("0.28.0", f"{V2}.input_batch:InputBatch.make_dummy", "max_query_len", None, 4),
    optional("0.28.0", f"{V2}.model_runner:GPUModelRunner.execute_model", "context_len", 0, 8),
]  # fmt: skip

WITHOUT_TRITON = ">=0.11.1"  # before, the package can't be imported without it

# Where a later change leaves no release's equal of the call.
BRIDGED_ONLY_IN = {
    ("0.11.1", "merge_by_field_config"): ">=0.11.1",
    ("0.14.0", "kv_cache_config"): "<0.26",
    ("0.17.0", "clear_metadata"): "<0.18",
    ("0.22.0", "alignment_tokens"): "<0.23",
    ("0.23.0", "use_eagle"): "<0.35",
    ("0.25.0", "use_v2_model_runner"): "<0.34",
    ("0.28.0", "num_prefill_lookahead"): "<0.35",
}


@dataclass
class Name:
    release: str
    old: str
    new: str
    releases: str = ">=0.11"
    in_moves: bool = True


def moved(release, name, old, new, releases=">=0.11", in_moves=True):
    return Name(release, f"{old}:{name}", f"{new}:{name}", releases, in_moves)


NAMES = [
    moved("0.11.1", "get_dtype_size", "vllm.utils", "vllm.utils.torch_utils"),
    Name("0.11.1", f"{LAYERS}.mla:MultiHeadLatentAttention",
         f"{LAYERS}.mla:MultiHeadLatentAttentionWrapper"),
    Name("0.13.0", "vllm.distributed.ec_transfer.ec_connector.shared_storage_connector:"
         "ECSharedStorageConnector",
         "vllm.distributed.ec_transfer.ec_connector.example_connector:ECExampleConnector",
         ">=0.11.1"),
    moved("0.14.0", "AttentionBackend", "vllm.attention.backends.abstract",
          "vllm.v1.attention.backend"),
    moved("0.14.0", "PAD_SLOT_ID", "vllm.attention.backends.utils",
          "vllm.v1.attention.backends.utils", in_moves=False),
    moved("0.15.0", "MLACommonMetadataBuilder", "vllm.v1.attention.backends.mla.common",
          f"{LAYERS}.attention.mla_attention"),
    moved("0.16.0", "Attention", "vllm.attention.layer", f"{LAYERS}.attention.attention"),
    Name("0.22.0", f"{LAYERS}.mamba.gdn_linear_attn:GatedDeltaNetAttention",
         f"{LAYERS}.mamba.gdn.qwen_gdn_linear_attn:QwenGatedDeltaNetAttention", ">=0.19"),
    moved("0.23.0", "MiniMaxText01RMSNormTP", f"{LAYERS}.mamba.linear_attn",
          f"{LAYERS}.minimax_rms_norm.rms_norm_tp"),
    Name("0.23.0", f"{V2}.spec_decode.eagle.cudagraph:PrefillEagleCudaGraphManager",
         f"{V2}.spec_decode.autoregressive.cudagraph_utils:PrefillSpeculatorCudaGraphManager",
         ">=0.21,<0.26"),
    moved("0.24.0", "UnquantizedFusedMoEMethod", f"{LAYERS}.fused_moe.layer",
          f"{LAYERS}.fused_moe.unquantized_fused_moe_method"),
    Name("0.24.0", f"{CORE}.kv_cache_utils:_get_kv_cache_config_deepseek_v4",
         f"{CORE}.kv_cache_utils:_get_kv_cache_config_packed", ">=0.20,<0.29"),
    Name("0.25.0", f"{V2}.spec_decode.rejection_sampler_utils:_compute_global_lse",
         f"{V2}.spec_decode.rejection_sampler_utils:_compute_global_logsumexp", ">=0.20"),
    moved("0.26.0", "tensor_cache", f"{LAYERS}.fla.ops.utils",
          "vllm.third_party.flash_linear_attention.ops.utils", WITHOUT_TRITON),
]  # fmt: skip
