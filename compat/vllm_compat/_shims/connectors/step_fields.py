"""What `StepTracker` makes of each field of a step, and of the KV cache's description."""

from ..common.understanding import Record
from ..kv_cache import field_groups as cache

OUTPUT = "vllm.v1.core.sched.output"

STEP = Record(
    f"{OUTPUT}:SchedulerOutput",
    read=(
        *("scheduled_new_reqs", "scheduled_cached_reqs", "num_scheduled_tokens"),
        *("scheduled_spec_decode_tokens", "finished_req_ids", "preempted_req_ids"),
        "block_table_updates",
    ),
    irrelevant=(
        *("total_num_scheduled_tokens", "num_common_prefix_blocks", "iteration_details"),
        # The encoder's work.
        *("scheduled_encoder_inputs", "scheduled_encoder_input_stats", "encoder_input_updates"),
        *("free_encoder_mm_hashes", "encoder_cache_events", "encoder_cache_epoch"),
        # Sampling, and the next step's drafts.
        *("structured_output_request_ids", "grammar_bitmask", "has_structured_output_requests"),
        *("has_structured_output_spec_decode", "pending_structured_output_tokens"),
        *("num_invalid_spec_tokens", "num_spec_tokens_to_schedule", "skip_drafts"),
        # What blocks are filled with. None of these changes a table.
        *("new_block_ids_to_zero", "kv_cache_block_copies", "mamba_prefill_checkpoints"),
        # Messages to connectors.
        *("kv_connector_metadata", "kv_connector_block_state", "partial_tail_offloads"),
        *("has_sync_kv_loads", "has_pending_kv_transfers"),
        *("kv_checksum_scheduled", "kv_checksums_to_send"),
        *("ec_connector_metadata", "ec_manager_metadata", "aux_output_connector_metadata"),
    ),
)

RECORDS = (
    STEP,
    Record(
        f"{OUTPUT}:NewRequestData",
        read=(
            *("req_id", "block_ids", "num_computed_tokens"),
            *("prompt_token_ids", "prompt_embeds", "prompt_embeds_offset"),
        ),
        irrelevant=(
            *("mm_features", "sampling_params", "pooling_params", "lora_request"),
            *("prefill_token_ids", "prompt_is_token_ids"),
            "replay_start",  # replayed tokens are already counted as scheduled, not as computed
        ),
    ),
    Record(
        f"{OUTPUT}:CachedRequestData",
        read=(
            *("req_ids", "new_block_ids", "num_computed_tokens"),
            *("resumed_from_preemption", "resumed_req_ids"),
        ),
        irrelevant=("new_token_ids", "all_token_ids", "num_output_tokens"),
    ),
    Record(
        f"{cache.INTERFACE}:KVCacheConfig",
        read=("kv_cache_groups",),
        irrelevant=("num_blocks", *cache.PLANNING),
    ),
    Record(
        f"{cache.INTERFACE}:KVCacheGroupSpec",
        read=("kv_cache_spec",),
        passed_on=("role",),  # vLLM chooses the manager by it
        irrelevant=("layer_names", "host_resident", *cache.GROUP_PURPOSE),
    ),
    Record(
        f"{cache.INTERFACE}:KVCacheGroup",
        read=("manager_config", "block_size"),
        # A sharded window shows in its table, which is then too short for its tokens.
        irrelevant=("kv_cache_specs", "role", "host_resident", "dcp_sharded", *cache.GROUP_PURPOSE),
    ),
    # Before 0.35, and only for a group that frees blocks.
    Record(
        f"{cache.INTERFACE}:AttentionSpec",
        read=("block_size", *cache.REACH),
        irrelevant=(
            *cache.PAGE_SIZES,
            *cache.PAGE_PACKING,
            *cache.PAGE_COMPRESSION,
            *cache.PAGE_PLACEMENT,
            *cache.LAYER_PURPOSE,
        ),
    ),
)
