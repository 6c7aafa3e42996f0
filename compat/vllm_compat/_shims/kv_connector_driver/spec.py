"""What `KVConnectorDriver` bridges."""

from ..._core.probes import has_attribute, import_first, module_exists
from ..._core.signatures import Parameters
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..scheduled_step.records import STEP
from ..understanding import Record, Switches

STATE = "vllm.distributed.kv_transfer.kv_transfer_state"
MIXIN = "vllm.v1.worker.kv_connector_model_runner_mixin"
# The GPU runner's twin holds results back for polls, which only that runner's output collects.
STEPPER = "vllm.v1.worker.cpu.kv_connector:ActiveKVConnector"

_READ = (
    *("total_num_scheduled_tokens", "scheduled_new_reqs", "finished_req_ids"),
    *("preempted_req_ids", "kv_connector_metadata"),
)
_REFUSED = ("kv_checksum_scheduled",)  # only the GPU runner computes them
# The step goes whole to vLLM's code, and the runner has it too.
_PASSED_ON = tuple(sorted(STEP.listed.difference(_READ, _REFUSED)))


def detect() -> str:
    arguments = set(Parameters.of(import_first(f"{STATE}:ensure_kv_transfer_initialized")).names)
    if arguments == {"vllm_config"} and module_exists(MIXIN):
        return "no_config"
    if arguments != {"vllm_config", "kv_cache_config"}:
        raise no_known_shape("ensure_kv_transfer_initialized")
    if module_exists(MIXIN):
        return "mixin"
    if has_attribute(f"{STEPPER}.pre_forward") and has_attribute(f"{STEPPER}.post_forward"):
        return "stepper"
    raise no_known_shape("a model runner's code for calling a KV connector")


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
    records=(Record(STEP.address, read=_READ, passed_on=_PASSED_ON, refused=_REFUSED),),
    switches=Switches(
        stands_in_for=(
            "vllm.attention.layer:wait_for_kv_layer_from_connector",
            "vllm.attention.layer:maybe_save_kv_layer_to_connector",
            "vllm.attention.utils.kv_transfer_utils",
            "vllm.model_executor.layers.attention.kv_transfer_utils",
            "vllm.v1.worker.gpu.kv_connector",
        )
    ),
)
