"""Carry what the last pipeline stage samples to the stages before it."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import import_first
from .tracked_request import TrackedRequest

_TAG = 0x5A17  # keeps these messages apart from the backend's own in the same group
_NO_DRAFTS = -1


@dataclass(frozen=True)
class _Awaited:
    """A request that is sampled in some step, and its length before that."""

    request: TrackedRequest
    length: int


@dataclass(frozen=True)
class _Message:
    """A row for each request: its counts of new tokens and of drafts, then those and these."""

    awaited: list[_Awaited]
    rows: Any
    receipt: Any


class StageLink:
    """One stage's end. An earlier stage waits for a sample only in a step that needs it."""

    def __init__(self, max_drafts: int) -> None:
        self._torch = import_first("torch")
        self._group = resolve("vllm.distributed:get_pp_group")()
        self._max_drafts = max_drafts
        self._width = 2 + (1 + max_drafts) + max_drafts
        self._unsent: list[_Awaited] = []
        self._incoming: deque[_Message] = deque()

    def catch_up(self, req_ids: Collection[str]) -> None:
        """Before a step: take in every sample of these requests."""
        if self._unsent:
            raise UsageError("The last stage must call share_samples() after it samples a step.")
        while any(each.request.req_id in req_ids for m in self._incoming for each in m.awaited):
            message = self._incoming.popleft()
            message.receipt.wait()
            for awaited, row in zip(message.awaited, message.rows.tolist(), strict=True):
                _unpack(row, awaited)

    def expect(self, requests: list[TrackedRequest]) -> None:
        """Every stage knows by itself which of a step's requests will be sampled."""
        awaited = [
            _Awaited(request, len(request.token_ids))
            for request in requests
            if request.needs_sample and request.data.pooling_params is None
        ]
        if self._group.is_last_rank:
            self._unsent = awaited
        elif awaited:
            rows = self._torch.empty(
                len(awaited), self._width, dtype=self._torch.int64, device="cpu"
            )
            receipt = self._torch.distributed.irecv(
                rows, src=self._group.last_rank, group=self._group.cpu_group, tag=_TAG
            )
            self._incoming.append(_Message(awaited, rows, receipt))

    def send(self) -> None:
        if not self._unsent:
            return
        packed = [self._pack(awaited) for awaited in self._unsent]
        rows = self._torch.tensor(packed, dtype=self._torch.int64, device="cpu")
        self._unsent = []
        for rank in self._group.ranks[:-1]:
            self._torch.distributed.send(rows, dst=rank, group=self._group.cpu_group, tag=_TAG)

    def _pack(self, awaited: _Awaited) -> list[int]:
        request = awaited.request
        tokens, most = request.token_ids[awaited.length :], 1 + len(request.draft_token_ids)
        if not 1 <= len(tokens) <= most:
            raise UsageError(
                f"Request {request.req_id} got {len(tokens)} tokens in a step that gives it 1 to "
                f"{most}. Append them to token_ids before you call share_samples()."
            )
        if request.next_draft_token_ids is None:
            row = [len(tokens), _NO_DRAFTS, *tokens]
        else:
            drafts = request.next_draft_token_ids[: self._max_drafts]
            row = [len(tokens), len(drafts), *tokens, *drafts]
        return row + [0] * (self._width - len(row))


def _unpack(row: list[int], awaited: _Awaited) -> None:
    num_tokens, num_drafts, *values = row
    awaited.request.token_ids[awaited.length :] = values[:num_tokens]
    if num_drafts != _NO_DRAFTS:
        awaited.request.next_draft_token_ids = values[num_tokens:][:num_drafts]
