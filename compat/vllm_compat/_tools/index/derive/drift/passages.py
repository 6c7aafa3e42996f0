"""The words of a file's code in which it differs from the other release's file of its path."""

import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

REACH = 3
"""How many words on either side of a word are its setting."""

_PROSE = re.compile(r'""".*?"""|#[^\n]*', re.DOTALL)
# Without brackets, commas and quotes, which a formatter adds and removes.
_WORD = re.compile(r"\w+|[-+*/%<>=!&|~]+")

_Window = tuple[str, ...]
"""A line between the lines within its reach."""


class Passage(NamedTuple):
    text: str
    """Its words, with spaces between."""
    start: int
    stop: int
    """The words outside this range are only there as the settings of those inside."""


def differing_passages(before: bytes, after: bytes) -> tuple[list[Passage], list[Passage]]:
    """Each side's. What is left out has the same words in the same settings on both sides."""
    old, new = _windows(before), _windows(after)
    differing = _differing(old, new)
    return _passages(old, differing), _passages(new, differing)


def _windows(source: bytes) -> list[_Window]:
    """Each line has a word, so a window holds the whole setting of each word of its line."""
    code = _PROSE.sub("", source.decode(errors="replace"))
    lines = [*[""] * REACH, *filter(_WORD.search, code.split("\n")), *[""] * REACH]
    return list(zip(*(lines[start:] for start in range(2 * REACH + 1)), strict=False))


def _differing(old: list[_Window], new: list[_Window]) -> set[_Window]:
    return {window for window, _ in Counter(old).items() ^ Counter(new).items()}


def _passages(windows: list[_Window], differing: set[_Window]) -> list[Passage]:
    passages = []
    for run in (list(run) for differs, run in groupby(windows, differing.__contains__) if differs):
        lead = _WORD.findall(" ".join(run[0][:REACH]))[-REACH:]
        words = _WORD.findall(" ".join([window[REACH] for window in run]))
        trail = _WORD.findall(" ".join(run[-1][-REACH:]))[:REACH]
        passages.append(Passage(" ".join(lead + words + trail), len(lead), len(lead) + len(words)))
    return passages
