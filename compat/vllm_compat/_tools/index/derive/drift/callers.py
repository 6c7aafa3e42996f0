"""Whether vLLM's callers pass the same expression before and after a proposed rename."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from ..answers import Answers
from ..source_facts import SourceFiles
from .rewordings import is_reworded
from .sites import Expression, Passed, Site, Source, Spelling

_WORD = re.compile(r"(\bself\.|\.)?(\w+)")


class Pair(NamedTuple):
    old: str
    new: str


@dataclass(frozen=True)
class Proposal:
    """A pair stands or falls as a whole, since one subject hands the value on to the next."""

    old: Spelling
    new: Spelling


class Change(NamedTuple):
    site: str
    before: str
    after: str


class Testimony(NamedTuple):
    agreeing: int
    changes: tuple[Change, ...] = ()

    def upholds(self, release: str) -> bool:
        return all(is_reworded(release, each.before, each.after) for each in self.changes)


def of_step(
    release: str,
    before: SourceFiles,
    after: SourceFiles,
    proposals: Mapping[Pair, Proposal],
    respelt: Mapping[str, str],
    answers: Answers | None = None,
) -> dict[Pair, Testimony]:
    """Expressions are compared up to the other renames, so one that falls may take others along.

    `respelt` has the new names of the classes and functions that moved in this step.
    """
    answers = answers or Answers()
    was, now = Source(before, answers), Source(after, answers)
    passed = {
        pair: (was.passed_to(each.old), now.passed_to(each.new)) for pair, each in proposals.items()
    }
    found: dict[Pair, Testimony] = {}
    standing = dict(proposals)
    while True:
        respelling = _Respelling(standing, respelt)
        found |= {pair: _compare(*passed[pair], respelling) for pair in standing}
        upheld = {pair: each for pair, each in standing.items() if found[pair].upholds(release)}
        if len(upheld) == len(standing):
            return found
        standing = upheld


class _Respelling:
    """Writes either release's code in the new names."""

    def __init__(self, proposals: Mapping[Pair, Proposal], definitions: Mapping[str, str]) -> None:
        self._words = {**definitions, **dict(proposals.keys())}
        # That a parameter is respelt says nothing of some other object's attribute of its name.
        self._attributes = dict(pair for pair, each in proposals.items() if each.old.owners)

    def __call__(self, text: str) -> str:
        return _WORD.sub(self._respelt, text)

    def of_site(self, site: Site) -> Site:
        return Site(*(re.sub(r"\w+", lambda w: self._words.get(w[0], w[0]), part) for part in site))

    def _respelt(self, match: re.Match[str]) -> str:
        owner, word = match[1] or "", match[2]
        return owner + (self._attributes if owner == "." else self._words).get(word, word)


def _compare(before: Passed, after: Passed, respelling: _Respelling) -> Testimony:
    was, now = (_grouped(side, respelling.of_site) for side in (before, after))
    if was.keys().isdisjoint(now):  # the callers have moved, so only the targets can be matched
        was, now = (_grouped(side, lambda site: site._replace(scope="")) for side in (was, now))
    agreeing, changes = 0, []
    for site in sorted(was.keys() & now.keys()):
        lost, gained = _unmatched(was[site], now[site], respelling)
        agreeing += len(was[site]) - len(lost)
        if lost and gained:  # otherwise a call was only added, or removed
            pairs = zip_longest(*([each.written for each in side] for side in (lost, gained)))
            label = " ".join(site).strip()
            changes += [Change(label, old or "-", new or "-") for old, new in pairs]
    return Testimony(agreeing, tuple(dict.fromkeys(changes)))


def _grouped(passed: Passed, key: Callable[[Site], Site]) -> Passed:
    grouped: Passed = defaultdict(list)
    for site, expressions in passed.items():
        grouped[key(site)] += expressions
    return grouped


def _unmatched(
    before: list[Expression], after: list[Expression], respelt: _Respelling
) -> tuple[list[Expression], list[Expression]]:
    def is_same(old: Expression, new: Expression) -> bool:
        is_written_alike = respelt(old.written) == respelt(new.written)
        return is_written_alike or respelt(old.traced) == respelt(new.traced)

    lost, gained = [], list(after)
    for old in before:
        if match := next((new for new in gained if is_same(old, new)), None):
            gained.remove(match)
        else:
            lost.append(old)
    return lost, gained
