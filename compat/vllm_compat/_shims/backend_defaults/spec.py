"""What `set_backend_defaults` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Switches


def detect() -> str:
    cache = import_first("vllm.config:CacheConfig")
    if has_field(cache, "user_specified_block_size"):
        return "flag"
    if getattr(cache(), "block_size", 0) is None:
        return "none"
    raise no_known_shape("a block size that the user left open")


SHIM = Shim(
    name="backend_defaults",
    exports={"set_backend_defaults": "defaults"},
    upstream=("vllm.config.cache:CacheConfig.user_specified_block_size",),
    remedy="Call vllm_compat.set_backend_defaults() in check_and_update_config.",
    detect=detect,
    shapes=(
        Shape("none", "<0.18", "bridged", "an unset block size is `None`"),
        Shape("flag", ">=0.18", "bridged", "vLLM replaces a block size the user didn't set"),
    ),
    plain=(
        PlainSpelling(
            ">=0.20,<0.31",
            "Set the fields yourself, and cache_config.user_specified_block_size too.",
        ),
    ),
    compared=(
        Compared(Feature.FULL_ATTENTION),
        Compared(Feature.STATE_SPACE),
        Compared(Feature.HYBRID),
        Compared(Feature.POOLING),
        Compared(Feature.DIFFUSION, ">=0.31", refused=">=0.31"),
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
    ),
    switches=Switches(
        stands_in_for=(
            "vllm.model_executor.models.config:MambaModelConfig",
            "vllm.model_executor.models.config:HybridAttentionMambaModelConfig",
        ),
        passed_on=("VLLM_ATTENTION_BACKEND", "VLLM_USE_V1"),  # vLLM's own alignment is called
    ),
)
