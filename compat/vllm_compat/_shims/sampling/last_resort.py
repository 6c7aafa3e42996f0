"""Choose again for a request whose draw gave a token that can't be."""

import logging
from typing import Any

import torch

from ..._core.errors import UnsupportedError
from .adjustments import adjust_named_tokens
from .dead_ends import grammar_can_end_a_request
from .grammar import masked
from .named_tokens import in_vocabulary
from .state import RequestState

_LOGGER = logging.getLogger("vllm.compat")


def last_resort(state: RequestState, logits: torch.Tensor, mask: Any) -> int:
    """`logits` is the request's row, as the model gave it."""
    row = masked(logits, mask)
    adjust_named_tokens(row, state)
    if row.amax() != -torch.inf:
        _warn_once(state, "its scores aren't numbers, so it gets an arbitrary token")
        return int(row.argmax())

    if state.failing_token is None:  # else an asynchronous engine has run one more step
        state.failing_token = _forbidden_token(state, row, mask)
    if state.failing_token is None:
        raise UnsupportedError(
            f"Request {state.request.req_id} allows no token: its logits, grammar and parameters "
            "rule out every one. check_sampling_params, in validate_request, refuses parameters "
            "that can."
        )
    _warn_once(state, "it allows no token of its grammar, so it fails")
    return state.failing_token


def _forbidden_token(state: RequestState, row: torch.Tensor, mask: Any) -> int | None:
    """One for which the scheduler ends this request with an error, and no other."""
    if mask is None or not grammar_can_end_a_request():
        return None
    merit = masked(torch.zeros_like(row), mask).isinf().float()
    merit[in_vocabulary(row, state.params.all_stop_token_ids)] /= 2  # some grammars take any stop
    return int(merit.argmax()) if merit.any() else None


def _warn_once(state: RequestState, problem: str) -> None:
    if not state.was_warned_of:
        state.was_warned_of = True
        _LOGGER.warning("Request %s: %s.", state.request.req_id, problem)
