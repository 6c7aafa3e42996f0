"""What the builders of a step make of each of its fields."""

from ..common.understanding import Record

# A builder fills in those that are read. It passes on the caller's value for the others.
_STEP = Record(
    "vllm.v1.core.sched.output:SchedulerOutput",
    read=(
        *("scheduled_new_reqs", "scheduled_cached_reqs", "finished_req_ids", "preempted_req_ids"),
        *("num_scheduled_tokens", "total_num_scheduled_tokens", "num_common_prefix_blocks"),
        *("scheduled_spec_decode_tokens", "num_spec_tokens_to_schedule"),
    ),
    passed_on=(
        *("scheduled_encoder_inputs", "scheduled_encoder_input_stats", "free_encoder_mm_hashes"),
        *("encoder_input_updates", "encoder_cache_events", "encoder_cache_epoch"),
        *("grammar_bitmask", "structured_output_request_ids", "pending_structured_output_tokens"),
        *("has_structured_output_requests", "has_structured_output_spec_decode"),
        *("num_invalid_spec_tokens", "skip_drafts", "iteration_details"),
        *("new_block_ids_to_zero", "kv_cache_block_copies", "block_table_updates"),
        *("mamba_prefill_checkpoints", "partial_tail_offloads", "kv_connector_block_state"),
        *("kv_connector_metadata", "kv_checksum_scheduled", "kv_checksums_to_send"),
        *("has_sync_kv_loads", "has_pending_kv_transfers", "aux_output_connector_metadata"),
        *("ec_connector_metadata", "ec_manager_metadata"),
    ),
)
_NEW = Record(
    "vllm.v1.core.sched.output:NewRequestData",
    read=(
        *("req_id", "block_ids", "num_computed_tokens", "prompt_token_ids", "prefill_token_ids"),
        *("prompt_embeds", "prompt_embeds_offset", "prompt_is_token_ids"),
    ),
    passed_on=("sampling_params", "pooling_params", "mm_features", "lora_request", "replay_start"),
)
_CACHED = Record(
    "vllm.v1.core.sched.output:CachedRequestData",
    read=("req_ids", "new_block_ids", "resumed_from_preemption", "resumed_req_ids"),
    passed_on=("num_computed_tokens", "num_output_tokens", "new_token_ids", "all_token_ids"),
)
RECORDS = (_STEP, _NEW, _CACHED)
