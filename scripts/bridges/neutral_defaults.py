"""Parameters of real plugins whose default is neutral, although `neutrality.py` can't prove it.

Each is model-labelled from vLLM's source on both sides of the release: with its default, the
release that has the parameter does what the release without it does.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from vllm_compat._tools.index.model.symbols import Symbol


@dataclass(frozen=True)
class NeutralDefault:
    release: str
    """The one in which the parameter comes or goes."""
    of: str
    """A pattern for the function that declares it, or for the record that has it as a field."""
    names: tuple[str, ...]


NEUTRAL_DEFAULTS = (
    NeutralDefault("0.11.0", "GPUModelRunner._pool", ("kv_connector_output",)),

    NeutralDefault("0.11.1", "AsyncGPUModelRunnerOutput.__init__", ("logprobs_tensors",)),
    NeutralDefault("0.11.1", "FusedMoE.__init__", ("n_shared_experts",)),
    NeutralDefault("0.11.1", "GPUModelRunner._bookkeeping_sync", ("spec_decode_metadata",)),
    NeutralDefault("0.11.1", "InputBatch.__init__", ("dcp_kv_cache_interleave_size",)),
    NeutralDefault("0.11.1", "KVConnectorBase_V1.__init__", ("kv_cache_config",)),
    NeutralDefault("0.11.1", "OffloadingConnector.__init__", ("kv_cache_config",)),
    # Those of EAGLE-3. The other classes of these names lack the parameters.
    NeutralDefault("0.11.1", "LlamaDecoderLayer.__init__", ("layer_idx",)),
    NeutralDefault("0.11.1", "LlamaModel.forward", ("input_embeds",)),
    NeutralDefault("0.11.1", "LogprobsLists", ("cu_num_generated_tokens",)),
    NeutralDefault("0.11.1", "ModelRunnerOutput", ("ec_connector_output",)),
    NeutralDefault("0.11.1", "Sampler.forward", ("logprobs_mode_override", "predict_bonus_token")),
    NeutralDefault("0.11.1", "SchedulerConfig", ("send_delta_data",)),
    NeutralDefault("0.11.1", "SchedulerStats", ("connector_prefix_cache_stats",)),
    NeutralDefault("0.11.1", "*StatLogger*.record", ("mm_cache_stats",)),
    NeutralDefault("0.11.1", "YaRNScalingRotaryEmbedding.__init__", ("apply_yarn_scaling",)),
    NeutralDefault("0.11.1", "cp_lse_ag_out_rs", ("return_lse",)),

    NeutralDefault("0.12.0", "*Backend.get_kv_cache_stride_order",
                   ("include_num_layers_dimension",)),
    NeutralDefault("0.12.0", "BlockPool.__init__", ("metrics_collector",)),
    NeutralDefault("0.12.0", "*Manager.find_longest_cache_hit", ("pcp_world_size",)),
    NeutralDefault("0.12.0", "*Method*.maybe_make_prepare_finalize", ("routing_tables",)),
    NeutralDefault("0.12.0", "PunicaWrapperBase.add_lora_fused_moe", ("fully_sharded", "offset")),
    NeutralDefault("0.12.0", "PunicaWrapperGPU.add_lora_fused_moe", ("fully_sharded", "offset")),
    NeutralDefault("0.12.0", "Scheduler*.reset_prefix_cache", ("reset_running_requests",)),
    NeutralDefault("0.12.0", "YaRNScalingRotaryEmbedding.__init__", ("truncate",)),

    NeutralDefault("0.13.0", "GPUModelRunner._determine_batch_*", ("num_encoder_reqs",)),
    NeutralDefault("0.13.0", "ModelRunnerOutput", ("cudagraph_stats",)),
    NeutralDefault("0.13.0", "Scheduler*.reset_prefix_cache", ("reset_connector",)),
    NeutralDefault("0.13.0", "get_attn_backend", ("use_mm_prefix",)),

    NeutralDefault("0.14.0", "AttentionSpec", ("page_size_padded",)),
    NeutralDefault("0.14.0", "FullAttentionSpec", ("head_size_v", "page_size_padded")),
    NeutralDefault("0.14.0", "MLAAttentionSpec", ("page_size_padded",)),
    NeutralDefault("0.14.0", "SlidingWindowSpec", ("page_size_padded",)),
    NeutralDefault("0.14.0", "BlockStored", ("lora_name",)),
    NeutralDefault("0.14.0", "ColumnParallelLinear.__init__", ("output_sizes",)),
    NeutralDefault("0.14.0", "EngineCoreOutput", ("routed_experts",)),
    NeutralDefault("0.14.0", "FusedMoE.__init__", ("router_logits_dtype",)),
    NeutralDefault("0.14.0", "GPUModelRunner._pool", ("kv_connector_output",)),
    NeutralDefault("0.14.0", "MemorySnapshot", ("device",)),
    # The base only stores it. The CPU's spec needs a real one.
    NeutralDefault("0.14.0", "OffloadingSpec.__init__", ("kv_cache_config",)),
    NeutralDefault("0.14.0", "QKVParallelLinear.__init__", ("v_head_size",)),
    NeutralDefault("0.14.0", "group_mm_kwargs_by_modality", ("merge_by_field_config",)),

    NeutralDefault("0.15.0", "BaseModelLoader.load_model", ("prefix",)),
    NeutralDefault("0.15.0", "GPUModelRunner.execute_model", ("skip_attn_for_dummy_run",)),
    NeutralDefault("0.15.0", "NgramProposer.propose", ("slot_mappings",)),
    NeutralDefault("0.15.0", "SuffixDecodingProposer.propose", ("slot_mappings",)),
    NeutralDefault("0.15.0", "get_model", ("prefix",)),

    NeutralDefault("0.16.0", "GPUModelRunner._determine_batch_*", ("force_num_active_loras",)),
    NeutralDefault("0.16.0", "LogprobsTensors", ("cu_num_generated_tokens",)),
    NeutralDefault("0.16.0", "PunicaWrapperBase.add_lora_fused_moe", ("token_lora_mapping",)),
    NeutralDefault("0.16.0", "PunicaWrapperGPU.add_lora_fused_moe", ("token_lora_mapping",)),
    NeutralDefault("0.16.0", "RotaryEmbedding.__init__", ("init_cache",)),
    NeutralDefault("0.16.0", "SharedFusedMoE.__init__", ("routed_input_transform",)),
    NeutralDefault("0.16.0", "Scheduler._free_request", ("delay_free_blocks",)),

    NeutralDefault("0.17.0", "BlockTables.__init__", ("cp_interleave", "cp_rank", "cp_size")),
    NeutralDefault("0.17.0", "FusedMoE.__init__", ("gate",)),
    NeutralDefault("0.17.0", "GPUModelRunner._dummy_run", ("uniform_decode",)),
    NeutralDefault("0.17.0", "*Mixin.maybe_get_kv_connector_output", ("clear_metadata",)),
    NeutralDefault("0.17.0", "*Platform.get_attn_backend_cls", ("num_heads",)),
    NeutralDefault("0.17.0", "RMSNormGated.__init__", ("activation",)),
    NeutralDefault("0.17.0", "get_model", ("load_config",)),

    NeutralDefault("0.17.1", "SchedulerOutput", ("new_block_ids_to_zero",)),

    NeutralDefault("0.18.0", "DefaultModelState.prepare_attn", ("for_capture",)),
    NeutralDefault("0.18.0", "GPUModelRunner._dummy_run", ("profile_seq_lens",)),
    NeutralDefault("0.18.0", "WorkerProc.make_worker_process", ("inherited_fds",)),

    NeutralDefault("0.19.0", "StatelessProcessGroup", ("socket",)),
    NeutralDefault("0.19.0", "split_decodes_and_prefills", ("treat_short_extends_as_decodes",)),

    NeutralDefault("0.20.0", "*.apply_monolithic", ("input_ids",)),
    NeutralDefault("0.20.0", "*Router._compute_routing", ("input_ids",)),
    NeutralDefault("0.20.0", "FusedMoE.__init__", ("apply_routed_scale_to_output",)),
    NeutralDefault("0.20.0", "FusedMoE.__init__", ("hash_indices_table",)),
    NeutralDefault("0.20.0", "GPUModelRunner.execute_model", ("is_profile",)),
    NeutralDefault("0.20.0", "MLAAttentionSpec", ("alignment", "compress_ratio")),
    NeutralDefault("0.20.0", "ModelOpt*.override_quantization_method", ("hf_config",)),
    NeutralDefault("0.20.0", "QuantizationConfig.override_quantization_method", ("hf_config",)),
    # Not the overrides: Quark's used to load the config itself.
    NeutralDefault("0.20.0", "QuantizationConfig.maybe_update_config", ("hf_config", "revision")),
    NeutralDefault("0.20.0", "RejectionSampler.__init__", ("device", "spec_config")),
    NeutralDefault("0.20.0", "Scheduler.__init__", ("hash_block_size",)),

    NeutralDefault("0.21.0", "MoERunner.__init__", ("shared_expert_gate",)),
    NeutralDefault("0.21.0", "MultiHeadLatentAttentionWrapper.__init__", ("skip_topk",)),

    NeutralDefault("0.22.0", "AsyncGPUModelRunnerOutput.__init__", ("routed_experts",)),
    NeutralDefault("0.22.0", "SingleTypeKVCacheManager.cache_blocks", ("alignment_tokens",)),

    # Runner V1's. In runner V2's, where it arrives in 0.22, False lowers the precision.
    NeutralDefault("0.23.0", "Sampler.__init__", ("use_fp64_gumbel",)),

    NeutralDefault("0.24.0", "EncoderCudaGraphManager._capture_budget_graph", ("path",)),
    NeutralDefault("0.24.0", "EncoderCudaGraphManager._run_budget_graph", ("path",)),
    NeutralDefault("0.24.0", "FusedMoE", ("swiglu_alpha", "swiglu_beta")),
    NeutralDefault("0.24.0", "ModelCudaGraphManager.capture", ("lora_capture_hook",)),
    NeutralDefault("0.24.0", "Scheduler*.schedule", ("throttle_prefills",)),

    NeutralDefault("0.25.0", "CompilationConfig.resolve_cudagraph_*", ("use_v2_model_runner",)),

    NeutralDefault("0.26.0", "EngineCoreOutput", ("ec_transfer_params",)),
    NeutralDefault("0.26.0", "InputBatch.__init__", ("slot_mapping_modes",)),

    NeutralDefault("0.27.0", "InputBatch.__init__", ("use_replayssm",)),
    NeutralDefault("0.27.0", "MoERunner._maybe_reduce_final_output", ("output_is_reduced",)),
    NeutralDefault("0.27.0", "MoERunner._maybe_reduce_shared_*", ("fused_output_is_reduced",)),
    NeutralDefault("0.27.0", "MultiHeadLatentAttentionWrapper.__init__",
                   ("allow_short_prefill_indexer_scoring_skip", "non_causal_multi_token_decode")),
    NeutralDefault("0.27.0", "ParallelLMHead.__init__", ("disable_tp",)),

    NeutralDefault("0.28.0", "CacheConfig", ("calculate_kv_scales",)),
    NeutralDefault("0.28.0", "DeepseekV4SWACache.__init__", ("backend_cls",)),
    NeutralDefault("0.28.0", "GPUModelRunner.execute_model", ("context_len",)),
    NeutralDefault("0.28.0", "InputBatch.make_dummy", ("max_query_len",)),
    NeutralDefault("0.28.0", "ModelCudaGraphManager.__init__", ("varlen_decode",)),
    NeutralDefault("0.28.0", "get_kv_cache_coordinator", ("num_prefill_lookahead",)),

    NeutralDefault("0.30.0", "DeepseekScalingRotaryEmbedding.__init__", ("attn_factor",)),
    NeutralDefault("0.30.0", "DeepseekScalingRotaryEmbedding.__init__", ("extrapolation_factor",)),
    NeutralDefault("0.30.0", "YaRNScalingRotaryEmbedding.__init__", ("extrapolation_factor",)),

    NeutralDefault("0.31.0", "AsyncGPUModelRunnerOutput.__init__", ("routed_experts",)),
    NeutralDefault("0.31.0", "get_routing_method_type", ("routed_scaling_factor",)),

    NeutralDefault("0.32.0", "GPUModelRunner._build_attention_*", ("cascade_attn_prefix_lens",)),

    NeutralDefault("0.35.0", "DeepseekCompressor.forward", ("rotary_emb",)),
    NeutralDefault("0.35.0", "GPUModelRunner._dummy_run", ("num_active_loras",)),
    NeutralDefault("0.35.0", "MambaManager.find_longest_cache_hit", ("pcp_world_size",)),
)  # fmt: skip


def is_reviewed_neutral(release: str, home: Symbol, name: str) -> bool:
    return any(
        each.release == release and name in each.names and fnmatchcase(home.name, each.of)
        for each in NEUTRAL_DEFAULTS
    )
