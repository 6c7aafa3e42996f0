"""What `build_scheduler_output` and the builders of its parts bridge."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record, Switches


def detect() -> str:
    records = import_first("vllm.v1.core.sched.output")
    if has_field(records.SchedulerOutput, "grammar_bitmask"):
        return "grammar"
    if has_field(records.CachedRequestData, "resumed_req_ids"):
        return "two_runners"
    if has_field(records.NewRequestData, "prefill_token_ids"):
        return "only_v2"
    raise no_known_shape("the scheduler's step")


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


SHIM = Shim(
    name="step_builders",
    exports={
        "build_scheduler_output": "step",
        "build_new_request_data": "requests",
        "build_cached_request_data": "requests",
    },
    upstream=(
        "vllm.v1.core.sched.output:SchedulerOutput",
        "vllm.v1.core.sched.output:NewRequestData",
        "vllm.v1.core.sched.output:CachedRequestData",
    ),
    remedy=(
        "Build a step with vllm_compat.build_scheduler_output(), build_new_request_data() and "
        "build_cached_request_data()."
    ),
    builds={
        "build_scheduler_output": "vllm.v1.core.sched.output:SchedulerOutput",
        "build_new_request_data": "vllm.v1.core.sched.output:NewRequestData",
    },
    detect=detect,
    shapes=(
        Shape("grammar", "<0.11.1", "bridged", "a step holds the grammar's mask"),
        Shape("two_runners", ">=0.11.1,<0.34", "bridged", "fields for each model runner"),
        Shape("only_v2", ">=0.34", "bridged", "`prefill_token_ids` is required"),
    ),
    compared=(
        Compared(Feature.RUNNER_V1, "<0.34"),
        Compared(Feature.RUNNER_V2, ">=0.12"),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.POOLING),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.PROMPT_EMBEDDINGS),
        Compared(Feature.CACHED_PROMPT_EMBEDDINGS, ">=0.11.1"),
    ),
    records=(_STEP, _NEW, _CACHED),
    switches=Switches(
        stands_in_for=(
            "vllm.v1.core.sched.output",
            "vllm.v1.core.sched.scheduler:Scheduler.schedule",
            "vllm.v1.core.sched.scheduler:Scheduler._make_cached_request_data",
        ),
    ),
)
