"""What `build_attention_metadata` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_field
from ..declaration import Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    metadata = resolve("vllm.v1.attention.backend:CommonAttentionMetadata")
    is_private = has_field(metadata, "_seq_lens_cpu")
    if has_field(metadata, "seq_lens_cpu_upper_bound"):
        return "both" if is_private else "upper_bound"
    return "private" if is_private else "fields"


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
)
