"""What `model_runner_output` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    output = import_first("vllm.v1.outputs:ModelRunnerOutput")
    tokens = str(output.__annotations__.get("sampled_token_ids"))
    is_indexed = has_field(output, "req_id_to_index")
    if tokens == "list[list[int]]" and has_field(output, "req_ids"):
        return "indexed" if is_indexed else "plain"
    if tokens == "list[numpy.ndarray]" and is_indexed:
        return "arrays"
    raise no_known_shape("ModelRunnerOutput")


SHIM = Shim(
    name="model_runner_output",
    exports={"model_runner_output": "output"},
    upstream=("vllm.v1.outputs:ModelRunnerOutput",),
    remedy="Build it with vllm_compat.model_runner_output().",
    builds={"model_runner_output": "vllm.v1.outputs:ModelRunnerOutput"},
    detect=detect,
    shapes=(
        Shape("indexed", "<0.34,!=0.11.1,!=0.11.2", "bridged", "needs `req_id_to_index`"),
        Shape("arrays", ">=0.11.1,<0.12", "bridged", "sampled tokens are NumPy arrays"),
        Shape("plain", ">=0.34", "native", "no `req_id_to_index`"),
    ),
    plain=(
        PlainSpelling(
            ">=0.12,<0.34", "Build vllm.v1.outputs.ModelRunnerOutput, with req_id_to_index."
        ),
        PlainSpelling(">=0.34", "Build vllm.v1.outputs.ModelRunnerOutput."),
    ),
    compared=(
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.POOLING),
        Compared(Feature.SPECULATIVE),
    ),
)
