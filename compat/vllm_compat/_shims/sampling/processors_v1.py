"""Drive the logits processors of model runner V1, which are told how the batch's rows change."""

from collections.abc import Collection, Sequence
from typing import Any

import torch

from ..._bridges.resolving import resolve
from .processors import configured
from .state import RequestState

_PACKAGE = "vllm.v1.sample.logits_processor"


class V1Processors:
    def __init__(self, vllm_config: Any, device: torch.device) -> None:
        self.device = device
        is_pinned = resolve("vllm.utils.platform_utils:is_pin_memory_available")()
        is_pooling = vllm_config.model_config.runner_type == "pooling"
        build = resolve(f"{_PACKAGE}:build_logitsprocs")
        built = build(vllm_config, device, is_pinned, is_pooling, configured(vllm_config))
        self._invariant = _custom(built.argmax_invariant)
        self._deciding = _custom(built.non_argmax_invariant)
        self._update_cls = resolve(f"{_PACKAGE}.interface:BatchUpdate")
        self._one_way = resolve(f"{_PACKAGE}.interface:MoveDirectionality").UNIDIRECTIONAL
        self._batch: list[RequestState] = []

    def forget(self, req_ids: Collection[str]) -> None:
        """The next step tells of those that left, unless there may be none."""
        if self._batch and all(state.request.req_id in req_ids for state in self._batch):
            self.begin_step([])

    def begin_step(self, states: Sequence[RequestState]) -> list[RequestState]:
        for state in {*self._batch, *states}:
            state.refresh_outputs()
        update = self._rearrange(states)
        for processor in (*self._invariant, *self._deciding):
            processor.update_state(update)
        return self._batch

    def _rearrange(self, states: Sequence[RequestState]) -> Any:
        """A request that joins takes the lowest free row, and the highest rows fill the rest.

        As in vLLM, a row that is filled again isn't listed as removed.
        """
        staying = {state for state in states if state.request.status == "running"}
        staying.intersection_update(self._batch)
        rows = {row: state for row, state in enumerate(self._batch) if state in staying}
        free = [row for row in range(len(self._batch)) if row not in rows]
        joining = [state for state in states if state not in staying]
        if not free and not joining:
            return None

        added, moved = [], []
        for state in sorted(joining, key=lambda each: each.request.status != "new"):
            row = free.pop(0) if free else len(rows)
            rows[row] = state
            added.append((row, state.params, state.request.data.prompt_token_ids, state.outputs))
        while free and free[0] < len(rows):
            source, target = max(rows), free.pop(0)
            rows[target] = rows.pop(source)
            moved.append((source, target, self._one_way))
        self._batch = [rows[row] for row in range(len(rows))]
        return self._update_cls(batch_size=len(rows), removed=free[::-1], added=added, moved=moved)

    def before_penalties(self, scores: torch.Tensor) -> torch.Tensor:
        for processor in self._deciding:
            scores = processor.apply(scores)
        return scores

    def after_penalties(self, scores: torch.Tensor) -> torch.Tensor:
        return scores

    def after_min_p(self, scores: torch.Tensor) -> torch.Tensor:
        for processor in self._invariant:
            scores = processor.apply(scores)
        return scores


def _custom(processors: list[Any]) -> list[Any]:
    """The sampler does the work of vLLM's own."""
    return [each for each in processors if type(each).__module__ != f"{_PACKAGE}.builtin"]
