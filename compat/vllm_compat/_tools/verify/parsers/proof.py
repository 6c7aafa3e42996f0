"""The verdict on all the samples, on this release and against those of another."""

from collections.abc import Sequence
from typing import Any

from ..parser_settings import ParserSettings
from ..records import FAILED, PASSED, Evidence
from .hearing import Agreement, Chat, Disagreement, Hearing, Spared
from .messages import Message

_TOKENS = "If the parser looks up tokens, list them in `tokens` or `special-tokens`."


def proof(chat: Chat, parsers: ParserSettings, spared: Spared) -> Evidence:
    agreements: list[Agreement] = []
    logs = [chat.logged()]  # of the start
    for sample in parsers.samples:
        verdict = Hearing(chat, sample, spared).verdict()
        logs.append(chat.logged())
        if isinstance(verdict, Disagreement):
            return Evidence(FAILED, verdict.account, log=logs[-1])
        agreements.append(verdict)
    messages = [each.message for each in agreements]
    if idle := _idle(parsers, messages):
        account = f"{idle} {_TOKENS}\nSample 1 gives {messages[0]}"
        return Evidence(FAILED, account, log="".join(logs))
    account = (
        f"Each sample gave one message, whole and in {sum(e.num_streams for e in agreements)} "
        f"streams in all. Of {len(messages)}, {sum(bool(e.tool_calls) for e in messages)} had tool "
        f"calls, and {sum(bool(e.reasoning) for e in messages)} had reasoning."
    )
    if spared.longer_than:
        account += f" The longest piece was limited to {spared.longer_than}."
    return Evidence(PASSED, account, kept=[each.as_json() for each in messages])


def _idle(parsers: ParserSettings, messages: Sequence[Message]) -> str | None:
    # For another `tool_choice`, vLLM may read the call itself.
    chosen_freely = [
        message
        for sample, message in zip(parsers.samples, messages, strict=True)
        if sample.request.get("tool_choice", "auto") == "auto"
    ]
    if parsers.tool_parser and not any(each.tool_calls for each in chosen_freely):
        return f"The tool parser {parsers.tool_parser} found no call in any sample."
    if parsers.reasoning_parser and not any(each.reasoning for each in messages):
        return f"The reasoning parser {parsers.reasoning_parser} found no reasoning in any sample."
    return None


def change(then: Sequence[Any], now: Sequence[Any]) -> str | None:
    """The first message that isn't the record's. A record of other samples is refused sooner."""
    for number, pair in enumerate(zip(then, now, strict=True), 1):
        old, new = map(Message.from_json, pair)
        if old != new:
            what = f"Sample {number} differs from the record in its {old.differences(new)}."
            return f"{what}\nrecord: {old}\nnow:    {new}"
    return None
