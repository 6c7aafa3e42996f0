"""Refuse a connector that relies on a call which this release can't make."""

from typing import Any

from ..._bridges.hints import name_set
from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.probes import has_parameter
from ..._core.version import installed_label
from ..common.lookups import find
from .specs import MODULE, UPSTREAM
from .upstream import is_called_by_vllm, overrides

# Other late hooks give metrics, or serve a feature that came with them, so no result needs them.
_NOT_EMULATED = (
    "bind_gpu_block_pool",
    "bind_kv_cache_manager",
    "build_connector_worker_meta",
    "get_handshake_metadata",
    "get_loaded_kv_cache_group_ids_for_prefix",
    "get_transfer_results",
    "has_pending_push_work",
    "has_unordered_loads",
    "requires_piecewise_for_cudagraph",
    "set_xfer_handshake_metadata",
    "set_xfer_handshake_metadata_pp_aware",
)


def refuse_old_preemption_hook(cls: Any) -> None:
    owner = next(base for base in cls.__mro__ if "handle_preemptions" in vars(base))
    is_own = owner is not resolve(UPSTREAM)
    if is_own and has_parameter(cls.handle_preemptions, "preempted_req_ids"):
        raise UsageError(
            f"{cls.__qualname__}.handle_preemptions takes preempted_req_ids, but gets the step's "
            "metadata on every release. Take kv_connector_metadata, and put the IDs in it."
        )


def refuse_uncalled_hooks(connector: Any) -> None:
    optional = name_set(connector.optional_hooks)
    uncalled = [
        hook
        for hook in _NOT_EMULATED
        if hasattr(connector, hook) and not is_called_by_vllm(hook) and hook not in optional
    ]
    if uncalled:
        raise UnsupportedError(
            f"{installed_label()} never calls {', '.join(uncalled)} of "
            f"{type(connector).__qualname__}. List a hook in the class's optional_hooks if the "
            "connector is right without that call."
        )


def refuse_unmarked_hybrid(connector: Any) -> None:
    if not hasattr(connector, "request_finished_all_groups") or connector._is_hybrid:
        return
    if not isinstance(connector, find(f"{MODULE}:SupportsHMA", default=())):
        raise UsageError(
            f"{type(connector).__qualname__}.request_finished_all_groups would never be called. "
            "Derive from vllm_compat.HybridKVConnectorBase."
        )


def refuse_late_preemption_hook(connector: Any) -> None:
    """A runner clears and copies such a model's blocks before it binds the step's metadata."""
    model = connector._vllm_config.model_config
    if model is None or not overrides(connector, "handle_preemptions"):
        return
    if model.is_hybrid or model.is_attention_free:
        raise UnsupportedError(
            f"{installed_label()} can't tell {type(connector).__qualname__} of "
            "preempted states of a hybrid model before they are overwritten. "
            "handle_preemptions needs vLLM 0.19 for this model."
        )
