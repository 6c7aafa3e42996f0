"""Logprobs in vLLM's layout: the chosen token first, then the others that were asked for."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..._bridges.resolving import resolve


@dataclass(frozen=True, slots=True)
class Report:
    """On the CPU, with a row for each position."""

    token_ids: torch.Tensor
    values: torch.Tensor
    ranks: torch.Tensor

    @classmethod
    def empty(cls, num_rows: int, width: int) -> "Report":
        return cls(
            token_ids=torch.zeros(num_rows, width, dtype=torch.int32),
            values=torch.full((num_rows, width), -torch.inf, dtype=torch.float32),
            ranks=torch.zeros(num_rows, dtype=torch.int32),
        )

    @classmethod
    def of(cls, values: torch.Tensor, chosen: torch.Tensor, others: torch.Tensor) -> "Report":
        """A rank counts the tokens that are at least as likely, as vLLM's does."""
        token_ids = torch.cat([chosen[:, None], others], dim=1)
        reported = values.gather(1, token_ids)
        # On a CPU, floats are compared and summed several times faster than booleans.
        ranks = torch.ge(values, reported[:, :1], out=torch.empty_like(values)).sum(dim=1)
        return cls(token_ids.int().cpu(), reported.cpu(), ranks.int().cpu())

    @property
    def width(self) -> int:
        return int(self.token_ids.shape[1])

    def put(self, rows: list[int] | slice, part: "Report") -> None:
        self.token_ids[rows, : part.width] = part.token_ids
        self.values[rows, : part.width] = part.values
        self.ranks[rows] = part.ranks

    def for_vllm(self) -> Any:
        tensors = resolve("vllm.v1.outputs:LogprobsTensors")
        return tensors(self.token_ids, self.values, self.ranks)


@dataclass(frozen=True, slots=True)
class Part:
    """The report on one token of each of some requests."""

    report: Report
    requests: list[int]
    """Their places in the step."""
    offset: int
    """How many tokens the step had already given each."""


def joined(parts: Sequence[Part], num_requests: int) -> Any:
    """vLLM's `LogprobsLists`, with a row for every request, and one for each accepted draft."""
    if not parts:
        return None
    counts = [1] * num_requests
    for part in parts:
        for request in part.requests:
            counts[request] = part.offset + 1
    starts = list(itertools.accumulate(counts, initial=0))
    whole = Report.empty(starts[-1], max(part.report.width for part in parts))
    for part in parts:
        whole.put([starts[request] + part.offset for request in part.requests], part.report)
    lists = whole.for_vllm().tolists()
    return lists if starts[-1] == num_requests else lists._replace(cu_num_generated_tokens=starts)


def can_report_drafts() -> bool:
    """Before 0.12 the scheduler doesn't cut the logprobs to the tokens that a request got."""
    return hasattr(resolve("vllm.v1.outputs:LogprobsLists"), "slice_request")


def likeliest(values: torch.Tensor, count: int) -> torch.Tensor:
    """A count of -1 asks for the whole vocabulary."""
    vocabulary = values.shape[1]
    if count == 0:
        return values.new_empty((len(values), 0), dtype=torch.long)
    return values.topk(vocabulary if count == -1 else min(count, vocabulary)).indices


def wants_logprobs(params: Any) -> bool:
    return params.logprobs is not None or bool(_tokens_asked_for(params))


def tokens_to_report(values: torch.Tensor, params: list[Any]) -> torch.Tensor:
    """As wide as the widest request. vLLM cuts each row to the width that its request asked for."""
    counts = [each.logprobs for each in params if not _tokens_asked_for(each)]
    top = likeliest(values, -1 if -1 in counts else max(counts, default=0))
    named = [_tokens_asked_for(each) for each in params]
    tokens = top.new_zeros(len(params), max(top.shape[1], *map(len, named)))
    tokens[:, : top.shape[1]] = top
    for row, ids in enumerate(named):
        if ids:
            tokens[row, : len(ids)] = top.new_tensor(ids)
    return tokens


def _tokens_asked_for(params: Any) -> list[int]:
    return getattr(params, "logprob_token_ids", None) or []
