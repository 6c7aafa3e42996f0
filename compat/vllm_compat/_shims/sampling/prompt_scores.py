"""A prompt's logprobs, gathered over the steps of its prefill."""

from collections.abc import Callable

import torch

from ..._core.errors import UnsupportedError, UsageError
from ..worker.tracked_request import TrackedRequest
from .reports import Report, likeliest

PromptLogits = Callable[[slice], torch.Tensor]

_ROWS_AT_ONCE = 128  # a long prompt's logits would not fit in memory


class PromptScores:
    """The logits at a position score the token after it, so the last position scores none."""

    def __init__(self, request: TrackedRequest, *, as_logits: bool, is_continued: bool) -> None:
        """A streamed input continues a request, and only its new tokens are scored."""
        params = request.data.sampling_params
        self._count, self._as_logits = params.prompt_logprobs, as_logits
        self._first: int = getattr(params, "prompt_logprob_start", None) or 0
        if is_continued:
            self._first = max(self._first, request.num_computed_tokens)
        self._next, self._end = self._first, request.num_prompt_tokens - 1
        self.report: Report | None = None

    def add_step(
        self, request: TrackedRequest, first_row: int, prompt_logits: PromptLogits
    ) -> None:
        """What was scored before a preemption is kept, and isn't scored again."""
        start = request.num_computed_tokens
        if self._next < min(start, self._end):
            raise UnsupportedError(
                f"Request {request.req_id} asks for prompt logprobs, but its first {start} tokens "
                "came from a cache, and so have no logits."
            )
        end, offset = min(start + request.num_scheduled_tokens, self._end), first_row - start
        while self._next < end:
            stop = min(self._next + _ROWS_AT_ONCE, end)
            logits = prompt_logits(slice(self._next + offset, stop + offset))
            if logits.ndim != 2 or len(logits) != stop - self._next:
                raise UsageError(
                    f"prompt_logits must give one row for each of the {stop - self._next} tokens "
                    f"in its slice, but gave the shape {tuple(logits.shape)}."
                )
            self._add(logits, request.token_ids[self._next + 1 : stop + 1])

    def _add(self, logits: torch.Tensor, tokens: list[int]) -> None:
        values = logits.float() if self._as_logits else logits.float().log_softmax(dim=1)
        chosen = torch.tensor(tokens, device=values.device)
        vocabulary = values.shape[1]
        part = Report.of(values, chosen.clamp(0, vocabulary - 1), likeliest(values, self._count))
        for row, token in enumerate(tokens):
            if not 0 <= token < vocabulary:  # as a multimodal placeholder may be
                part.token_ids[row, 0], part.values[row, 0] = token, -torch.inf
                part.ranks[row] = vocabulary + 1
        if self.report is None:
            self.report = Report.empty(self._end - self._first, part.width)
        row = self._next - self._first
        self.report.put(slice(row, row + len(tokens)), part)
        self._next += len(tokens)
