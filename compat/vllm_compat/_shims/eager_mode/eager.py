"""Turn vLLM's compilation off."""

from typing import Any

from ..._core.probes import import_first
from .spec import SHIM


def disable_compilation(vllm_config: Any) -> None:
    """Run the model eagerly, with the backend's own ops. Call it in `check_and_update_config`."""
    compilation = vllm_config.compilation_config
    if vllm_config.model_config is not None:
        vllm_config.model_config.enforce_eager = True
    if SHIM.found() == "mode":
        compilation.mode = import_first("vllm.config:CompilationMode").NONE
    else:
        compilation.level = 0
    compilation.cudagraph_mode = import_first("vllm.config:CUDAGraphMode").NONE
    # Expecting Inductor to fuse the native ops, vLLM has already switched overrides off.
    compilation.custom_ops = ["all", *(op for op in compilation.custom_ops if op[0] in "+-")]
