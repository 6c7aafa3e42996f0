"""A step and its requests. They never change, so a connector may keep them or send them on."""

from dataclasses import dataclass, field
from typing import NoReturn

from ..._core.errors import UnsupportedError
from ..._core.version import installed_label
from ..scheduler.step_decoder import Status

BlockTables = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class ScheduledRequest:
    """A request in one `ScheduledStep`.

    Use it to work out the blocks that a connector loads or saves in the step. Load and save nothing
    for block 0, which stands where a sliding window has freed a block.

        start = request.num_computed_tokens
        end = start + request.num_scheduled_tokens - request.num_draft_tokens
        filled = request.block_ids[0][start // block_size : end // block_size]
        to_save = [block for block in filled if block != 0]
    """

    req_id: str
    """The scheduler's ID of the request."""
    status: Status
    """"new", "running" or "resumed", also where vLLM sends a resumed request as a new one."""
    num_prompt_tokens: int
    """The length of the prompt."""
    num_computed_tokens: int
    """Before this step. It includes cache hits, and the tokens that a connector is to load."""
    num_scheduled_tokens: int
    """How many tokens this step runs."""
    num_draft_tokens: int
    """How many of the scheduled tokens are speculative."""
    new_block_ids: BlockTables
    """What this step added to each table: all of it, unless the request is running."""
    block_ids: BlockTables
    """The whole block table of each KV cache group, with 0 where attention has passed."""


class UntoldTables:
    """Stands for a running request's tables where they can't be known. Any use of it raises."""

    def __init__(self, req_id: str, reason: str) -> None:
        self._req_id, self._reason = req_id, reason

    def _refuse(self, *_: object) -> NoReturn:
        raise UnsupportedError(
            f"The block tables of the running request {self._req_id} may hold blocks that "
            f"another request now owns. {self._reason}"
        )

    __iter__ = __len__ = __getitem__ = __eq__ = _refuse
    __hash__ = object.__hash__


@dataclass(frozen=True, kw_only=True, slots=True)
class ScheduledStep:
    """One step, as `StepTracker.update` gives it.

    Use it to keep a connector's own records in line with the scheduler. It never changes, so you
    may keep it, or put it in your metadata.

        step = tracker.update(scheduler_output=scheduler_output)
        for req_id in step.finished_req_ids:
            tables.pop(req_id, None)
        tables.update({each.req_id: each.block_ids for each in step.requests})
    """

    requests: tuple[ScheduledRequest, ...]
    """Those that run in this step."""
    finished_req_ids: frozenset[str]
    """Those that finished since the step before."""
    _preempted: frozenset[str] | None = field(repr=False)

    @property
    def preempted_req_ids(self) -> frozenset[str]:
        """Those that lost their blocks in this step. Before 0.12 it raises `UnsupportedError`."""
        if self._preempted is None:
            raise UnsupportedError(
                f"A step of {installed_label()} doesn't hold the IDs of preempted requests. "
                "They arrive in 0.12. Before, read the status of vLLM's Request objects."
            )
        return self._preempted
