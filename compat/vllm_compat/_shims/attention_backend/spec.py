"""What `CustomAttentionBackend` bridges."""

from ..._bridges.resolving import resolve
from ..declaration import BaseClass, Compared, PlainSpelling, Shape, Shim
from ..features import Feature


def detect() -> str:
    backend = resolve("vllm.v1.attention.backend:AttentionBackend")
    return "opt_in" if hasattr(backend, "accept_output_buffer") else "always"


SHIM = Shim(
    name="attention_backend",
    exports={"CustomAttentionBackend": "base"},
    upstream=("vllm.v1.attention.backend:AttentionBackend.accept_output_buffer",),
    remedy="Derive from vllm_compat.CustomAttentionBackend.",
    detect=detect,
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
    compared=(Compared(Feature.FULL_ATTENTION),),
)
