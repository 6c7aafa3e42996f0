"""What `uses_v2_model_runner` bridges."""

from ..._core.probes import has_attribute, has_module, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Switches


def detect() -> str:
    if has_attribute("vllm.config:VllmConfig", "use_v2_model_runner"):
        return "property"
    if "VLLM_USE_V2_MODEL_RUNNER" in import_first("vllm.envs").environment_variables:
        return "variable"
    has_v1 = has_module("vllm.v1.worker.gpu_model_runner")
    has_v2 = has_module("vllm.v1.worker.gpu.model_runner")
    if has_v1 == has_v2:
        raise no_known_shape("the choice of a model runner")
    return "only_v1" if has_v1 else "only_v2"


SHIM = Shim(
    name="model_runner",
    exports={"uses_v2_model_runner": "policy", "set_model_runner_policy": "policy"},
    upstream=(
        "vllm.config.vllm:VllmConfig.use_v2_model_runner",
        "vllm.envs:VLLM_USE_V2_MODEL_RUNNER",
    ),
    remedy="Ask vllm_compat.uses_v2_model_runner(vllm_config).",
    detect=detect,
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
    compared=(
        Compared(Feature.RUNNER_V1, releases="<0.34"),
        Compared(Feature.RUNNER_V2, releases=">=0.12"),
        Compared(Feature.POOLING),
        Compared(Feature.SPECULATIVE),
        Compared(Feature.TENSOR_PARALLEL),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.DATA_PARALLEL),
        Compared(Feature.FORK),
        Compared(Feature.SPAWN),
    ),
    switches=Switches(
        stands_in_for=("vllm.config.vllm:VllmConfig.use_v2_model_runner",),
        read=("VLLM_USE_V2_MODEL_RUNNER",),
    ),
)
