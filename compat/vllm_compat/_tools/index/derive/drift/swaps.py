"""Find the words that vLLM's source swapped for others, from one release to the next.

A word's setting is the few words on either side of it. Where a name was only respelt, the settings
that the old word loses are those that the new word gains. Where its meaning changed too, the code
around it changed, and they aren't.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass

from ..source_facts import SourceFiles

_REACH = 3
_FEWEST_SHARED = 2
_LEAST_SHARE = 0.25
_LIKELY_SHARE = 0.75
_PROSE = re.compile(r'"""(?s:.*?)"""|#.*')
# Without brackets, commas and quotes, which a formatter adds and removes.
_WORD = re.compile(r"\w+|[-+*/%<>=!&|~]+")
_BEFORE_A_DEFINITION = re.compile(r"\n(?= *def )")
_EDGE_LENGTH = 150  # in characters, which nearly always hold two reaches of words

Setting = tuple[str, ...]
Settings = dict[str, Counter[Setting]]


@dataclass(frozen=True)
class Swap:
    old: str
    new: str
    shared: int
    """The uses of the old word in whose place the new one stands."""
    lost: int
    """All the uses that the old word lost."""
    gained: int
    """All the uses that the new word gained."""

    @property
    def is_likely(self) -> bool:
        """Whether the new word has taken the old one's place, whatever it means."""
        return self.shared >= _LIKELY_SHARE * max(self.lost, self.gained)


def find_swaps(before: SourceFiles, after: SourceFiles, leaving: Container[str]) -> list[Swap]:
    """For each of the `leaving` names that lost uses, the word that took most of them."""
    old_texts, new_texts = _words(_changed(before, after), _changed(after, before))
    old_counts, new_counts = _counts(old_texts), _counts(new_texts)
    fallen = {word for word in old_counts - new_counts if word in leaving}
    risen = {word for word in new_counts - old_counts if word.isidentifier()}
    was, now = _settings(old_texts, fallen | risen), _settings(new_texts, fallen | risen)

    takers: dict[Setting, Counter[str]] = defaultdict(Counter)
    gains = {}
    for word in risen:
        gained = now[word] - was[word]
        gains[word] = gained.total()
        for setting, count in gained.items():
            takers[setting][word] = count

    swaps = []
    for word in sorted(fallen):
        lost, shared = was[word] - now[word], Counter[str]()
        for setting, count in lost.items():
            for taker, taken in takers.get(setting, {}).items():
                shared[taker] += min(count, taken)
        if shared:
            new = max(sorted(shared), key=shared.__getitem__)
            if shared[new] >= max(_FEWEST_SHARED, _LEAST_SHARE * lost.total()):
                swaps.append(Swap(word, new, shared[new], lost.total(), gains[new]))
    return swaps


def _changed(files: SourceFiles, other: SourceFiles) -> list[list[str]]:
    """The code of each file that the other release doesn't have as it is, in pieces."""
    return [
        _BEFORE_A_DEFINITION.split(_PROSE.sub("", source.decode(errors="replace")))
        for path, source in files.items()
        if other.get(path) != source
    ]


def _words(*sides: list[list[str]]) -> list[list[list[str]]]:
    """Of each side's files, without the middle of a piece that both have, which would cancel."""
    old, new = (Counter(piece for file in side for piece in file) for side in sides)
    edges = {piece: _edges(piece) for piece, count in old.items() if new[piece] == count}
    return [
        [
            [word for piece in file for word in edges.get(piece) or _WORD.findall(piece)]
            for file in side
        ]
        for side in sides
    ]


def _edges(piece: str) -> list[str]:
    """The words whose settings reach beyond the piece, and those settings. Empty if it is short."""
    if len(piece) <= 2 * _EDGE_LENGTH:
        return []
    head, tail = _WORD.findall(piece[:_EDGE_LENGTH]), _WORD.findall(piece[-_EDGE_LENGTH:])
    count = 2 * _REACH
    return [*head[:count], *tail[-count:]] if min(len(head), len(tail)) > count else []


def _counts(texts: Iterable[list[str]]) -> Counter[str]:
    counts = Counter[str]()
    for words in texts:
        counts.update(words)
    return counts


def _settings(texts: Iterable[list[str]], wanted: set[str]) -> Settings:
    settings: Settings = defaultdict(Counter)
    for words in texts:
        for at, word in enumerate(words):
            if word in wanted:
                window = words[max(0, at - _REACH) : at + _REACH + 1]
                settings[word][tuple("" if each == word else each for each in window)] += 1
    return settings
