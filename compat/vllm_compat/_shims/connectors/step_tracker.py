"""Follow the scheduler's steps, keeping each request's blocks and none of its tokens."""

from dataclasses import dataclass
from typing import Any, cast

from ..scheduler.step_decoder import Arrival, Continuation, Status, StepDecoder
from .passed_blocks import Freeing, Untold, freeing_of
from .scheduled_step import BlockTables, ScheduledRequest, ScheduledStep, UntoldTables
from .specs import SCHEDULED_STEP
from .step_callers import callers_kv_cache_config

_NULL_BLOCK = 0
_NO_CONFIG = Untold(
    "StepTracker can't tell whether a sliding window has freed some: make it with "
    "StepTracker(kv_cache_config=...)."
)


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
    """Tells which requests of a step are new, running or resumed, and gives their blocks.

    Use it in a KV connector's `build_connector_meta`, in place of reading `scheduled_new_reqs` and
    `scheduled_cached_reqs`. How a step shows a resumed request changed in 0.11.1, and from 0.34 it
    comes as a new one. It works in the scheduler's process and in a worker's. It keeps no tokens: a
    runner uses `RequestTracker`.

        tracker = StepTracker(kv_cache_config=kv_cache_config)

        def tables_to_load(scheduler_output):  # in every step
            step = tracker.update(scheduler_output=scheduler_output)
            admitted = [each for each in step.requests if each.status != "running"]
            return {each.req_id: each.block_ids for each in admitted}
    """

    def __init__(self, *, kv_cache_config: Any = None) -> None:
        """Without a config, it takes that of the object whose method calls `update`."""
        self._kv_cache_config = kv_cache_config
        self._freeings: list[Freeing | Untold] | None = None
        self._known: dict[str, _Known] = {}
        self._decoder = StepDecoder(SCHEDULED_STEP)

    def update(self, *, scheduler_output: Any) -> ScheduledStep:
        """Call it once for every step, including empty ones."""
        step = scheduler_output
        decoded = self._decoder.decode(step, self._known)
        for req_id in decoded.finished_req_ids:
            self._known.pop(req_id, None)
        changes = {each.data.req_id: self._admit(each) for each in decoded.arrivals}
        for each in decoded.continuations:
            changes[each.req_id] = self._go_on(each)
        for req_id, tables in decoded.replaced_tables.items():
            if req_id in self._known:
                self._known[req_id].block_ids = _frozen(tables)

        requests = tuple(
            ScheduledRequest(
                req_id=req_id,
                status=changes[req_id].status,
                num_prompt_tokens=self._known[req_id].num_prompt_tokens,
                num_computed_tokens=changes[req_id].num_computed_tokens,
                num_scheduled_tokens=count,
                num_draft_tokens=len(step.scheduled_spec_decode_tokens.get(req_id, ())),
                new_block_ids=changes[req_id].new_block_ids,
                block_ids=self._tables(req_id, changes[req_id], count),
            )
            for req_id, count in step.num_scheduled_tokens.items()
        )
        preempted = None
        if hasattr(step, "preempted_req_ids"):
            preempted = frozenset(step.preempted_req_ids or ())
        finished = frozenset(decoded.finished_req_ids)
        return ScheduledStep(requests=requests, finished_req_ids=finished, _preempted=preempted)

    def _admit(self, arrival: Arrival) -> _Change:
        data = arrival.data
        tables = _frozen(data.block_ids)
        self._known[data.req_id] = _Known(_prompt_length(data), tables)
        return _Change(arrival.status, data.num_computed_tokens, tables)

    def _go_on(self, sent: Continuation) -> _Change:
        known = self._known[sent.req_id]
        added = _frozen(sent.new_block_ids) or ((),) * len(known.block_ids)
        if sent.status == "resumed":
            known.block_ids = added
        elif any(added):
            pairs = zip(known.block_ids, added, strict=True)
            known.block_ids = tuple(_extended(table, more) for table, more in pairs)
        return _Change(sent.status, sent.num_computed_tokens, added)

    def _tables(self, req_id: str, change: _Change, count: int) -> BlockTables:
        tables = self._own_blocks(self._known[req_id], change, count)
        if isinstance(tables, Untold):  # a connector that never uses them is sound
            return cast(BlockTables, UntoldTables(req_id, tables.reason))
        return tables

    def _own_blocks(self, known: _Known, change: _Change, count: int) -> BlockTables | Untold:
        """A passed block stays out for good, even if rejected drafts move the window back."""
        if change.status != "running":  # the scheduler has just sent its own tables
            return known.block_ids
        freeings = self._freeing_of_each_group()
        if freeings is None or len(freeings) < len(known.block_ids):
            return _NO_CONFIG
        tables, computed = [], change.num_computed_tokens
        # A runner's config may end in further groups, which have no table.
        for table, freeing in zip(known.block_ids, freeings, strict=False):
            if isinstance(freeing, Untold):
                return freeing
            if freeing.kind != "nothing" and len(table) * freeing.block_size < computed + count:
                return Untold("Its blocks span more tokens than the KV cache config says.")
            passed = freeing.passed(
                num_computed_tokens=computed, num_prompt_tokens=known.num_prompt_tokens
            )
            tables.append(_without(table, passed))
        known.block_ids = tuple(tables)
        return known.block_ids

    def _freeing_of_each_group(self) -> list[Freeing | Untold] | None:
        if self._freeings is None:
            config = self._kv_cache_config or callers_kv_cache_config()
            if config is not None:
                SCHEDULED_STEP.check(config)
                self._freeings = [freeing_of(group) for group in config.kv_cache_groups]
        return self._freeings


def _prompt_length(data: Any) -> int:
    if data.prompt_token_ids is not None:
        return len(data.prompt_token_ids)
    # From 0.36 the rows of a cache hit aren't sent.
    return len(data.prompt_embeds) + int(getattr(data, "prompt_embeds_offset", 0))


def _extended(table: tuple[int, ...], more: tuple[int, ...]) -> tuple[int, ...]:
    """A block that is added again has left its earlier place, as a draft's state does."""
    moved = set(more) - {_NULL_BLOCK}
    if moved and not moved.isdisjoint(table):
        table = tuple(_NULL_BLOCK if block in moved else block for block in table)
    return table + more


def _without(table: tuple[int, ...], places: range) -> tuple[int, ...]:
    if not places:
        return table
    return table[: places.start] + (_NULL_BLOCK,) * len(places) + table[places.stop :]


def _frozen(tables: Any) -> BlockTables:
    return tuple(map(tuple, tables))
