"""Read what a `SchedulerOutput` says of each request, in whichever form the release sends it."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..._core.errors import UsageError
from ..common.declaration import Shim

Status = Literal["new", "running", "resumed"]
SentBlocks = Sequence[Sequence[int]]
"""Block IDs for each KV cache group, in vLLM's own lists."""


@dataclass(slots=True)
class Arrival:
    """A request that is sent whole. Model runner V2 gets a resumed one in this way too."""

    status: Status
    data: Any
    """vLLM's `NewRequestData`."""


@dataclass(slots=True)
class Continuation:
    """A request of which only the difference is sent."""

    req_id: str
    status: Status
    num_computed_tokens: int
    new_block_ids: SentBlocks
    """The whole tables of a resumed request, and otherwise what is added. It may be empty."""


@dataclass(slots=True)
class DecodedStep:
    """Apply the parts in this order, since a new request may reuse a finished one's ID."""

    finished_req_ids: Collection[str]
    arrivals: list[Arrival]
    continuations: list[Continuation]
    """In the order of `CachedRequestData`'s lists."""
    replaced_tables: Mapping[str, SentBlocks]
    """In 0.30 and 0.31, HiSparse replaces whole tables. It may name a request that has left."""


class StepDecoder:
    """It decodes for a shim whose probe is `detect_resumption`, and refuses in that one's name."""

    def __init__(self, shim: Shim) -> None:
        self._shim = shim
        self._shape = shim.found()

    def decode(self, step: Any, known: Container[str]) -> DecodedStep:
        """`known` holds the requests of the earlier steps, with those that this one finishes."""
        cached, finished = step.scheduled_cached_reqs, step.finished_req_ids
        for record in (step, cached, *step.scheduled_new_reqs):
            self._shim.check(record)

        arrivals = []
        for data in step.scheduled_new_reqs:
            is_back = data.req_id in known and data.req_id not in finished
            arrivals.append(Arrival("resumed" if is_back else "new", data))

        for req_id in cached.req_ids:
            is_known = req_id in known and req_id not in finished
            if not is_known and all(each.data.req_id != req_id for each in arrivals):
                raise UsageError(
                    f"Request {req_id} began in a step that this {self._shim.title} didn't get. "
                    "Call update() for every step."
                )

        continuations, resumed = [], self._resumed_ids(cached)
        for index, req_id in enumerate(cached.req_ids):
            status: Status = "resumed" if req_id in resumed else "running"
            num_computed, blocks = cached.num_computed_tokens[index], cached.new_block_ids[index]
            continuations.append(Continuation(req_id, status, num_computed, blocks or ()))

        replaced = getattr(step, "block_table_updates", None) or {}
        return DecodedStep(finished, arrivals, continuations, replaced)

    def _resumed_ids(self, cached: Any) -> Collection[str]:
        if self._shape == "flags":
            pairs = zip(cached.req_ids, cached.resumed_from_preemption, strict=True)
            return {req_id for req_id, is_resumed in pairs if is_resumed}
        resumed: Collection[str] = cached.resumed_req_ids if self._shape == "ids" else ()
        return resumed
