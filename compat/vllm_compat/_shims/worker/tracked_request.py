"""A request as a worker knows it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..._core.errors import UnsupportedError


@dataclass(kw_only=True, slots=True)
class TrackedRequest:
    """A request as the worker knows it. The tracker updates it in place at each step.

    Use those that `RequestTracker.update` gives to build the step's batch, in place of a copy of
    vLLM's `CachedRequestState`.

        tokens, first_position = request.scheduled_token_ids, request.num_computed_tokens
        logits = run_model(tokens, first_position, request.block_ids)
        if request.needs_sample:
            request.token_ids.append(int(logits[-1].argmax()))
    """

    req_id: str
    """The scheduler's ID of the request."""
    status: Literal["new", "running", "resumed"]
    """"resumed" in the first step after a preemption, which gives it a new block table."""
    token_ids: list[int]
    """The prompt and the output so far. Append each token that you sample or accept."""
    num_prompt_tokens: int
    """How many of `token_ids` are the prompt."""
    num_computed_tokens: int
    """The tokens that are in the cache before this step, and so the position of its first one."""
    num_scheduled_tokens: int
    """How many tokens this step runs, drafts included."""
    block_ids: list[list[int]]
    """The whole block table of each KV cache group, as vLLM's runner has it.

    A block that a sliding window has left stays in the table, and may be another request's.
    """
    data: Any = field(repr=False)
    """vLLM's `NewRequestData`, for `sampling_params` and the like."""
    draft_token_ids: list[int] = field(default_factory=list)
    """The speculative tokens that this step is to verify. They end `scheduled_token_ids`.

    A draft of -1 is padding: reject it. It stands as token 0 in `scheduled_token_ids`.
    """
    prompt_embeds: Any = field(default=None, repr=False)
    """A row for each position of the prompt, or None if the prompt is all tokens.

    From 0.36, vLLM sends no rows for a cached prefix. They are NaN, and no step runs them.
    """
    prompt_is_token_ids: list[bool] | None = field(default=None, repr=False)
    """With `prompt_embeds`: false at each position whose token only stands in for its row."""
    num_rejected_drafts: int = 0
    """Of the request's last step. `num_computed_tokens` leaves them out: forget their state."""
    next_draft_token_ids: list[int] | None = None
    """Set it after you sample, to the drafts that you propose. It is [] in mid-prefill."""

    @property
    def scheduled_token_ids(self) -> list[int]:
        """The tokens that this step runs."""
        start, drafts = self.num_computed_tokens, self.draft_token_ids
        end = start + self.num_scheduled_tokens - len(drafts)
        if end > len(self.token_ids):
            raise UnsupportedError(
                f"This step needs {end} tokens of request {self.req_id}, and the worker knows "
                f"{len(self.token_ids)}. Append each sampled token to token_ids. With asynchronous "
                "pipeline parallelism vLLM sends none, so call the tracker's connect_stages()."
            )
        if not drafts:
            return self.token_ids[start:end]
        return self.token_ids[start:end] + [max(draft, 0) for draft in drafts]

    @property
    def needs_sample(self) -> bool:
        """False in the middle of a chunked prefill."""
        return self.num_computed_tokens + self.num_scheduled_tokens >= len(self.token_ids)
