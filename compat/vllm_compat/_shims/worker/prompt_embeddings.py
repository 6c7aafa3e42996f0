"""A prompt's embeddings by position, although from 0.36 vLLM sends no rows for a cached prefix."""

from typing import Any

from .tracked_request import TrackedRequest


def embeds_by_position(data: Any, earlier: TrackedRequest | None) -> Any:
    """`earlier` is the request as it was before a preemption. No step runs a row that it lacks."""
    rows, offset = data.prompt_embeds, _offset(data)
    if not offset:
        return rows
    whole = rows.new_full((offset + len(rows), *rows.shape[1:]), float("nan"))
    whole[offset:] = rows
    if earlier is not None and earlier.prompt_embeds is not None:
        known = earlier.prompt_embeds[:offset]
        whole[: len(known)] = known
    return whole


def token_flags(data: Any) -> list[bool]:
    offset, sent = _offset(data), getattr(data, "prompt_is_token_ids", None)
    if sent is None:
        return [False] * (offset + len(data.prompt_embeds))
    if not offset:
        return list(sent)
    # Where a row stands, the prompt holds a placeholder, and the tokens to prefill hold 0.
    pairs = zip(data.prompt_token_ids[:offset], data.prefill_token_ids[:offset], strict=True)
    return [in_prompt == prefilled for in_prompt, prefilled in pairs] + list(sent)


def _offset(data: Any) -> int:
    return getattr(data, "prompt_embeds_offset", 0)
