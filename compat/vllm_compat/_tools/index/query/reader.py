"""Ask a question about one release, and learn for which others the answer holds too.

Every fact that is read narrows the set of releases to those that agree on it. So a question about
all the releases is answered once for each way in which they differ, and not once for each release.
This is the hottest code of the checker, so it works on the bare bits of `Releases`.
"""

import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from ..model.releases import Releases
from ..model.timelines import Timeline
from ..storage.index import Index
from .trail import TRAIL, Read, Reads, folded, note

Answer = TypeVar("Answer")


class Reader:
    def __init__(self, index: Index) -> None:
        self.index = index
        self._everywhere = int(index.everywhere)
        self._release = 1 << index.everywhere.last
        self._agreeing = self._everywhere
        self._answers: dict[object, tuple[tuple[int, Any, Read | None], ...]] = {}
        self._asking: dict[object, Reads | None] = {}
        """For a question that was met again, its reads, which are yet to be filled in."""

    def forget(self) -> None:
        """What `remembered` has kept. Call it only between questions."""
        self._answers.clear()

    def pick(self, timeline: Timeline[Answer]) -> Answer:
        """The value in the release being asked about, which outside a question is the newest."""
        release = self._release
        for bits, value in timeline:
            if bits & release:
                self._agreeing &= bits
                return value
        raise AssertionError("a timeline covers every release")

    def is_among(self, releases: Releases) -> bool:
        """Whether the release being asked about is one of these."""
        bits = int(releases)
        if bits & self._release:
            self._agreeing &= bits
            return True
        self._agreeing &= ~bits
        return False

    def position(self) -> int:
        """The release being asked about. An answer that depends on this holds for no other."""
        self._agreeing &= self._release
        return self._release.bit_length() - 1

    def across(
        self, releases: Releases, ask: Callable[[], Answer]
    ) -> Iterator[tuple[Releases, Answer]]:
        """Each answer to a question, with the releases that give it. The oldest comes first."""
        pending = int(releases)
        while pending:
            outer = self._release, self._agreeing
            self._release, self._agreeing = pending & -pending, pending
            try:
                answer, covered = ask(), self._agreeing
            finally:
                self._release, self._agreeing = outer
            pending &= ~covered
            yield Releases(covered), answer

    def where(self, ask: Callable[[], object]) -> Releases:
        """The releases on which the answer is true."""
        answers = self.across(self.index.everywhere, ask)
        return Releases.union(releases for releases, answer in answers if answer)

    def at(self, position: int, ask: Callable[[], Answer]) -> Answer:
        outer = self._release, self._agreeing
        self._release = 1 << position
        try:
            return ask()
        finally:
            self._release, self._agreeing = outer


class HasReader(Protocol):
    @property
    def reader(self) -> Reader: ...


Owner = TypeVar("Owner", bound=HasReader)
Arguments = ParamSpec("Arguments")
Query = Callable[Concatenate[Owner, Arguments], Answer]


def remembered(
    *, in_a_cycle: object
) -> Callable[[Query[Owner, Arguments, Answer]], Query[Owner, Arguments, Answer]]:
    """Keep each answer of a method, for all the releases that it holds on.

    The method's object has a `reader`, and its arguments are hashable and given by position.
    """

    def decorate(method: Any) -> Any:
        @functools.wraps(method)
        def ask(owner: HasReader, *args: Hashable) -> Any:
            reader = owner.reader
            question, release = (method, owner) + args, reader._release  # noqa: RUF005 - no list
            answers = reader._answers.get(question, ())
            for bits, answer, read in answers:
                if bits & release:
                    reader._agreeing &= bits
                    if read:
                        note(read)
                    return answer
            if question in reader._asking:
                cycle = reader._asking[question] = reader._asking[question] or Reads()
                note(cycle)
                return in_a_cycle
            reader._asking[question], start = None, len(TRAIL)
            outer, reader._agreeing = reader._agreeing, reader._everywhere
            try:
                answer = method(owner, *args)
                reader._answers[question] = (*answers, (reader._agreeing, answer, folded(start)))
            finally:
                if met_again := reader._asking.pop(question):
                    met_again.parts = TRAIL[start:]
                reader._agreeing &= outer
            return answer

        return ask

    return decorate
