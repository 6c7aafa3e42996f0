"""What `WorkerBase` bridges."""

from ..._core.probes import import_first
from ..declaration import BaseClass, Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    worker = import_first("vllm.v1.worker.worker_base:WorkerBase")
    if not hasattr(worker, "sample_tokens"):
        return "one_call"
    return "two_calls" if hasattr(worker, "initialize_cache") else "no_counts"


SHIM = Shim(
    name="worker",
    exports={"WorkerBase": "base"},
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.sample_tokens",
        "vllm.v1.worker.worker_base:WorkerBase.initialize_cache",
    ),
    remedy="Derive from vllm_compat.WorkerBase.",
    detect=detect,
    shapes=(
        Shape("one_call", "<0.11.1", "bridged", "`execute_model` returns the tokens"),
        Shape("two_calls", ">=0.11.1,<0.18", "bridged", "`sample_tokens` returns the tokens"),
        Shape("no_counts", ">=0.18", "bridged", "and `initialize_cache` is never called"),
    ),
    bases=(
        BaseClass(
            "WorkerBase",
            "vllm.v1.worker.worker_base:WorkerBase",
            adapted=(
                "get_kv_cache_spec",
                "get_kv_cache_layer_configs",
                "get_supported_kv_cache_layouts",
                "initialize_cache",
                "execute_model",
                "sample_tokens",
            ),
        ),
    ),
    compared=(
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.POOLING),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.TENSOR_PARALLEL),
        Compared(Feature.STRUCTURED_OUTPUT),
    ),
)
