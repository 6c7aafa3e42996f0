"""The objects that a rule asks, put together."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from packaging.version import Version

from ...index.model.releases import NO_RELEASES, Releases
from ...index.storage.index import Index
from ...project.admitted import Admitted
from ..calls.bridges import Bridges
from ..calls.callees import Callees
from ..calls.fields import Fields
from ..flow.conditions import Conditions
from ..flow.pins import Pins
from ..flow.reach import Reach
from ..model.knowledge.calls import Known, known_at
from ..model.memo import forget
from ..model.terms import Term
from ..model.uses import CallUse, ScannedModule
from ..types.backend import Backend
from ..types.hierarchy import Hierarchy
from ..types.history import History
from ..types.members import Members
from ..types.own_names import OwnNames
from ..types.tables import NO_EARLIER_RUN, Earlier, Key, Value
from ..types.types import Types
from ..types.values import Ref, dotted
from ..types.versions import Versions
from ..types.watching import HasScan
from .bases import Bases

_GATHERED: dict[str, Callable[..., Iterable[tuple[Any, Any]]]] = {}


class Project:
    """A backend against the index. Each part answers for the release that `reader` asks about."""

    def __init__(
        self,
        index: Index,
        scans: Mapping[str, HasScan],
        versions: Sequence[Version],
        checked: Releases,
        history: History | None = None,
        admitted: Mapping[str, Admitted] | None = None,
        tests: Collection[str] = (),
        earlier: Earlier = NO_EARLIER_RUN,
        vllm_source: str | None = None,
        patch_helpers: Collection[str] = (),
    ) -> None:
        self.index, self.checked, self._admitted = index, checked, admitted or {}
        self.backend = Backend(scans, tests, earlier, patch_helpers)
        self.history = history or History(index)
        self.types = Types(self.backend, self.history, self._truth, self._field)
        self.api, self.reader = self.types.api, self.types.reader
        self.copies = self.types.copies
        self.versions = Versions(self.reader, versions)
        self.conditions = Conditions(self.backend, self.types, self.versions)
        self.hierarchy = Hierarchy(self.backend, self.types, self.history)
        # Where nobody has named a release, a pin is all that says which ones are meant.
        asked = checked if admitted or checked != index.everywhere else NO_RELEASES
        pins = Pins(self.backend, self.conditions, self.hierarchy, asked, frozenset(tests))
        self.reach = Reach(self.backend, self.types, self.conditions, self.hierarchy, pins)
        self.bridges = Bridges(self.api, self.versions)
        self.callees = Callees(self.backend, self.types, self.hierarchy, self.bridges)
        self.members = Members(self.backend, self.types, self.hierarchy)
        self.fields = Fields(self.types, self.members, self.bridges)
        self.own_names = OwnNames(self.backend, self.types)
        self.bases = Bases(self.api, checked, vllm_source)
        self._gathered = {
            name: self.backend.tables.gathered(name, functools.partial(entries_in, self))
            for name, entries_in in _GATHERED.items()
        }

    def forget(self) -> None:
        """Empty the large memos. What is asked again is worked out again."""
        self.reader.forget()
        self.types.forget()
        forget(self, self.conditions, self.hierarchy, self.reach, self.callees, self.types.callers)

    def admitted(self, module: str) -> Admitted | None:
        """Every version on which a module must go on working, or None if no range is stated."""
        return self._admitted.get(module)

    def _field(self, owner: Term, path: str) -> Term:
        return self.fields.at(owner, path).term

    def _truth(self, condition: Term) -> bool | None:
        """A value may depend on a condition, and a condition on a value."""
        return self.conditions.truth(condition)

    def has_gone(self, releases: Releases) -> bool:
        """Whether what this release lacks was in an earlier one, and isn't yet to come."""
        return bool(releases) and self.reader.is_among(self.index.everywhere.since(releases.first))

    def has_lost(self, releases: Releases) -> bool:
        """Whether this release is none of these, and comes after one of them."""
        return self.has_gone(releases) and not self.reader.is_among(releases)

    def calls_of(self, module: ScannedModule, known: Known) -> Iterator[CallUse]:
        """The module's calls of a known function, less those that prove to be of a namesake."""
        for call in module.known_calls.get(known.name, ()):
            if not any(
                isinstance(each, Ref)
                and each.symbol.module in self.backend.modules
                and known_at(dotted(each.symbol)) is not known
                for each in self.types.possible(call.function)
            ):
                yield call


def gathered(
    entries_in: Callable[[Project, ScannedModule], Iterable[tuple[Key, Value]]],
) -> Callable[[Project], Mapping[Key, Sequence[Value]]]:
    """Turn what one module adds to a table into the table. Use it in place of a loop over modules.

    After an edit, a loop has its user checked again, and this does so only if an entry changes.
    """
    name = f"{entries_in.__module__.rpartition('.')[2]}.{entries_in.__name__}"
    _GATHERED[name] = entries_in
    return lambda project: project._gathered[name]()
