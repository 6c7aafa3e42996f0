"""The fields and switches of vLLM's MoE code that `MoEMethod` knows."""

from ..common.understanding import Record, Switches

_MOE = "vllm.model_executor.layers.fused_moe"

_CONFIG = Record(
    f"{_MOE}.config:FusedMoEConfig",
    read=(
        *("is_lora_enabled", "moe_parallel_config", "num_logical_experts", "skip_final_all_reduce"),
        # The options.
        *("activation_situ_beta", "activation_situ_linear_beta", "has_bias", "qat_activation_key"),
        *("swiglu_alpha", "swiglu_beta", "swiglu_limit"),
    ),
    passed_on=(
        # The settings have these from the layer or its router.
        *("activation", "experts_per_token", "num_experts", "num_local_experts", "routing_method"),
        # These shape the weights and the inputs, which vLLM makes and the backend gets.
        *("device", "hidden_dim", "hidden_dim_unpadded", "in_dtype", "intermediate_size"),
        *("intermediate_size_per_partition", "intermediate_size_per_partition_unpadded"),
        *("is_act_and_mul", "router_logits_dtype", "shared_expert_prefix", "tp_shard_with_padding"),
    ),
    irrelevant=(
        # They choose, size or tune vLLM's kernels, which never run.
        *("disable_inplace", "intermediate_pad", "max_capture_size", "max_num_tokens"),
        *("moe_backend", "rocm_aiter_fmoe_enabled", "use_mxfp4_w4a4_dsv4"),
        # Each only bounds or asks for a feature that is refused where it is in force.
        *("aiter_fmoe_shared_expert_enabled", "is_fused_shared_expert_requested"),
        *("defer_moe_finalize_max_num_tokens", "elastic_ep_max_dp_size"),
    ),
    refused=(
        # The model expects each chosen expert's output, and not their sum.
        *("_defer_moe_finalize", "defer_moe_finalize"),
        # The routes aren't those that the settings describe.
        *("has_hash_routing", "require_decomposed_backend"),
        *("require_partial_expert_execution", "require_routing_replay_capture"),
    ),
)
_PARALLEL = Record(
    f"{_MOE}.config:FusedMoEParallelConfig",
    read=(
        *("all2all_backend", "dp_size", "ep_size", "is_sequence_parallel", "pcp_size", "sp_size"),
        *("tp_size", "use_ep"),
    ),
    # As this rank's weights and expert map, its place in each group, and the balancer's maps.
    passed_on=("dp_rank", "enable_eplb", "ep_rank", "pcp_rank", "tp_rank"),
    irrelevant=("mori_ep_v2",),  # a version of one of vLLM's kernels
)
_BALANCER = Record(
    "vllm.distributed.eplb.eplb_state:EplbLayerState",
    read=(
        *("expert_load_view", "logical_replica_count", "logical_to_physical_map"),
        *("num_unpadded_tokens_tensors", "should_record_tensor"),
    ),
)
RECORDS = (_CONFIG, _PARALLEL, _BALANCER)

_ROUTERS = (
    *("base_router", "cpu_router", "custom_routing_router", "fused_topk_bias_router"),
    *("fused_topk_router", "grouped_topk_router", "router_factory"),
)
SWITCHES = Switches(
    stands_in_for=(
        *(f"{_MOE}.router.{module}" for module in _ROUTERS),
        *(f"{_MOE}.fused_moe:{name}" for name in ("fused_topk", "fused_topk_bias", "grouped_topk")),
        f"{_MOE}.layer:FusedMoE.select_experts",
        f"{_MOE}.layer:FusedMoE._select_experts",
        f"{_MOE}.layer:UnquantizedFusedMoEMethod",
        f"{_MOE}.unquantized_fused_moe_method",
    ),
    read=("VLLM_MOE_ROUTING_SIMULATION_STRATEGY",),
    irrelevant=(
        "VLLM_BATCH_INVARIANT",  # it fixes the order of vLLM's top-k, where the backend's own runs
        "VLLM_MOE_SKIP_PADDING",  # it saves the work on rows whose output is dropped
        # They choose vLLM's kernels, or lay the weights out for them.
        *("VLLM_CPU_SGL_KERNEL", "VLLM_ROCM_MOE_PADDING", "VLLM_USE_FLASHINFER_MOE_FP16"),
        "VLLM_USE_FUSED_MOE_GROUPED_TOPK",
    ),
)
