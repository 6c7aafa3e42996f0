"""What `WorkerBase` bridges."""

from ..._core.probes import import_first
from ..declaration import BaseClass, Shape, Shim


def detect() -> str:
    worker = import_first("vllm.v1.worker.worker_base:WorkerBase")
    return "two_calls" if hasattr(worker, "sample_tokens") else "one_call"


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
        Shape("two_calls", ">=0.11.1", "bridged", "`sample_tokens` returns the tokens"),
    ),
    bases=(
        BaseClass(
            "WorkerBase",
            "vllm.v1.worker.worker_base:WorkerBase",
            adapted=(
                "get_kv_cache_spec",
                "get_kv_cache_layer_configs",
                "initialize_cache",
                "execute_model",
                "sample_tokens",
            ),
        ),
    ),
)
