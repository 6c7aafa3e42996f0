"""Foresee that a request's parameters can leave it no token. A worker can't fail one request."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.probes import mentions
from ..._core.version import installed_label
from .front_end import Bans, bans_of


def dead_end(params: Any, vllm_config: Any) -> str | None:
    """The reason to refuse the request, if there is one."""
    never = {token for token, bias in (params.logit_bias or {}).items() if bias == -math.inf}
    is_narrowed = params.allowed_token_ids or params.bad_words or never
    if params.structured_outputs and is_narrowed and not grammar_can_end_a_request():
        return (
            f"On {installed_label()}, this backend doesn't support structured output together with "
            "allowed_token_ids, bad_words or a logit_bias of -inf, which may leave no token."
        )
    candidates = _candidates(params, vllm_config)
    if candidates is None:
        return None
    for banned in _bans_at_once(params, vllm_config, candidates):
        if sum(token in candidates for token in banned | never) == len(candidates):
            return (
                "The request can reach a point where it allows no token: bad_words, min_tokens "
                "and logit_bias rule out all that allowed_token_ids and the vocabulary leave."
            )
    return None


def grammar_can_end_a_request() -> bool:
    """From 0.20, a token that the grammar forbids ends its request with an error."""
    update = resolve("vllm.v1.core.sched.scheduler:Scheduler.update_from_output")
    return mentions(update, "FINISHED_ERROR") and mentions(update, "resumable")


def _candidates(params: Any, vllm_config: Any) -> Collection[int] | None:
    """The tokens to choose from, or None if the request can't ban them all."""
    allowed, stops = params.allowed_token_ids, params.stop_token_ids if params.min_tokens else ()
    if not (allowed or stops or params.bad_words or params.logit_bias):
        return None
    if vllm_config is None:
        return set(allowed) if allowed else None
    vocabulary = range(vllm_config.model_config.get_vocab_size())
    if allowed:
        return {token for token in allowed if token in vocabulary}
    # A bad word has two spellings. Half the vocabulary is room enough for the model's own stops.
    most = len(stops) + 2 * len(params.bad_words or ()) + len(params.logit_bias or ())
    return vocabulary if 2 * most >= len(vocabulary) else None


def _bans_at_once(params: Any, vllm_config: Any, candidates: Collection[int]) -> Iterator[set[int]]:
    """What is banned at the start, and after each beginning of a bad word that can be sampled."""
    bans = Bans(frozenset(), params.bad_words_token_ids or [])
    if params.min_tokens or params.bad_words:
        bans = bans_of(params, vllm_config)
    endings: dict[tuple[int, ...], set[int]] = defaultdict(set, {(): set()})
    for *beginning, last in filter(None, bans.words):
        endings[tuple(beginning)].add(last)
    for outputs in endings:
        # Not max_tokens: an asynchronous engine may sample past a request's end.
        if any(token not in candidates or token in endings[()] for token in outputs):
            continue
        banned = set(bans.stops if len(outputs) < params.min_tokens else ())
        for start in range(len(outputs) + 1):
            banned.update(endings.get(outputs[start:], ()))
        yield banned
