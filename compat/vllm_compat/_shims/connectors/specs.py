"""What the connectors' shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_parameter
from ..._core.signatures import Parameters
from ..common.declaration import BaseClass, PlainSpelling, Shape, Shim, no_known_shape
from ..common.lookups import exists
from ..common.understanding import Record, Switches
from ..scheduler.specs import detect_resumption
from .step_fields import RECORDS, STEP

MODULE = "vllm.distributed.kv_transfer.kv_connector.v1.base"
UPSTREAM = f"{MODULE}:KVConnectorBase_V1"
_ADAPTED = (
    *("__init__", "_kv_cache_config", "_kv_transfer_config", "has_connector_metadata"),
    *("on_new_request", "on_kv_cache_ready", "handle_preemptions", "finish_forward"),
    "get_block_ids_with_load_errors",
)
_RELAYED = {"__init__": ("kv_cache_config",)}


def _detect_kv_connector() -> str:
    connector = resolve(UPSTREAM)
    arguments = set(Parameters.of(connector).names)
    preemptions = getattr(connector, "handle_preemptions", None)
    if arguments == {"vllm_config", "role"} and preemptions is None:
        return "no_config"
    if arguments != {"vllm_config", "role", "kv_cache_config"}:
        raise no_known_shape("the constructor of KVConnectorBase_V1")
    if preemptions is None:
        if not hasattr(connector, "finish_forward"):  # or the hook has left, and isn't yet to come
            return "config"
    elif has_parameter(preemptions, "preempted_req_ids"):
        return "preempted_ids"
    elif has_parameter(preemptions, "kv_connector_metadata"):
        return "all_hooks" if hasattr(connector, "on_kv_cache_ready") else "preempted_metadata"
    raise no_known_shape("KVConnectorBase_V1.handle_preemptions")


KV_CONNECTOR = Shim(
    name="kv_connector",
    exports={"KVConnectorBase": "base", "HybridKVConnectorBase": "hybrid"},
    upstream=(
        f"{UPSTREAM}.__init__",
        f"{UPSTREAM}.handle_preemptions",
        f"{UPSTREAM}.on_new_request",
        f"{UPSTREAM}.on_kv_cache_ready",
        f"{UPSTREAM}.finish_forward",
        f"{MODULE}:SupportsHMA",
    ),
    remedy="Derive from vllm_compat.KVConnectorBase or vllm_compat.HybridKVConnectorBase.",
    detect=_detect_kv_connector,
    shapes=(
        Shape("no_config", "<0.11.1", "bridged", "no `kv_cache_config` or `SupportsHMA`"),
        Shape("config", ">=0.11.1,<0.14", "bridged", "no `handle_preemptions`"),
        Shape("preempted_ids", ">=0.14,<0.19", "bridged", "it gets request IDs"),
        Shape("preempted_metadata", ">=0.19,<0.35", "bridged", "it gets the step's metadata"),
        Shape("all_hooks", ">=0.35", "native", "also `on_kv_cache_ready`"),
    ),
    plain=(PlainSpelling(">=0.35", "Derive from vLLM's KVConnectorBase_V1."),),
    bases=(
        BaseClass("KVConnectorBase", UPSTREAM, adapted=_ADAPTED, relayed=_RELAYED),
        BaseClass(
            "HybridKVConnectorBase",
            UPSTREAM,
            adapted=(*_ADAPTED, "request_finished_all_groups"),
            relayed=_RELAYED,
        ),
    ),
)


SCHEDULED_STEP = Shim(
    name="scheduled_step",
    exports={
        "StepTracker": "step_tracker",
        "ScheduledStep": "scheduled_step",
        "ScheduledRequest": "scheduled_step",
    },
    upstream=(
        "vllm.v1.core.sched.output:CachedRequestData.resumed_from_preemption",
        "vllm.v1.core.sched.output:CachedRequestData.resumed_req_ids",
    ),
    remedy="If you need no tokens, read scheduler output through vllm_compat.StepTracker.",
    detect=detect_resumption,
    shapes=(
        Shape("flags", "<0.11.1", "bridged", "a flag marks a resumed request"),
        Shape("ids", ">=0.11.1,<0.34", "bridged", "a set does, or runner V2 gets it as new"),
        Shape("resent", ">=0.34", "bridged", "it always comes as new"),
    ),
    records=RECORDS,
)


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


def _detect_kv_connector_driver() -> str:
    arguments = set(Parameters.of(resolve(f"{STATE}:ensure_kv_transfer_initialized")).names)
    if arguments == {"vllm_config"} and exists(MIXIN):
        return "no_config"
    if arguments != {"vllm_config", "kv_cache_config"}:
        raise no_known_shape("ensure_kv_transfer_initialized")
    if exists(MIXIN):
        return "mixin"
    if exists(f"{STEPPER}.pre_forward") and exists(f"{STEPPER}.post_forward"):
        return "stepper"
    raise no_known_shape("a model runner's code for calling a KV connector")


KV_CONNECTOR_DRIVER = Shim(
    name="kv_connector_driver",
    exports={"KVConnectorDriver": "driver", "KVConnectorStep": "driver_step"},
    upstream=(
        f"{STATE}:ensure_kv_transfer_initialized",
        f"{MIXIN}:KVConnectorModelRunnerMixin",
        STEPPER,
    ),
    remedy="Call a connector's hooks through vllm_compat.KVConnectorDriver.",
    detect=_detect_kv_connector_driver,
    shapes=(
        Shape("no_config", "<0.11.1", "bridged", "the set-up takes no KV cache config"),
        Shape("mixin", ">=0.11.1,<0.34", "bridged", "`KVConnectorModelRunnerMixin`"),
        Shape("stepper", ">=0.34", "bridged", "`ActiveKVConnector`"),
    ),
    records=(Record(STEP.address, read=_READ, passed_on=_PASSED_ON, refused=_REFUSED),),
    switches=Switches(
        stands_in_for=(
            "vllm.attention.layer:wait_for_kv_layer_from_connector",
            "vllm.attention.layer:maybe_save_kv_layer_to_connector",
            "vllm.model_executor.layers.attention.kv_transfer_utils",
            "vllm.v1.worker.gpu.kv_connector",
        )
    ),
)
