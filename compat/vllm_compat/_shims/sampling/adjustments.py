"""What parameters do to the scores. Those that name tokens touch only those tokens."""

from typing import Any

import torch

from .named_tokens import in_vocabulary
from .state import RequestState
from .truncation import keep_min_p


def needs_adjusting(state: RequestState) -> bool:
    return _names_tokens(state) or _has_penalties(state.params)


def adjust(scores: torch.Tensor, states: list[RequestState]) -> None:
    """In place, and in vLLM's order: a bias is added before a penalty scales it."""
    adjust_each_named(scores, states)
    penalise(scores, states)


def soften(scores: torch.Tensor, states: list[RequestState]) -> None:
    """The temperature, and then min-p."""
    temperatures = [1 if state.is_greedy else state.params.temperature for state in states]
    if any(temperature != 1 for temperature in temperatures):
        scores /= scores.new_tensor(temperatures)[:, None]
    min_p = [state.params.min_p for state in states]
    if any(min_p):
        keep_min_p(scores, min_p)


def adjust_each_named(scores: torch.Tensor, states: list[RequestState]) -> None:
    for row, state in enumerate(states):
        if _names_tokens(state):
            adjust_named_tokens(scores[row], state)


def _names_tokens(state: RequestState) -> bool:
    params = state.params
    if state.num_outputs < params.min_tokens:
        return True
    return bool(params.allowed_token_ids or params.bad_words_token_ids or params.logit_bias)


def _has_penalties(params: Any) -> bool:
    return bool(
        params.repetition_penalty != 1 or params.frequency_penalty or params.presence_penalty
    )


def adjust_named_tokens(row: torch.Tensor, state: RequestState) -> None:
    params, named = state.params, state.named_tokens(row)
    if params.allowed_token_ids:
        kept = row[named.allowed]
        row.fill_(-torch.inf)
        row[named.allowed] = kept
    if params.bad_words_token_ids:
        row.index_fill_(0, in_vocabulary(row, _endings_of_bad_words(state)), -torch.inf)
    if params.logit_bias:
        row.index_add_(0, named.biased, named.biases)
    if state.num_outputs < params.min_tokens:
        if params.structured_outputs:
            _ban_unless_nothing_is_left(row, named.stops)
        else:
            row.index_fill_(0, named.stops, -torch.inf)


def _endings_of_bad_words(state: RequestState) -> list[int]:
    words = state.params.bad_words_token_ids
    return [word[-1] for word in words if word and state.last_outputs(len(word) - 1) == word[:-1]]


def _ban_unless_nothing_is_left(row: torch.Tensor, stops: torch.Tensor) -> None:
    """A grammar that is complete allows only a stop, and then it outranks `min_tokens`."""
    before = row[stops]
    row[stops] = -torch.inf
    row[stops] = torch.where(row.amax() == -torch.inf, before, -torch.inf)


def penalise(scores: torch.Tensor, states: list[RequestState]) -> None:
    """A place is an index into the flattened scores."""
    vocabulary = scores.shape[1]
    in_prompts, in_outputs = [], []
    for row, state in enumerate(states):
        params = state.params
        if params.repetition_penalty != 1:
            in_prompts.append(state.distinct_prompt_tokens(vocabulary) + row * vocabulary)
        if _has_penalties(params):
            outputs = torch.tensor(state.last_outputs(state.num_outputs), dtype=torch.long)
            in_outputs.append(outputs + row * vocabulary)
    if not in_outputs:
        return

    flat = scores.view(-1)
    places, counts = (
        each.to(scores.device) for each in torch.cat(in_outputs).unique(return_counts=True)
    )
    if in_prompts:
        # A place that is listed twice gets the same value twice.
        seen = torch.cat([torch.cat(in_prompts).to(scores.device), places])
        penalty = scores.new_tensor([state.params.repetition_penalty for state in states])
        penalty, values = penalty[seen // vocabulary], flat[seen]
        flat[seen] = values * torch.where(values > 0, 1 / penalty, penalty)
    rows = places // vocabulary
    frequency = scores.new_tensor([state.params.frequency_penalty for state in states])
    presence = scores.new_tensor([state.params.presence_penalty for state in states])
    flat[places] = flat[places] - frequency[rows] * counts - presence[rows]
