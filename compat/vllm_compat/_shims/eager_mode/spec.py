"""What `disable_compilation` and `compilation_mode` bridge."""

from ..._core.probes import has_attribute, has_field, import_first
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Switches

IS_UNCHOSEN = "vllm.config.utils:is_runtime_default"


def detect() -> str:
    compilation = import_first("vllm.config:CompilationConfig")
    if has_field(compilation, "mode"):
        return "marked" if has_attribute(IS_UNCHOSEN) else "mode"
    if has_field(compilation, "level"):
        return "level"
    raise no_known_shape("the compilation mode")


SHIM = Shim(
    name="eager_mode",
    exports={
        "disable_compilation": "eager",
        "compilation_mode": "mode",
        "set_compilation_mode": "mode",
    },
    upstream=(
        "vllm.config.compilation:CompilationConfig.level",
        "vllm.config.compilation:CompilationConfig.mode",
    ),
    remedy=(
        "Call vllm_compat.compilation_mode() and set_compilation_mode(), or "
        "vllm_compat.disable_compilation(vllm_config) to turn compilation off."
    ),
    detect=detect,
    shapes=(
        Shape("level", "<0.11.1", "bridged", "`CompilationConfig.level`"),
        Shape("mode", ">=0.11.1,<0.36", "native", "`CompilationConfig.mode`"),
        Shape("marked", ">=0.36", "bridged", "an unchosen mode is a `RuntimeDefault`"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.POOLING),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.TENSOR_PARALLEL),
    ),
    switches=Switches(
        stands_in_for=(
            "vllm.config:VllmConfig.__post_init__",
            "vllm.config.vllm:VllmConfig.__post_init__",
        ),
        # vLLM acts on each by itself, and `enforce_eager` doesn't change how.
        irrelevant=(
            *("VLLM_ALL2ALL_BACKEND", "VLLM_ALLOW_CHUNKED_LOCAL_ATTN_WITH_HYBRID_KV_CACHE"),
            *("VLLM_BATCH_INVARIANT", "VLLM_DEBUG_DUMP_PATH", "VLLM_USE_BREAKABLE_CUDAGRAPH"),
            *("VLLM_USE_V1", "VLLM_USE_V2_MODEL_RUNNER"),
        ),
    ),
)
