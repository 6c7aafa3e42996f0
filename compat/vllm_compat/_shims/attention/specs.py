"""What the attention shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_field, has_parameter
from ..._core.signatures import Parameters
from ..common.declaration import BaseClass, PlainSpelling, Shape, Shim, no_known_shape
from ..common.understanding import Record, Switches


def _detect_attention_selector() -> str:
    hook = resolve("vllm.platforms.interface:Platform.get_attn_backend_cls")
    if has_parameter(hook, "attn_selector_config"):
        return "num_heads" if has_parameter(hook, "num_heads") else "config"
    if has_parameter(hook, "head_size"):
        return "loose"
    raise no_known_shape("Platform.get_attn_backend_cls")


ATTENTION_SELECTOR = Shim(
    name="attention_selector",
    exports={"attention_selector": "selector", "AttentionRequest": "selector"},
    upstream=("vllm.platforms.interface:Platform.get_attn_backend_cls",),
    remedy="Decorate it with vllm_compat.attention_selector.",
    detect=_detect_attention_selector,
    shapes=(
        Shape("loose", "<0.13", "bridged", "loose arguments"),
        Shape("config", ">=0.13,<0.17", "bridged", "`attn_selector_config`"),
        Shape("num_heads", ">=0.17", "native", "`attn_selector_config` and `num_heads`"),
    ),
    plain=(
        PlainSpelling(
            ">=0.17", "Take (cls, selected_backend, attn_selector_config, num_heads=None)."
        ),
    ),
    records=(
        Record(
            "vllm.v1.attention.selector:AttentionSelectorConfig",
            read=("head_size", "dtype", "kv_cache_dtype", "block_size", "attn_type"),
            passed_on=(  # as the request's features
                *("use_mla", "has_sink", "use_sparse", "use_mm_prefix", "use_non_causal"),
                *("use_per_head_quant_scales", "use_batch_invariant", "use_kv_connector"),
                *("has_sliding_window", "use_pcp", "use_dcp", "use_adaptive_verification"),
                *("use_rswa", "use_hisparse"),
            ),
        ),
    ),
)


def _detect_attention_backend() -> str:
    if hasattr(resolve("vllm.v1.attention.backend:AttentionBackend"), "accept_output_buffer"):
        return "opt_in"
    forward = Parameters.of(resolve("vllm.v1.attention.backend:AttentionImpl").forward)
    if "output" in forward.names and "output" not in forward.defaults:
        return "always"
    raise no_known_shape("the output buffer of AttentionImpl.forward")


ATTENTION_BACKEND = Shim(
    name="attention_backend",
    exports={"CustomAttentionBackend": "backend"},
    upstream=("vllm.v1.attention.backend:AttentionBackend.accept_output_buffer",),
    remedy="Derive from vllm_compat.CustomAttentionBackend.",
    detect=_detect_attention_backend,
    shapes=(
        Shape("opt_in", "<0.20", "bridged", "an output buffer is opt-in"),
        Shape("always", ">=0.20", "native", "`forward` always gets an output buffer"),
    ),
    plain=(
        PlainSpelling(
            ">=0.20", "Derive from vLLM's AttentionBackend, and return 'CUSTOM' from get_name()."
        ),
    ),
    bases=(
        BaseClass(
            "CustomAttentionBackend",
            "vllm.v1.attention.backend:AttentionBackend",
            adapted=("get_name", "accept_output_buffer"),
        ),
    ),
)


# How each of vLLM's own arrays and dictionaries is cut, over all the releases.
CUTS = {
    **dict.fromkeys(
        (
            *("seq_lens", "seq_lens_cpu", "_seq_lens_cpu", "seq_lens_cpu_upper_bound"),
            *("num_computed_tokens_cpu", "_num_computed_tokens_cpu", "block_table_tensor"),
            *("encoder_seq_lens", "encoder_seq_lens_cpu", "causal", "is_prefilling", "req_idx"),
            *("dcp_local_seq_lens", "dcp_local_seq_lens_cpu", "dcp_local_seq_lens_cpu_upper_bound"),
            *("rswa_prefix_lens", "replayssm_decode_base_cpu"),
        ),
        "per_request",
    ),
    **dict.fromkeys(("query_start_loc", "query_start_loc_cpu"), "boundaries"),
    **dict.fromkeys(("_num_computed_tokens_cache", "_token_to_req_indices_cache"), "cache"),
    "slot_mapping": "per_token",
    "positions": "positions",
    "logits_indices_padded": "unsliced",
    "mm_req_doc_ranges": "per_request",
    "mamba_prefill_checkpoints": "per_request_or_none",
}


def _detect_attention_metadata() -> str:
    metadata = resolve("vllm.v1.attention.backend:CommonAttentionMetadata")
    is_private = has_field(metadata, "_seq_lens_cpu")
    if has_field(metadata, "seq_lens_cpu_upper_bound"):
        return "both" if is_private else "upper_bound"
    if is_private:
        return "private"
    if has_field(metadata, "seq_lens_cpu"):
        return "fields"
    raise no_known_shape("CommonAttentionMetadata")


ATTENTION_METADATA = Shim(
    name="attention_metadata",
    exports={"build_attention_metadata": "metadata", "unpad_attention_metadata": "metadata"},
    upstream=(
        "vllm.v1.attention.backend:CommonAttentionMetadata.__init__",
        "vllm.v1.attention.backend:CommonAttentionMetadata.seq_lens_cpu",
        "vllm.v1.attention.backend:CommonAttentionMetadata.seq_lens_cpu_upper_bound",
        "vllm.v1.attention.backend:CommonAttentionMetadata.unpadded",
    ),
    remedy="Use vllm_compat.build_attention_metadata() and unpad_attention_metadata().",
    detect=_detect_attention_metadata,
    shapes=(
        Shape("fields", "<0.13", "bridged", "`seq_lens_cpu` is a field"),
        Shape("private", ">=0.13,<0.20", "bridged", "it is a property that may sync"),
        Shape("both", ">=0.20,<0.30", "bridged", "also `seq_lens_cpu_upper_bound`"),
        Shape("upper_bound", ">=0.30", "bridged", "only the upper bound"),
    ),
    records=(
        Record(
            "vllm.v1.attention.backend:CommonAttentionMetadata",
            read=(*CUTS, "num_reqs", "num_actual_tokens"),
            # vLLM's own `unpadded` keeps these too.
            passed_on=("max_query_len", "max_seq_len", "num_logits_indices", "max_logits_per_req"),
        ),
    ),
    switches=Switches(stands_in_for=("vllm.v1.attention.backend:CommonAttentionMetadata",)),
)
