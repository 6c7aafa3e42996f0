"""What `build_attention_metadata` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_field
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record, Switches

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


def detect() -> str:
    metadata = resolve("vllm.v1.attention.backend:CommonAttentionMetadata")
    is_private = has_field(metadata, "_seq_lens_cpu")
    if has_field(metadata, "seq_lens_cpu_upper_bound"):
        return "both" if is_private else "upper_bound"
    if is_private:
        return "private"
    if has_field(metadata, "seq_lens_cpu"):
        return "fields"
    raise no_known_shape("CommonAttentionMetadata")


SHIM = Shim(
    name="attention_metadata",
    exports={"build_attention_metadata": "metadata", "unpad_attention_metadata": "metadata"},
    upstream=(
        "vllm.v1.attention.backend:CommonAttentionMetadata.__init__",
        "vllm.v1.attention.backend:CommonAttentionMetadata.seq_lens_cpu",
        "vllm.v1.attention.backend:CommonAttentionMetadata.seq_lens_cpu_upper_bound",
        "vllm.v1.attention.backend:CommonAttentionMetadata.unpadded",
    ),
    remedy="Use vllm_compat.build_attention_metadata() and unpad_attention_metadata().",
    detect=detect,
    shapes=(
        Shape("fields", "<0.13", "bridged", "`seq_lens_cpu` is a field"),
        Shape("private", ">=0.13,<0.20", "bridged", "it is a property that may sync"),
        Shape("both", ">=0.20,<0.30", "bridged", "also `seq_lens_cpu_upper_bound`"),
        Shape("upper_bound", ">=0.30", "bridged", "only the upper bound"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.CROSS_ATTENTION),
        Compared(Feature.CONTEXT_PARALLEL, releases=">=0.11.1"),
    ),
    records=(
        Record(
            "vllm.v1.attention.backend:CommonAttentionMetadata",
            read=(*CUTS, "num_reqs", "num_actual_tokens"),
            # vLLM's own `unpadded` keeps these too.
            passed_on=("max_query_len", "max_seq_len", "num_logits_indices", "max_logits_per_req"),
        ),
    ),
    switches=Switches(
        stands_in_for=(
            "vllm.v1.attention.backend:CommonAttentionMetadata",
            "vllm.v1.attention.backends.utils:CommonAttentionMetadata",
        ),
    ),
)
