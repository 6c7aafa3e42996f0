"""Which of vLLM's definitions have the words of a text, found without parsing all of vLLM."""

import heapq
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..index.fetch.snapshots import Files
from ..index.model.symbols import Symbol

_PROSE = re.compile(r'"""[^"]*(?:"(?!"")[^"]*)*"""|#.*')
_START = re.compile(r"\n( *)(?:async def|def|class) (\w+)|\n(?=\w)")
_WORD = re.compile(r"[A-Za-z_]\w+")
_FEWEST_WORDS = 8
_RAREST_WORDS = 32
_ENOUGH_HITS = 2000
_MOST_COMPARED = 200
_LEAST_SHARE = 0.35
"""Of the words of both. A copy with half of the lines has more, since lines repeat words."""
_MOST_CANDIDATES = 12
_FAR_BEHIND = 0.25


class _Stretch(NamedTuple):
    address: Symbol
    words: frozenset[str]


class _Open(NamedTuple):
    depth: int
    name: str
    start: int


class Vocabulary:
    def __init__(self, files: Files) -> None:
        self._stretches: list[_Stretch] = []
        for path, data in sorted(files.items()):
            module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            self._stretches += _stretches(module, data.decode(errors="replace"))
        self._having: dict[str, list[int]] = defaultdict(list)
        for place, stretch in enumerate(self._stretches):
            for word in stretch.words:
                self._having[word].append(place)

    def alike(self, text: str) -> list[Symbol]:
        """Candidates only, the likeliest first."""
        words = frozenset(_WORD.findall(_PROSE.sub("", text)))
        if len(words) < _FEWEST_WORDS:
            return []
        known = sorted((len(self._having[each]), each) for each in words if each in self._having)
        hits = Counter[int]()
        for _, word in known[:_RAREST_WORDS]:
            if len(hits) < _ENOUGH_HITS:
                hits.update(self._having[word])
        shares = []
        for place, _ in hits.most_common(_MOST_COMPARED):
            address, theirs = self._stretches[place]
            shared = len(words & theirs)
            share = shared / (len(words) + len(theirs) - shared)
            if share >= _LEAST_SHARE:
                shares.append((share, address))
        best = heapq.nlargest(_MOST_CANDIDATES, shares)
        return [address for share, address in best if share >= best[0][0] - _FAR_BEHIND]


def _stretches(module: str, source: str) -> Iterator[_Stretch]:
    """A definition reaches to the next one that is no deeper, or to a line at the margin."""
    text = f"\n{_PROSE.sub('', source)}\nend"
    around: list[_Open] = []
    for found in _START.finditer(text):
        depth = len(found[1] or "")
        while around and around[-1].depth >= depth:
            address = Symbol(module, ".".join(each.name for each in around))
            words = _WORD.findall(text, around.pop().start, found.start())
            yield _Stretch(address, frozenset(map(sys.intern, words)))
        if found[2]:
            around.append(_Open(depth, found[2], found.start()))
