"""What `KVConnectorDriver` bridges."""

from ..._core.probes import has_parameter, import_first, module_exists
from ..declaration import Compared, Shape, Shim
from ..features import Feature

STATE = "vllm.distributed.kv_transfer.kv_transfer_state"
MIXIN = "vllm.v1.worker.kv_connector_model_runner_mixin"
# The GPU runner's twin holds results back for polls, which only that runner's output collects.
STEPPER = "vllm.v1.worker.cpu.kv_connector:ActiveKVConnector"


def detect() -> str:
    if not has_parameter(f"{STATE}:ensure_kv_transfer_initialized", "kv_cache_config"):
        return "no_config"
    if module_exists(MIXIN):
        return "mixin"
    import_first(STEPPER)
    return "stepper"


SHIM = Shim(
    name="kv_connector_driver",
    exports={"KVConnectorDriver": "driver", "KVConnectorStep": "step"},
    upstream=(
        f"{STATE}:ensure_kv_transfer_initialized",
        f"{MIXIN}:KVConnectorModelRunnerMixin",
        STEPPER,
    ),
    remedy="Call a connector's hooks through vllm_compat.KVConnectorDriver.",
    detect=detect,
    shapes=(
        Shape("no_config", "<0.11.1", "bridged", "the set-up takes no KV cache config"),
        Shape("mixin", ">=0.11.1,<0.34", "bridged", "`KVConnectorModelRunnerMixin`"),
        Shape("stepper", ">=0.34", "bridged", "`ActiveKVConnector`"),
    ),
    compared=(
        Compared(Feature.DEFAULTS),
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
    ),
)
