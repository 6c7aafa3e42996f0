"""What `WorkerBase` bridges."""

from ..._core.probes import has_field, has_parameter, import_first
from ..declaration import BaseClass, Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record


def detect() -> str:
    worker = import_first("vllm.v1.worker.worker_base:WorkerBase")
    if hasattr(worker, "sample_tokens"):
        if has_parameter(worker.sample_tokens, "grammar_output"):
            return "two_calls" if hasattr(worker, "initialize_cache") else "no_counts"
    elif has_field("vllm.v1.core.sched.output:SchedulerOutput", "grammar_bitmask"):
        return "one_call"
    raise no_known_shape("the way in which a worker is asked for tokens")


SHIM = Shim(
    name="worker",
    exports={"WorkerBase": "base"},
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.sample_tokens",
        "vllm.v1.worker.worker_base:WorkerBase.initialize_cache",
    ),
    remedy="Derive from vllm_compat.WorkerBase.",
    detect=detect,
    shapes=(
        Shape("one_call", "<0.11.1", "bridged", "`execute_model` returns the tokens"),
        Shape("two_calls", ">=0.11.1,<0.18", "bridged", "`sample_tokens` returns the tokens"),
        Shape("no_counts", ">=0.18", "bridged", "and `initialize_cache` is never called"),
    ),
    bases=(
        BaseClass(
            "WorkerBase",
            "vllm.v1.worker.worker_base:WorkerBase",
            adapted=(
                "get_kv_cache_spec",
                "get_kv_cache_layer_configs",
                "get_supported_kv_cache_layouts",
                "initialize_cache",
                "execute_model",
                "sample_tokens",
            ),
        ),
    ),
    compared=(
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.POOLING),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.TENSOR_PARALLEL),
        Compared(Feature.STRUCTURED_OUTPUT),
    ),
    # A step, its output and the KVCacheConfig aren't translated: each goes on whole.
    records=(
        Record(
            "vllm.v1.kv_cache_interface:KVCacheLayerConfig",
            read=("spec",),
            passed_on=("manager_config", "is_draft"),
        ),
        # A spec of no layer gets full attention, so none of its fields may limit what is kept.
        Record(
            "vllm.v1.kv_cache_interface:AttentionSpec",
            passed_on=(
                *("block_size", "num_kv_heads", "head_size", "head_size_v", "dtype"),
                *("kv_quant_mode", "page_size_padded", "num_head_slots", "state_content_bytes"),
                *("block_stride_alignment", "indexes_kv_by_block_stride", "kv_head_major_slots"),
                *("tokens_per_state", "dcp_sharded", "max_tp_shards", "cache_role"),
                *("topk_buffer_width", "is_index_group_leader"),
            ),
            refused=("is_draft",),
        ),
        Record(
            "vllm.v1.kv_cache_interface:MLAAttentionSpec",
            passed_on=(
                *("cache_dtype_str", "alignment", "model_version", "compress_ratio"),
                "storage_block_size",
            ),
            refused=(
                *("sliding_window", "attention_chunk_size"),
                *("non_causal", "non_causal_multi_token_decode"),
            ),
        ),
    ),
)
