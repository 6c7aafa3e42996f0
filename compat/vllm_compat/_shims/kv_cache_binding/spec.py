"""What `bind_kv_cache` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import mentions
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Switches


def detect() -> str:
    layer = resolve("vllm.attention.layer:Attention")
    if hasattr(layer, "bind_kv_cache"):
        return "method"
    if not mentions(layer.__init__, "kv_cache"):
        raise no_known_shape("an attention layer's hold on its KV cache")
    # Only a worker can build a layer. Its constructor makes one placeholder for each stage.
    return "list" if mentions(layer.__init__, "pipeline_parallel_size") else "tensor"


SHIM = Shim(
    name="kv_cache_binding",
    exports={"bind_kv_cache": "binding"},
    upstream=("vllm.model_executor.layers.attention.attention:Attention.kv_cache",),
    remedy="Call vllm_compat.bind_kv_cache(layer=..., cache=...).",
    detect=detect,
    shapes=(
        Shape("list", "<0.19", "bridged", "a list of one tensor per virtual engine"),
        Shape("tensor", ">=0.19,<0.27", "native", "a tensor"),
        Shape("method", ">=0.27", "native", "each layer's `bind_kv_cache`"),
    ),
    plain=(
        PlainSpelling("<0.19", "layer.kv_cache = [cache]"),
        PlainSpelling(">=0.19,<0.27", "layer.kv_cache = cache"),
        PlainSpelling(">=0.27", "layer.bind_kv_cache(cache)"),
    ),
    compared=(
        Compared(Feature.FULL_ATTENTION),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.MLA),
        Compared(Feature.STATE_SPACE),
        Compared(Feature.HYBRID),
    ),
    switches=Switches(stands_in_for=("vllm.v1.worker.utils:bind_kv_cache",)),
)
