"""Find what took the place of each removed definition and member."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...model.symbols import UNKNOWN, Symbol
from ..lineage import Lineage, home_at, releases_of
from ..successors import Successor
from . import reviewed
from .configs import ConfigMoves
from .renames import Judge
from .respellings import Respellings
from .subjects import Step, Subjects
from .swaps import Swap

_LEAST_SHARE_OF_OLD = 0.5  # of the uses that the old name lost
_LEAST_SHARE_OF_NEW = 0.2  # of those that the new one gained


@dataclass(frozen=True)
class Succession:
    old: Symbol
    successor: Successor

    def __str__(self) -> str:
        new = self.successor
        return "\t".join([str(self.old), new.release, new.relation, new.address, new.difference])


class Successions:
    def __init__(self, subjects: Subjects, judge: Judge, earlier: Sequence[str] = ()) -> None:
        """`earlier` names the releases that came before all those of the subjects' index."""
        self.subjects, self.judge, self._earlier = subjects, judge, earlier
        self.api, self.index = subjects.api, subjects.index
        self._configs = ConfigMoves(subjects)

    def of(self, lineage: Lineage) -> Iterator[Succession]:
        last = releases_of(lineage).last
        old = home_at(lineage, last)
        is_removed = last + 1 in self.index.everywhere
        if old and is_removed and (new := self._of_definition(lineage, old, last + 1)):
            yield Succession(old, Successor(self.index.releases[last + 1], "replaced", str(new)))

        members = Respellings(self.subjects.members_of(lineage), self.judge)
        for step in members.steps:
            before, after = home_at(lineage, step.previous), home_at(lineage, step.position)
            for name in sorted(members.subject.own_names.intersection(step.lost)):
                if before and after and (found := self._of_member(members, step, after, name)):
                    yield Succession(before.child(name), found)

    def _of_definition(self, lineage: Lineage, old: Symbol, position: int) -> Symbol | None:
        if str(old) in reviewed.SUCCESSORS:
            return Symbol.parse(reviewed.SUCCESSORS[str(old)])
        if swap := self._latest_swap(old.name, releases_of(lineage).first, position):
            return self._defined_as(swap.new, position, near=old)
        return self._imported_instead(old, position)

    def _of_member(
        self, members: Respellings, step: Step, cls: Symbol, name: str
    ) -> Successor | None:
        release = self.index.releases[step.position]
        followed = members.followed(name, step.previous, step.position)
        if followed.lost_in is None:
            return Successor(release, "renamed", str(cls.child(followed.name)))
        if moved := self._configs.moved_field(step.before[name].home, step.position):
            return Successor(release, "renamed", str(moved))
        for each in reviewed.LOOK_ALIKES:
            if each.old == name and each.new in step.after and each.release in self._until(step):
                return Successor(release, "replaced", str(cls.child(each.new)), each.difference)

        first = next(at for at, state in enumerate(members.subject.states) if name in (state or ()))
        swap = self._latest_swap(name, first, step.position)
        if swap and swap.new in step.after:
            return Successor(release, "replaced", str(cls.child(swap.new)))
        if step.before[name].parameters is not None:  # a method may have become a function
            function = self._defined_as(swap.new if swap else name, step.position, near=cls)
            if function and not self._is_defined(function, step.previous):
                return Successor(release, "replaced", str(function))
        return None

    def _until(self, step: Step) -> list[str]:
        return [*self._earlier, *self.index.releases[: step.position + 1]]

    def _latest_swap(self, name: str, first: int, removal: int) -> Swap | None:
        """Callers often change some releases before the name itself goes."""
        for position in range(removal, first, -1):
            swap = self.judge.evidence[self.index.releases[position]].swaps.get(name)
            if swap is not None:
                least = max(_LEAST_SHARE_OF_OLD * swap.lost, _LEAST_SHARE_OF_NEW * swap.gained)
                return swap if swap.shared >= least else None
        return None

    def _defined_as(self, name: str, position: int, *, near: Symbol) -> Symbol | None:
        """The release's only definition of this name, or the one in the same module."""
        homes = [Symbol(module, name) for module in self.index.homes(name)]
        found = [home for home in homes if self._is_defined(home, position)]
        if len(found) > 1:
            found = [home for home in found if home.module == near.module]
        return found[0] if found else None

    def _is_defined(self, symbol: Symbol, position: int) -> bool:
        return position in self.subjects.lineages.defined(symbol)

    def _imported_instead(self, old: Symbol, position: int) -> Symbol | None:
        """The namesake that vLLM's own importers of the old one turned to."""
        found = set()
        for module in self._importers.get(old.name, ()):
            find = functools.partial(self.api.names.find, Symbol(module, old.name))
            if self.api.reader.at(position - 1, find) == old:
                found.add(self.api.reader.at(position, find))
        namesakes = [
            each for each in found if each and each != UNKNOWN and self._is_defined(each, position)
        ]
        return namesakes[0] if len(namesakes) == 1 else None

    @functools.cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers: dict[str, list[str]] = {}
        for module in self.index.modules():
            for name in filter(str.isidentifier, self.index.names_in(module)):
                importers.setdefault(name, []).append(module)
        return importers
