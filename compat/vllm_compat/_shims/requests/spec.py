"""What `RequestTracker` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record, Switches


def detect() -> str:
    cached = import_first("vllm.v1.core.sched.output:CachedRequestData")
    if has_field(cached, "resumed_from_preemption"):
        return "flags"
    if has_field(cached, "resumed_req_ids"):
        return "ids"
    if has_field("vllm.v1.core.sched.output:NewRequestData", "prefill_token_ids"):
        return "resent"
    raise no_known_shape("the scheduler's way to resume a request")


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


SHIM = Shim(
    name="requests",
    exports={"RequestTracker": "tracker", "TrackedRequest": "request"},
    upstream=(
        "vllm.v1.core.sched.output:CachedRequestData.resumed_from_preemption",
        "vllm.v1.core.sched.output:CachedRequestData.resumed_req_ids",
    ),
    remedy="Read scheduler output through vllm_compat.RequestTracker.",
    detect=detect,
    shapes=(
        Shape("flags", "<0.11.1", "bridged", "`resumed_from_preemption`"),
        Shape("ids", ">=0.11.1,<0.34", "bridged", "`resumed_req_ids`, or resent under V2"),
        Shape("resent", ">=0.34", "bridged", "a resumed request is resent as new"),
    ),
    compared=(
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.HYBRID),
        Compared(Feature.POOLING),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.ASYNC_PIPELINE, ">=0.16"),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.ASYNC_SPECULATIVE, ">=0.11.1"),
        Compared(Feature.SPECULATIVE_PIPELINE, refused=">=0.11"),
        Compared(Feature.ASYNC_SPECULATIVE_PIPELINE, ">=0.16"),
        Compared(Feature.STRUCTURED_OUTPUT, ">=0.14"),
        Compared(Feature.PROMPT_EMBEDDINGS),
        Compared(Feature.CACHED_PROMPT_EMBEDDINGS, ">=0.11.1"),
        Compared(Feature.OMITTED_PROMPT_EMBEDDINGS, ">=0.36"),
        Compared(Feature.RUNNER_V1, "<0.34"),
        Compared(Feature.RUNNER_V2, ">=0.12"),
    ),
    records=(_STEP, _NEW, _CACHED),
    switches=Switches(
        stands_in_for=(
            "vllm.v1.worker.gpu_model_runner:GPUModelRunner._update_states",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.update_states",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.add_requests",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.update_requests",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.finish_requests",
        ),
    ),
)
