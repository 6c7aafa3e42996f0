"""Ask a question about one release, and learn for which others the answer holds too.

Every fact that is read narrows `valid` to the releases that agree on it. So a question about all
the releases is answered once for each way in which they differ, and not once for each release.
"""

import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

from .index import Index

Timeline = list[tuple[int, Any]]
Answer = TypeVar("Answer")
Self = TypeVar("Self", bound="Reader")
Arguments = ParamSpec("Arguments")
Query = Callable[Concatenate[Self, Arguments], Answer]


class Reader:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.release = 1 << (len(index.releases) - 1)
        """The release being asked about, as a mask."""
        self.valid = int(index.everywhere)
        self._timelines: dict[tuple[str, str, str | None], Timeline] = {}
        self._answers: dict[Hashable, Timeline] = {}
        self._asking: set[Hashable] = set()

    def fact(self, table: str, key: str, field: str | None = None) -> Any:
        """What a table holds under a key, or one field of that. None if it is absent."""
        timeline = self._timelines.get((table, key, field)) or self._timeline(table, key, field)
        release = self.release
        for mask, value in timeline:
            if mask & release:
                self.valid &= mask
                return value
        raise AssertionError("a timeline covers every release")

    def is_among(self, releases: int) -> bool:
        is_among = bool(releases & self.release)
        self.valid &= releases if is_among else ~releases
        return is_among

    def across(self, releases: int, ask: Callable[[], Answer]) -> Iterator[tuple[int, Answer]]:
        """Each answer to a question, with the releases that give it."""
        releases = int(releases)
        while releases:
            outer = self.release, self.valid
            self.release, self.valid = releases & -releases, releases
            try:
                answer, covered = ask(), self.valid
            finally:
                self.release, self.valid = outer
            releases &= ~covered
            yield covered, answer

    def where(self, ask: Callable[[], object]) -> int:
        """The releases on which the answer is true."""
        return sum(mask for mask, answer in self.across(self.index.everywhere, ask) if answer)

    def at(self, position: int, ask: Callable[[], Answer]) -> Answer:
        return next(self.across(1 << position, ask))[1]

    def _timeline(self, table: str, key: str, field: str | None) -> Timeline:
        if key not in self.index.keys(table):
            timeline: Timeline = [(int(self.index.everywhere), None)]
        elif field is None:
            timeline = self.index.timeline(table, key)
        else:
            timeline = []
            whole = self._timelines.get((table, key, None)) or self._timeline(table, key, None)
            for mask, entry in whole:
                value = None if entry is None else entry.get(field)
                for place, (earlier, known) in enumerate(timeline):
                    if known == value:
                        timeline[place] = (earlier | mask, known)
                        break
                else:
                    timeline.append((mask, value))
        self._timelines[table, key, field] = timeline
        return timeline


def remembered(
    *, in_a_cycle: object
) -> Callable[[Query[Self, Arguments, Answer]], Query[Self, Arguments, Answer]]:
    """Keep each answer of a `Reader`'s method, for all the releases that it is valid on."""

    def decorate(method: Any) -> Any:
        @functools.wraps(method)
        def ask(self: Reader, *args: Hashable) -> Any:
            question, release = (method, args), self.release
            answers = self._answers.get(question)
            if answers is None:
                answers = self._answers[question] = []
            for mask, answer in answers:
                if mask & release:
                    self.valid &= mask
                    return answer
            if question in self._asking:
                return in_a_cycle
            self._asking.add(question)
            outer, self.valid = self.valid, int(self.index.everywhere)
            try:
                answer = method(self, *args)
                answers.append((self.valid, answer))
            finally:
                self._asking.remove(question)
                self.valid &= outer
            return answer

        return ask

    return decorate
