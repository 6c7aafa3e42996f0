"""n-gram speculation: guess that a request goes on as it did when its last tokens came before.

The next step runs the guesses, and the sampler keeps those that it would have picked.
"""

from typing import TYPE_CHECKING

import torch

from vllm_compat import TrackedRequest

if TYPE_CHECKING:
    from vllm.config import SpeculativeConfig


def rows_to_sample(requests: list[TrackedRequest]) -> torch.Tensor:
    """Among a step's tokens, each request's last known one, and the drafts that follow it."""
    rows: list[int] = []
    end = 0
    for request in requests:
        end += request.num_scheduled_tokens
        rows += range(end - 1 - len(request.draft_token_ids), end)
    return torch.tensor(rows)


def propose_drafts(requests: list[TrackedRequest], config: "SpeculativeConfig") -> None:
    for request in requests:
        if request.next_draft_token_ids is None:  # it is [] in the middle of a prefill
            request.next_draft_token_ids = _look_up(request.token_ids, config)


def _look_up(token_ids: list[int], config: "SpeculativeConfig") -> list[int]:
    """What followed the longest ending that has occurred before."""
    tokens = torch.tensor(token_ids)
    longest = min(config.prompt_lookup_max, len(token_ids) - 1)
    for length in range(longest, config.prompt_lookup_min - 1, -1):
        earlier = tokens[:-1].unfold(0, length, 1)
        matches = (earlier == tokens[-length:]).all(dim=1).nonzero()
        if len(matches):
            start = int(matches[0]) + length
            return token_ids[start : start + config.num_speculative_tokens]
    return []
