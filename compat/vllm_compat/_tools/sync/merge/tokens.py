"""Tokens by their offsets in a text, alike on every Python."""

from __future__ import annotations

import io
import itertools
import tokenize
from typing import NamedTuple

_LAYOUT = (tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER, tokenize.NL)


class Token(NamedTuple):
    kind: int
    text: str
    start: int
    end: int


def line_starts(text: str) -> list[int]:
    return [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))]


def tokens_of(text: str) -> list[Token]:
    """The code, the comments and the ends of logical lines. An f-string is one token."""
    starts = line_starts(text)
    found = []
    open_strings = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type in _LAYOUT:
            continue
        start = starts[token.start[0] - 1] + token.start[1]
        end = starts[token.end[0] - 1] + token.end[1]
        kind = token.type
        if tokenize.tok_name[kind].endswith("STRING_START"):
            open_strings.append(start)
        elif tokenize.tok_name[kind].endswith("STRING_END"):
            kind, start = tokenize.STRING, open_strings.pop()
        if not open_strings:
            found.append(Token(kind, text[start:end], start, end))
    return found


def _of_fragment(code: str) -> list[Token]:
    """The brackets let any part of a logical line be read. Offsets count the first one."""
    return tokens_of(f"({code}\n)\n")


def comments_in(code: str) -> list[str]:
    if "#" not in code:
        return []
    return [token.text for token in _of_fragment(code) if token.kind == tokenize.COMMENT]


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def reindented(line: str, old: str, new: str) -> str:
    return new + line[len(old) :] if line.strip() and line.startswith(old) else line


def shifted(code: str, old: str, new: str) -> str:
    """Move the lines after the first to another indentation, except those inside a string."""
    if old == new or "\n" not in code:
        return code
    strings = [token for token in _of_fragment(code) if token.kind == tokenize.STRING]
    lines = []
    for line, start in zip(code.split("\n"), line_starts(code), strict=False):
        stays = start == 0 or any(each.start <= start < each.end - 1 for each in strings)
        lines.append(line if stays else reindented(line, old, new))
    return "\n".join(lines)
