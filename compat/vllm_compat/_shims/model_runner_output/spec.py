"""What `model_runner_output` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim
from ..features import Feature


def detect() -> str:
    output = import_first("vllm.v1.outputs:ModelRunnerOutput")
    if "ndarray" in str(output.__annotations__["sampled_token_ids"]):
        return "arrays"
    return "indexed" if has_field(output, "req_id_to_index") else "plain"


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
