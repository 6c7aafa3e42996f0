"""What `disable_compilation` and `compilation_mode` bridge. Each shape's key is the field."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    return "mode" if has_field(import_first("vllm.config:CompilationConfig"), "mode") else "level"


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
        Shape("mode", ">=0.11.1", "native", "`CompilationConfig.mode`"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.POOLING),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.TENSOR_PARALLEL),
    ),
)
