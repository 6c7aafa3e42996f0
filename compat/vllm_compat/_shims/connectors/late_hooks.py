"""Make the calls that later releases added, from the calls that every release makes."""

from collections.abc import Callable
from typing import Any

from ..._core.errors import UnsupportedError
from ..._core.signatures import Parameters
from ..._core.version import installed_label
from ..worker.hooks import intercept
from .refusals import refuse_late_preemption_hook
from .specs import KV_CONNECTOR
from .upstream import is_called_by_vllm, overrides

Method = Callable[..., Any]
_NEW_REQUEST_HOOKS = ("get_num_new_matched_tokens", "update_state_after_alloc")


def supply_late_hooks(connector: Any) -> None:
    if not Parameters.of(connector.start_load_kv).takes_kwargs:
        intercept(connector, "start_load_kv", _without_undeclared_options(connector))
    if KV_CONNECTOR.found() == "all_hooks":
        return
    _Steps().attach(connector)
    _Requests().attach(connector)
    _Registration().attach(connector)


def _without_undeclared_options(connector: Any) -> Method:
    """From 0.30 vLLM's runner also describes its batch, for the connectors that want that."""
    declared = Parameters.of(connector.start_load_kv).names

    def start_load_kv(connector: Any, method: Method, *args: Any, **options: Any) -> None:
        method(*args, **{name: value for name, value in options.items() if name in declared})

    return start_load_kv


class _Registration:
    def __init__(self) -> None:
        self._is_announced = False

    def attach(self, connector: Any) -> None:
        for hook in ("register_kv_caches", "register_cross_layers_kv_cache"):
            if is_called_by_vllm(hook):
                intercept(connector, hook, self._register)

    def _register(self, connector: Any, method: Method, *args: Any, **kwargs: Any) -> None:
        is_first, self._is_announced = not self._is_announced, True  # one may call the other
        method(*args, **kwargs)
        if is_first:
            connector.on_kv_cache_ready()


class _Steps:
    """The worker's side: each step gets each hook once."""

    def __init__(self) -> None:
        self._tells_of_preemptions = KV_CONNECTOR.found() != "preempted_metadata"
        self._checks_loads = not is_called_by_vllm("get_block_ids_with_load_errors")
        self._owes_finish_forward = self._owes_wait_for_save = False

    def attach(self, connector: Any) -> None:
        if self._tells_of_preemptions:
            refuse_late_preemption_hook(connector)
            intercept(connector, "handle_preemptions", self._handle_preemptions)
        intercept(connector, "bind_connector_metadata", self._bind)
        intercept(connector, "finish_forward", self._finish_forward)
        intercept(connector, "wait_for_save", self._wait_for_save)
        intercept(connector, "get_finished", self._get_finished)
        intercept(connector, "clear_connector_metadata", self._clear)

    def _handle_preemptions(
        self, connector: Any, method: Method, kv_connector_metadata: Any
    ) -> None:
        """From 0.14 to 0.18 vLLM passes a set of IDs, which the override doesn't take."""
        if not isinstance(kv_connector_metadata, set):
            method(kv_connector_metadata)

    def _bind(self, connector: Any, method: Method, connector_metadata: Any) -> None:
        if self._tells_of_preemptions:
            connector.handle_preemptions(connector_metadata)
        method(connector_metadata)
        self._owes_finish_forward = self._owes_wait_for_save = True

    def _finish_forward(self, connector: Any, method: Method) -> None:
        self._owes_finish_forward = False
        method()

    def _end_forward(self, connector: Any) -> None:
        if self._owes_finish_forward:  # only runner V2 calls it, and only from 0.30
            connector.finish_forward()

    def _wait_for_save(self, connector: Any, method: Method) -> None:
        self._end_forward(connector)
        self._owes_wait_for_save = False
        method()

    def _get_finished(self, connector: Any, method: Method, finished_req_ids: set[str]) -> Any:
        self._end_forward(connector)
        finished = method(finished_req_ids)
        if self._checks_loads and (failed := connector.get_block_ids_with_load_errors()):
            raise UnsupportedError(
                f"{type(connector).__qualname__} couldn't load the blocks {sorted(failed)}, and "
                f"{installed_label()} can't recover from failed KV loads."
            )
        return finished

    def _clear(self, connector: Any, method: Method) -> None:
        if self._owes_wait_for_save:  # a step with no tokens, before 0.31
            connector.wait_for_save()
        method()


class _Requests:
    """The scheduler's side."""

    def __init__(self) -> None:
        self._announces = False
        self._announced: set[str] = set()
        self._is_finishing = False

    def attach(self, connector: Any) -> None:
        if overrides(connector, "on_new_request") and not is_called_by_vllm("on_new_request"):
            self._announces = True
            for hook in _NEW_REQUEST_HOOKS:
                intercept(connector, hook, self._with_announcement)
        if self._announces or _lacks_groups(connector):
            intercept(connector, "request_finished", self._finish_one_group)
        if self._announces and hasattr(connector, "request_finished_all_groups"):
            intercept(connector, "request_finished_all_groups", self._finish)

    def _with_announcement(
        self, connector: Any, method: Method, request: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if self._announces and request.request_id not in self._announced:
            self._announced.add(request.request_id)
            connector.on_new_request(request)
        return method(request, *args, **kwargs)

    def _finish_one_group(
        self, connector: Any, method: Method, request: Any, block_ids: list[int]
    ) -> Any:
        if _lacks_groups(connector) and not self._is_finishing:
            method = type(connector).request_finished_all_groups.__get__(connector)
            return self._finish(connector, method, request, (block_ids,))
        return self._finish(connector, method, request, block_ids)

    def _finish(self, connector: Any, method: Method, request: Any, block_ids: Any) -> Any:
        if self._is_finishing:  # one of the connector's two hooks calls the other
            return method(request, block_ids)
        self._is_finishing = True
        try:
            return self._with_announcement(connector, method, request, block_ids)
        finally:
            self._is_finishing = False
            self._announced.discard(request.request_id)


def _lacks_groups(connector: Any) -> bool:
    """Whether vLLM calls `request_finished` where the connector awaits all groups."""
    return bool(connector._is_hybrid) and KV_CONNECTOR.found() == "no_config"
