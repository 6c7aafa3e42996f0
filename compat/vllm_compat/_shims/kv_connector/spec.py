"""What `KVConnectorBase` bridges."""

from ..._core.probes import has_parameter, import_first
from ..._core.signatures import Parameters
from ..declaration import BaseClass, Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature

MODULE = "vllm.distributed.kv_transfer.kv_connector.v1.base"
UPSTREAM = f"{MODULE}:KVConnectorBase_V1"
_ADAPTED = (
    *("__init__", "_kv_cache_config", "_kv_transfer_config", "has_connector_metadata"),
    *("on_new_request", "on_kv_cache_ready", "handle_preemptions", "finish_forward"),
    "get_block_ids_with_load_errors",
)
_RELAYED = {"__init__": ("kv_cache_config",)}


def detect() -> str:
    connector = import_first(UPSTREAM)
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


SHIM = Shim(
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
    detect=detect,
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
    compared=(
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.SLIDING_WINDOW),
        Compared(Feature.FAILED_KV_LOADS, refused="<0.11.1"),
        Compared(Feature.PREEMPTED_STATES, refused="<0.19"),
    ),
)
