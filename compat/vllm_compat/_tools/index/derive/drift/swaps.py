"""Find the words that vLLM's source swapped for others, from one release to the next.

A word's setting is the few words on either side of it. Where a name was only respelt, the settings
that the old word loses are those that the new word gains. Where its meaning changed too, the code
around it changed, and they aren't.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress

from ..answers import Answers
from ..source_facts import SourceFiles
from .passages import REACH, Passage, differing_passages

_FEWEST_SHARED = 2
_LEAST_SHARE = 0.25
_LIKELY_SHARE = 0.75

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


def find_swaps(
    before: SourceFiles, after: SourceFiles, leaving: Container[str], answers: Answers | None = None
) -> list[Swap]:
    """For each of the `leaving` names that lost uses, the word that took most of them."""
    old, new = _changed(before, after, answers or Answers())
    fallen = {word for word, n in old.counts.items() if n > new.counts[word] and word in leaving}
    risen = {word for word, n in new.counts.items() if n > old.counts[word] and word.isidentifier()}
    losses = _surplus(old.settings(fallen), new.settings(fallen))
    vacant = {setting for lost in losses.values() for setting in lost}

    takers: dict[Setting, Counter[str]] = defaultdict(Counter)
    arrivals = new.uses_in(vacant, risen)
    for word, gained in _surplus(arrivals, old.uses_in(vacant, set(arrivals))).items():
        for setting, count in gained.items():
            takers[setting][word] = count

    best = {}
    for word, lost in sorted(losses.items()):
        shared = Counter[str]()
        for setting, count in lost.items():
            for taker, taken in takers.get(setting, {}).items():
                shared[taker] += min(count, taken)
        if shared:
            taker = max(sorted(shared), key=shared.__getitem__)
            if shared[taker] >= max(_FEWEST_SHARED, _LEAST_SHARE * lost.total()):
                best[word] = taker, shared[taker]
    chosen = {taker for taker, _ in best.values()}
    gains = _surplus(new.settings(chosen), old.settings(chosen))
    return [
        Swap(word, taker, count, losses[word].total(), gains[taker].total())
        for word, (taker, count) in best.items()
    ]


class _Code:
    """One side's passages."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._passages = [(text.split(), start, stop) for text, start, stop in passages]
        inner = (words[start:stop] for words, start, stop in self._passages)
        self.counts = Counter(chain.from_iterable(inner))

    def settings(self, wanted: set[str]) -> Settings:
        settings: Settings = defaultdict(Counter)
        for words, at in self._places(wanted):
            settings[words[at]][_setting(words, at)] += 1
        return settings

    def uses_in(self, settings: set[Setting], wanted: set[str]) -> Settings:
        """Only those in one of these settings."""
        # Most uses can be ruled out by their neighbours, at a fraction of a setting's cost.
        neighbours = {(each[REACH - 1], each[REACH + 1]) for each in settings if _is_whole(each)}
        found: Settings = defaultdict(Counter)
        for words, at in self._places(wanted):
            word = words[at]
            if REACH <= at < len(words) - REACH:
                pair = words[at - 1], words[at + 1]
                if pair not in neighbours and word not in pair:
                    continue
            if (setting := _setting(words, at)) in settings:
                found[word][setting] += 1
        return found

    def _places(self, wanted: set[str]) -> Iterator[tuple[list[str], int]]:
        for words, start, stop in self._passages:
            if not wanted.isdisjoint(words):
                for at in compress(range(start, stop), map(wanted.__contains__, words[start:stop])):
                    yield words, at


def _changed(before: SourceFiles, after: SourceFiles, answers: Answers) -> tuple[_Code, _Code]:
    old, new = list[Passage](), list[Passage]()
    for path in sorted(before.keys() | after.keys()):
        was, now = before.get(path, b""), after.get(path, b"")
        if was != now:
            gone, come = answers.to("passages", differing_passages, was, now)
            old += gone
            new += come
    return _Code(old), _Code(new)


def _setting(words: list[str], at: int) -> Setting:
    word, window = words[at], words[max(0, at - REACH) : at + REACH + 1]
    return tuple(["" if each == word else each for each in window])


def _is_whole(setting: Setting) -> bool:
    """Otherwise a file's start or end cut it short."""
    return len(setting) == 2 * REACH + 1


def _surplus(settings: Settings, others: Settings) -> Settings:
    return {word: each - others[word] for word, each in settings.items()}
