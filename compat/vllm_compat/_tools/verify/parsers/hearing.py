"""Hear a sample whole and in many splits, and find the simplest split that changes its message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..parser_settings import SampleText
from .messages import Message, quoted, reasoning_of, streamed_message, whole_message
from .splits import Cuts, halves, pieces, splits, token_by_token

END = -1
"""Stands for the token that ends each text."""
_LONGEST_HANDOVER = 8  # in tokens: the marker that ends the reasoning, and white space before it
_MOST_SIMPLIFICATIONS = 40
_NOTE = (
    "Token by token, it agrees. Tokens come together under speculative decoding, with a stream "
    "interval, and from a busy server. `longest-piece = 1` leaves such streams out."
)


class ReplyError(Exception):
    """The server gave an error in the place of a message."""


class Chat(Protocol):
    def tokens(self, text: str) -> list[int]: ...

    def text(self, tokens: Sequence[int]) -> str: ...

    def answer(self, sample: SampleText, tokens: Sequence[int], cuts: Cuts | None) -> list[Any]:
        """The reply's JSON if `cuts` is None, and otherwise that of each event in the stream."""

    def logged(self) -> str:
        """What the server has logged since the last call."""


@dataclass(frozen=True, kw_only=True)
class Spared:
    """The pieces that no stream has. In some, an old vLLM loses text whatever a parser does."""

    end: bool = False
    """Where vLLM rewrites a tool call that comes with the text's last token."""
    handover: bool = False
    """Where vLLM drops what shares a piece with the reasoning's end, for a tool parser's sake."""
    longer_than: int | None = None
    """By the project's own choice."""


@dataclass(frozen=True)
class Agreement:
    message: Message
    num_streams: int


@dataclass(frozen=True)
class Disagreement:
    account: str


class Hearing:
    def __init__(self, chat: Chat, sample: SampleText, spared: Spared) -> None:
        self._chat, self._sample, self._spared = chat, sample, spared
        self._tokens = [*chat.tokens(sample.text), END]

    def verdict(self) -> Agreement | Disagreement:
        length = len(self._tokens)
        try:
            whole = whole_message(self._chat.answer(self._sample, self._tokens, None)[0])
        except ReplyError as error:
            return self._disagreement("gets no message", {"whole": error})
        try:
            events = self._chat.answer(self._sample, self._tokens, token_by_token(length))
        except ReplyError as error:
            return self._in_a_stream(whole, error, token_by_token(length))
        if (streamed := streamed_message(events)) != whole:
            return self._in_a_stream(whole, streamed, token_by_token(length))
        required = [length - 1] if self._spared.end else []
        required += _handover(events) if self._spared.handover else ()
        chosen = splits(length, required, self._spared.longer_than)
        for cuts in chosen:
            if (heard := self._streamed(cuts)) != whole:
                return self._simplified(whole, heard, cuts)
        return Agreement(whole, 1 + len(chosen))

    def _streamed(self, cuts: Cuts) -> Message | ReplyError:
        try:
            return streamed_message(self._chat.answer(self._sample, self._tokens, cuts))
        except ReplyError as error:
            return error

    def _simplified(self, whole: Message, heard: Message | ReplyError, cuts: Cuts) -> Disagreement:
        for _ in range(_MOST_SIMPLIFICATIONS):
            for simpler in halves(cuts, len(self._tokens)):
                if (other := self._streamed(simpler)) != whole:
                    cuts, heard = simpler, other
                    break
            else:
                break
        return self._in_a_stream(whole, heard, cuts)

    def _in_a_stream(self, whole: Message, heard: Message | ReplyError, cuts: Cuts) -> Disagreement:
        cut = pieces(self._tokens, cuts)
        joined = [quoted(self._text(piece)) for piece in cut if len(piece) > 1]
        how = "token by token"
        if joined:
            how = f"with {joined[0]} in one piece" if len(joined) == 1 else "in these pieces"
        what = "gets an error"
        if isinstance(heard, Message):
            what = f"differs in its {whole.differences(heard)}"
        lines = {"pieces": quoted(list(map(self._text, cut))), "whole": whole, "stream": heard}
        if joined:
            lines["note"] = _NOTE
        return self._disagreement(f"{what} when it is streamed {how}", lines)

    def _text(self, piece: Sequence[int]) -> str:
        if piece[-1] == END:
            return f"{self._chat.text(piece[:-1]) if piece[:-1] else ''}<end of text>"
        return self._chat.text(piece)

    def _disagreement(self, what: str, lines: Mapping[str, object]) -> Disagreement:
        rows = {"sample": quoted(self._sample.text), **lines}
        details = [f"{name}:".ljust(8) + str(value) for name, value in rows.items()]
        return Disagreement("\n".join([f"{self._sample.label} {what}.", *details]))


def _handover(events: Sequence[Mapping[str, Any]]) -> range:
    """The cuts around the reasoning's end, from a stream that came token by token."""
    last_thought, first_word = 0, None
    for event in events:
        position = event["usage"]["completion_tokens"]
        for delta in (each["delta"] for each in event["choices"]):
            if reasoning_of(delta):
                last_thought, first_word = position, None
            if first_word is None and (delta.get("content") or delta.get("tool_calls")):
                first_word = position
    latest = last_thought + _LONGEST_HANDOVER
    return range(last_thought - 1, min(first_word or latest, latest) + 1)
