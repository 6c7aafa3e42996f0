"""What the sampler remembers of a request between steps."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch

from ..worker.tracked_request import TrackedRequest
from .named_tokens import NamedTokens
from .prompt_scores import PromptScores

# The scheduler can discard only the tokens of steps in flight.
MAX_STEPS_IN_FLIGHT = 4
_GREEDY_BELOW = 1e-5


class SeededNoise:
    """A request's own random numbers. A token that is sampled again gets the same ones again."""

    def __init__(self, seed: int, device: torch.device, num_in_flight: int) -> None:
        self._generator = torch.Generator(device).manual_seed(seed)
        self._checkpoints: deque[tuple[int, torch.Tensor]] = deque(maxlen=num_in_flight)

    def fill(self, row: torch.Tensor, position: int) -> None:
        while self._checkpoints and self._checkpoints[-1][0] >= position:
            self._generator.set_state(self._checkpoints.pop()[1])
        self._checkpoints.append((position, self._generator.get_state()))
        row.exponential_(generator=self._generator)


@dataclass(slots=True, eq=False)
class RequestState:
    request: TrackedRequest
    prompt_scores: PromptScores | None
    noise: SeededNoise | None = None
    was_warned_of: bool = False
    failing_token: int | None = None
    outputs: list[int] = field(default_factory=list)
    """For logits processors, which keep this very list. See `refresh_outputs`."""
    _named_tokens: NamedTokens | None = None
    _prompt_tokens: torch.Tensor | None = None

    @property
    def params(self) -> Any:
        return self.request.data.sampling_params

    @property
    def num_outputs(self) -> int:
        return len(self.request.token_ids) - self.request.num_prompt_tokens

    @property
    def is_greedy(self) -> bool:
        return bool(self.params.temperature < _GREEDY_BELOW)

    def refresh_outputs(self) -> None:
        del self.outputs[self.num_outputs :]
        self.outputs += self.last_outputs(self.num_outputs - len(self.outputs))

    def last_outputs(self, count: int) -> list[int]:
        tokens = self.request.token_ids
        return tokens[len(tokens) - min(count, self.num_outputs) :]

    def named_tokens(self, row: torch.Tensor) -> NamedTokens:
        if self._named_tokens is None:
            self._named_tokens = NamedTokens.of(self.params, row)
        return self._named_tokens

    def distinct_prompt_tokens(self, vocabulary: int) -> torch.Tensor:
        if self._prompt_tokens is None:
            request = self.request
            prompt = torch.tensor(request.token_ids[: request.num_prompt_tokens], dtype=torch.long)
            if request.prompt_is_token_ids is not None:
                prompt = prompt[torch.tensor(request.prompt_is_token_ids)]
            self._prompt_tokens = prompt[(prompt >= 0) & (prompt < vocabulary)].unique()
        return self._prompt_tokens

    def is_for(self, request: TrackedRequest) -> bool:
        """False once an id is used again, or a streamed input gives the request a new prompt."""
        if request is self.request:
            return True
        return (
            request.status != "new"
            and request.num_prompt_tokens == self.request.num_prompt_tokens
            and request.data.sampling_params == self.params
        )
