"""Follow the scheduler's steps, keeping each request's blocks and none of its tokens."""

from dataclasses import dataclass
from typing import Any

from ..._core.errors import UsageError
from .spec import SHIM
from .step import BlockTables, ScheduledRequest, ScheduledStep, Status


@dataclass(slots=True)
class _Known:
    num_prompt_tokens: int
    block_ids: BlockTables


@dataclass(slots=True)
class _Change:
    status: Status
    num_computed_tokens: int
    new_block_ids: BlockTables


class StepTracker:
    """Works in the scheduler's process and in a worker's."""

    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}
        self._shape = SHIM.found()

    def update(self, *, scheduler_output: Any) -> ScheduledStep:
        """Call it once for every step, including empty ones."""
        step = scheduler_output
        for req_id in step.finished_req_ids:
            self._known.pop(req_id, None)
        changes = {data.req_id: self._admit(data) for data in step.scheduled_new_reqs}
        cached = step.scheduled_cached_reqs
        for index, req_id in enumerate(cached.req_ids):
            changes[req_id] = self._go_on(cached, index)
        for req_id, tables in (getattr(step, "block_table_updates", None) or {}).items():
            if req_id in self._known:  # in 0.30 and 0.31, HiSparse replaces whole tables
                self._known[req_id].block_ids = _frozen(tables)

        requests = tuple(
            ScheduledRequest(
                req_id=req_id,
                status=changes[req_id].status,
                num_prompt_tokens=self._known[req_id].num_prompt_tokens,
                num_computed_tokens=changes[req_id].num_computed_tokens,
                num_scheduled_tokens=count,
                num_draft_tokens=len(step.scheduled_spec_decode_tokens.get(req_id, ())),
                block_ids=self._known[req_id].block_ids,
                new_block_ids=changes[req_id].new_block_ids,
            )
            for req_id, count in step.num_scheduled_tokens.items()
        )
        preempted = None
        if hasattr(step, "preempted_req_ids"):
            preempted = frozenset(step.preempted_req_ids or ())
        finished = frozenset(step.finished_req_ids)
        return ScheduledStep(requests=requests, finished_req_ids=finished, _preempted=preempted)

    def _admit(self, data: Any) -> _Change:
        status: Status = "resumed" if data.req_id in self._known else "new"
        prompt = data.prompt_embeds if data.prompt_token_ids is None else data.prompt_token_ids
        tables = _frozen(data.block_ids)
        self._known[data.req_id] = _Known(len(prompt), tables)
        return _Change(status, data.num_computed_tokens, tables)

    def _go_on(self, cached: Any, index: int) -> _Change:
        req_id, num_computed = cached.req_ids[index], cached.num_computed_tokens[index]
        known = self._known.get(req_id)
        if known is None:
            raise UsageError(
                f"Request {req_id} began in a step that this StepTracker didn't get. "
                "Call update() for every step."
            )
        if cached.new_block_ids[index] is None:
            added: BlockTables = ((),) * len(known.block_ids)
        else:
            added = _frozen(cached.new_block_ids[index])
        if self._is_resumed(cached, index):
            known.block_ids = added
            return _Change("resumed", num_computed, added)
        if any(added):
            pairs = zip(known.block_ids, added, strict=True)
            known.block_ids = tuple(table + more for table, more in pairs)
        return _Change("running", num_computed, added)

    def _is_resumed(self, cached: Any, index: int) -> bool:
        if self._shape == "flags":
            return bool(cached.resumed_from_preemption[index])
        return self._shape == "ids" and cached.req_ids[index] in cached.resumed_req_ids


def _frozen(tables: Any) -> BlockTables:
    return tuple(map(tuple, tables))
