"""What `RequestTracker` makes of each field of a step."""

from ..common.understanding import Record

_STEP = Record(
    "vllm.v1.core.sched.output:SchedulerOutput",
    read=(
        *("scheduled_new_reqs", "scheduled_cached_reqs", "num_scheduled_tokens"),
        *("scheduled_spec_decode_tokens", "finished_req_ids", "block_table_updates"),
        *("pending_structured_output_tokens", "has_structured_output_spec_decode"),
        "num_invalid_spec_tokens",
    ),
    # The worker keeps the step. These change no request's tokens, position or block table.
    passed_on=(
        *("structured_output_request_ids", "grammar_bitmask", "has_structured_output_requests"),
        *("scheduled_encoder_inputs", "free_encoder_mm_hashes", "encoder_input_updates"),
        *("ec_connector_metadata", "ec_manager_metadata", "aux_output_connector_metadata"),
        *("kv_connector_metadata", "has_sync_kv_loads", "has_pending_kv_transfers"),
        *("kv_checksum_scheduled", "partial_tail_offloads", "new_block_ids_to_zero"),
        *("num_common_prefix_blocks", "num_spec_tokens_to_schedule", "skip_drafts"),
    ),
    irrelevant=(
        "total_num_scheduled_tokens",
        "preempted_req_ids",  # a request is kept until it finishes, and is told when it resumes
        # For the scheduler's own use.
        *("kv_connector_block_state", "kv_checksums_to_send", "iteration_details"),
        *("scheduled_encoder_input_stats", "encoder_cache_events", "encoder_cache_epoch"),
    ),
    # Each has the runner fill blocks that no token of the step is written to.
    refused=("kv_cache_block_copies", "mamba_prefill_checkpoints"),
)
_NEW = Record(
    "vllm.v1.core.sched.output:NewRequestData",
    read=(
        *("req_id", "prompt_token_ids", "prefill_token_ids", "block_ids", "num_computed_tokens"),
        *("prompt_embeds", "prompt_is_token_ids", "prompt_embeds_offset"),
        *("sampling_params", "pooling_params"),
    ),
    passed_on=("mm_features", "lora_request"),
    refused=("replay_start",),  # the window has no KV before it, although those tokens are computed
)
_CACHED = Record(
    "vllm.v1.core.sched.output:CachedRequestData",
    read=(
        *("req_ids", "resumed_from_preemption", "resumed_req_ids", "new_token_ids"),
        *("new_block_ids", "num_computed_tokens", "num_output_tokens"),
    ),
    irrelevant=("all_token_ids",),  # for a runner that drops the tokens of a waiting request
)
RECORDS = (_STEP, _NEW, _CACHED)
