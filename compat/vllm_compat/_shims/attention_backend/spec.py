"""What `CustomAttentionBackend` bridges."""

from ..._bridges.resolving import resolve
from ..._core.signatures import Parameters
from ..declaration import BaseClass, Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    if hasattr(resolve("vllm.v1.attention.backend:AttentionBackend"), "accept_output_buffer"):
        return "opt_in"
    forward = Parameters.of(resolve("vllm.v1.attention.backend:AttentionImpl").forward)
    if "output" in forward.names and "output" not in forward.defaults:
        return "always"
    raise no_known_shape("the output buffer of AttentionImpl.forward")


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
