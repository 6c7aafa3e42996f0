"""What the platform's shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute, has_field, import_first
from ..common.declaration import PlainSpelling, Shape, Shim, no_known_shape
from ..common.lookups import exists
from ..common.understanding import Switches


def _detect_backend_defaults() -> str:
    cache = resolve("vllm.config:CacheConfig")
    if has_field(cache, "user_specified_block_size"):
        return "flag"
    if getattr(cache(), "block_size", 0) is None:
        return "none"
    raise no_known_shape("a block size that the user left open")


BACKEND_DEFAULTS = Shim(
    name="backend_defaults",
    exports={"set_backend_defaults": "backend_defaults"},
    upstream=("vllm.config.cache:CacheConfig.user_specified_block_size",),
    remedy="Call vllm_compat.set_backend_defaults() in check_and_update_config.",
    detect=_detect_backend_defaults,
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
    switches=Switches(
        stands_in_for=(
            "vllm.model_executor.models.config:MambaModelConfig",
            "vllm.model_executor.models.config:HybridAttentionMambaModelConfig",
        ),
        passed_on=("VLLM_ATTENTION_BACKEND", "VLLM_USE_V1"),  # vLLM's own alignment is called
    ),
)


IS_UNCHOSEN = "vllm.config.utils:is_runtime_default"


def _detect_eager_mode() -> str:
    compilation = resolve("vllm.config:CompilationConfig")
    if has_field(compilation, "mode"):
        return "marked" if exists(IS_UNCHOSEN) else "mode"
    if has_field(compilation, "level"):
        return "level"
    raise no_known_shape("the compilation mode")


EAGER_MODE = Shim(
    name="eager_mode",
    exports={
        "disable_compilation": "eager",
        "compilation_mode": "compilation_mode",
        "set_compilation_mode": "compilation_mode",
    },
    upstream=(
        "vllm.config.compilation:CompilationConfig.level",
        "vllm.config.compilation:CompilationConfig.mode",
    ),
    remedy=(
        "Call vllm_compat.compilation_mode() and set_compilation_mode(), or "
        "vllm_compat.disable_compilation(vllm_config) to turn compilation off."
    ),
    detect=_detect_eager_mode,
    shapes=(
        Shape("level", "<0.11.1", "bridged", "`CompilationConfig.level`"),
        Shape("mode", ">=0.11.1,<0.36", "native", "`CompilationConfig.mode`"),
        Shape("marked", ">=0.36", "bridged", "an unchosen mode is a `RuntimeDefault`"),
    ),
    switches=Switches(
        stands_in_for=("vllm.config.vllm:VllmConfig.__post_init__",),
        # vLLM acts on each by itself, and `enforce_eager` doesn't change how.
        irrelevant=(
            *("VLLM_ALL2ALL_BACKEND", "VLLM_ALLOW_CHUNKED_LOCAL_ATTN_WITH_HYBRID_KV_CACHE"),
            *("VLLM_BATCH_INVARIANT", "VLLM_DEBUG_DUMP_PATH", "VLLM_USE_BREAKABLE_CUDAGRAPH"),
            *("VLLM_USE_V1", "VLLM_USE_V2_MODEL_RUNNER"),
        ),
    ),
)


def _detect_model_runner() -> str:
    if has_attribute(resolve("vllm.config:VllmConfig"), "use_v2_model_runner"):
        return "property"
    if "VLLM_USE_V2_MODEL_RUNNER" in import_first("vllm.envs").environment_variables:
        return "variable"
    has_v1 = exists("vllm.v1.worker.gpu_model_runner")
    has_v2 = exists("vllm.v1.worker.gpu.model_runner")
    if has_v1 == has_v2:
        raise no_known_shape("the choice of a model runner")
    return "only_v1" if has_v1 else "only_v2"


MODEL_RUNNER = Shim(
    name="model_runner",
    exports={"uses_v2_model_runner": "model_runner", "set_model_runner_policy": "model_runner"},
    upstream=(
        "vllm.config.vllm:VllmConfig.use_v2_model_runner",
        "vllm.envs:VLLM_USE_V2_MODEL_RUNNER",
    ),
    remedy="Ask vllm_compat.uses_v2_model_runner(vllm_config).",
    detect=_detect_model_runner,
    shapes=(
        Shape("only_v1", "<0.12", "bridged", "only V1"),
        Shape("variable", ">=0.12,<0.22", "bridged", "one variable chooses for the process"),
        Shape("property", ">=0.22,<0.34", "bridged", "each config chooses"),
        Shape("only_v2", ">=0.34", "bridged", "only V2"),
    ),
    plain=(
        PlainSpelling("<0.12", "It is always V1."),
        PlainSpelling(">=0.34", "It is always V2."),
    ),
    switches=Switches(
        stands_in_for=("vllm.config.vllm:VllmConfig.use_v2_model_runner",),
        read=("VLLM_USE_V2_MODEL_RUNNER",),
    ),
)
