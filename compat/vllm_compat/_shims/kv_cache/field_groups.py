"""The fields of vLLM's KV cache records, grouped by what they decide, for the shims' lists."""

INTERFACE = "vllm.v1.kv_cache_interface"

# Of `KVCacheConfig`: where the memory lies, and how hits are found.
PLANNING = (
    *("kv_cache_tensors", "kv_cache_layout", "kv_tp_replicas", "needs_kv_cache_zeroing"),
    *("pipeline_stages", "global_kv_cache_groups"),
    *("hash_block_size", "cache_hit_alignment_tokens", "prefix_cache_retention_interval"),
    *("hisparse_host_num_blocks", "hisparse_host_block_stride", "hisparse_shared_host_pool"),
)

# Of a group: whose layers it holds, and whether a connector is asked to move them.
GROUP_PURPOSE = ("is_eagle_group", "enable_kv_transfer", "unprojected_specs")

# Of an attention spec, in any of its subclasses.
PAGE_SIZES = ("num_kv_heads", "head_size", "head_size_v")
PAGE_PACKING = (
    *("dtype", "cache_dtype_str", "kv_quant_mode", "tq_slot_size", "model_version"),
    *("num_head_slots", "kv_head_major_slots", "state_content_bytes", "tokens_per_state"),
    "storage_block_size",
)
PAGE_COMPRESSION = ("compress_ratio",)
PAGE_PLACEMENT = (
    *("page_size_padded", "alignment", "block_stride_alignment", "indexes_kv_by_block_stride"),
    *("max_tp_shards", "dcp_sharded"),
)
LAYER_PURPOSE = (
    *("is_draft", "non_causal", "non_causal_multi_token_decode", "bounded_replay", "sink_len"),
    *("cache_role", "is_index_group_leader", "topk_buffer_width"),
)
REACH = ("sliding_window", "extra_retained_tokens", "attention_chunk_size", "rswa_window")
