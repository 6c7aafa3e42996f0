"""From 0.18, vLLM's server has the worker score a document's rows against a query's."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.probes import has_parameter
from .tracked_request import TrackedRequest


class LateInteraction:
    """vLLM's own runner for that, which is made when a request first needs it."""

    def __init__(self) -> None:
        self._runner: Any = None

    def register(self, request: TrackedRequest) -> None:
        params = request.data.pooling_params
        if getattr(params, "late_interaction_params", None) is None:
            return
        if self._runner is None:
            cls = resolve("vllm.v1.pool.late_interaction_runner:LateInteractionRunner")
            has_triton_kernel = has_parameter(cls, "enable_flash")
            self._runner = cls(enable_flash=False) if has_triton_kernel else cls()
        self._runner.register_request(request.req_id, params)

    def scored(self, outputs: Any, requests: Sequence[TrackedRequest], are_done: list[bool]) -> Any:
        if self._runner is None:
            return outputs
        return self._runner.postprocess_pooler_output(
            raw_pooler_output=outputs,
            pooling_params=[each.data.pooling_params for each in requests],
            req_ids=[each.req_id for each in requests],
            finished_mask=are_done,
        )

    def forget(self, req_ids: list[str]) -> None:
        if self._runner is not None:
            self._runner.on_requests_finished(req_ids)

    def release(self, query_keys: Iterable[str]) -> None:
        if self._runner is not None:
            self._runner.release_queries(query_keys)
