"""What changed upstream, in words, and what this library offers for it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...._shims.common.declaration import Shim
from ...._shims.registry import SHIMS
from ...index.derive.lineage import home_at
from ...index.derive.successors import Successor, succeeded_by, successor_of
from ...index.model.entries import is_definition
from ...index.model.releases import Releases
from ...index.model.signatures import without_annotation
from ...index.model.symbols import UNKNOWN, Symbol
from ...index.query.changes import Form, differences, form_of
from ..model.memo import once
from ..types.history import History

_MOST_CHANGES = 4
_MOST_DESTINATIONS = 3
_CLOSEST_FIRST = ("renamed", "replaced", "resembled")


class _State(NamedTuple):
    form: Form
    type_text: str | None
    """The annotation of a result or a variable, or else where a variable's value comes from."""


class _Step(NamedTuple):
    release: str
    before: _State | None
    after: _State | None


class Changes:
    """Where a method takes `releases`, those are the ones that a problem affects."""

    def __init__(self, history: History) -> None:
        self._history, self._lineages = history, history.lineages
        self._api, self._index = history.api, history.api.index

    @once
    def exists(self, symbol: Symbol, position: int) -> bool:
        return self._api.reader.at(position, lambda: self._api.classes.is_member(symbol))

    @once
    def absence(self, symbol: Symbol, position: int) -> str:
        """Where something that a release lacks is to be found."""
        if "." in symbol.name:
            having = self._history.releases_with(symbol)
        else:
            having = self._api.reader.where(lambda: self._api.names.find(symbol))
        told = self.presence(having)
        release = self._index.releases[position]
        if home := self.new_home(symbol, position):
            return f"{told} In {release} it is {home}."
        sentences = [told]
        if modules := self.destinations(symbol, position):
            sentences.append(
                f"In {release} those of its names that remain are in {', '.join(modules)}."
            )
        if successor := self.successor(symbol, position):
            sentences.append(f"Since {successor.release}, {successor}.")
        if before := self.predecessor(symbol, position):
            sentences.append(f"Before {before.release}, {before}.")
        if pairs := [
            f"{new} for {old}" for old, new in self.replacements(symbol, position).items()
        ]:
            sentences.append(f"vLLM now uses {', and '.join(pairs)}.")
        return " ".join(sentences)

    @once
    def replacements(self, module: Symbol, position: int) -> dict[str, str]:
        """The successors of the first few of a removed module's public names."""
        found: dict[str, str] = {}
        for name in () if module.name else self._index.names_in(module.module):
            symbol = module.child(name)
            if name.isidentifier() and not name.startswith("_") and self._is_ever_defined(symbol):
                successor = self.successor(symbol, position)
                if successor and len(found) < _MOST_DESTINATIONS:
                    found[name] = successor.address
        return found

    @once
    def successor(self, symbol: Symbol, position: int) -> Successor | None:
        """A member's may be listed under the base class that had it."""
        if self.exists(symbol, position):
            return None
        found = successor_of(self._lineages, symbol, position)
        having = self._history.releases_with(symbol).before(position)
        if found or "." not in symbol.name or not having:
            return found
        for address in self._history.addresses(symbol):
            home = self._api.reader.at(having.last, partial(self._api.names.find, address))
            if home and home != UNKNOWN:
                return successor_of(self._lineages, home, position)
        return None

    def coming(self, symbol: Symbol, position: int) -> str | None:
        """The first release that has it at any address, if that is after this one."""
        having = self._history.releases_with(symbol)
        return self._index.releases[having.first] if having and having.first > position else None

    @once
    def predecessor(self, symbol: Symbol, position: int) -> Successor | None:
        """What this release has in the place of something that is yet to come."""
        if not self.coming(symbol, position):
            return None
        addresses = set(map(str, self._history.addresses(symbol)))
        found = [
            Successor(successor.release, successor.relation, str(home))
            for old, successor in succeeded_by(self._lineages, addresses, position).items()
            for home, releases in self._history.homes(old)
            if position in releases and self.exists(home, position)
        ]
        return min(found, key=lambda e: _CLOSEST_FIRST.index(e.relation), default=None)

    def is_added(self, release: str) -> bool:
        """Whether only this user's index has it, so that run time knows nothing of it."""
        return self._index.releases.index(release) in self._index.added

    def header(self, function: Symbol, position: int) -> str | None:
        """As its definition starts, without annotations."""
        params = self._api.reader.at(position, lambda: self._api.facts.params(function))
        if params is None:
            return None
        return f"def {function.last_name}({', '.join(map(without_annotation, params))})"

    def to_copy_from(self, symbol: Symbol, position: int, preferred: Releases) -> str | None:
        """The nearest release that has it at this address: an earlier and a preferred one first."""
        having = self._api.reader.where(lambda: self._api.names.find(symbol))
        # It is to be downloaded, which a commit, a nightly or a local build can't be.
        versions = self._index.versions().items()
        having &= Releases.of(at for each, at in versions if not (each.local or each.is_devrelease))
        if earlier := having.before(position):
            return self._index.releases[(earlier & preferred or earlier).last]
        later = having.after(position)
        return self._index.releases[(later & preferred or later).first] if later else None

    def presence(self, having: Releases) -> str:
        return (
            f"It is there in {self.describe(having)}." if having else "No indexed release has it."
        )

    def describe(self, releases: Releases) -> str:
        return self._index.describe(releases)

    def new_home(self, symbol: Symbol, position: int) -> Symbol | None:
        """Where a release has a module or a top-level name, if that is elsewhere."""
        if "." in symbol.name:
            return None
        homes = (home_at(lineage, position) for lineage in self._lineages.meant_by(symbol))
        home = next(filter(None, homes), None)
        return None if home == symbol else home

    @once
    def destinations(self, module: Symbol, position: int) -> list[str]:
        """The modules in which a release has most of a module's names."""
        if module.name:
            return []
        homes = Counter[str]()
        for name in filter(str.isidentifier, self._index.names_in(module.module)):
            symbol = module.child(name)
            # The first test spares following each of the module's imports.
            if self._is_ever_defined(symbol) and self._lineages.defined(symbol):
                for lineage in self._lineages.of(symbol):
                    if home := home_at(lineage, position):
                        homes[home.module] += 1
        return [name for name, _ in homes.most_common(_MOST_DESTINATIONS)]

    def _is_ever_defined(self, symbol: Symbol) -> bool:
        return any(is_definition(entry) for _, entry in self._index.entry_timeline(symbol))

    @once
    def shim_for(self, symbol: Symbol, position: int) -> Shim | None:
        """The shim that covers it, or covers the member that it overrides."""
        candidates = [symbol]
        owner, _, name = symbol.name.rpartition(".")
        if owner:
            cls = Symbol(symbol.module, owner)
            bases = self._api.reader.at(position, lambda: self._api.names.mro(cls))
            candidates += [base.child(name) for base in bases]
        for each in candidates:
            if shim := self._shims(each.name.partition(".")[2]).get(each):
                return shim
        return None

    @once
    def _shims(self, member: str) -> dict[Symbol, Shim]:
        """By address. Only those for one member's name, so as to trace few."""
        return {
            home: shim
            for shim in SHIMS.values()
            for symbol in map(Symbol.parse, shim.upstream)
            if symbol.name.partition(".")[2] == member
            for home in self._history.addresses(symbol)
        }

    def arrival(self, symbol: Symbol, releases: Releases) -> str:
        for step in self._steps(_defining(symbol), releases.first):
            if step.after and not step.before:
                return f"It is new in {step.release}."
        return ""

    def of_form(self, symbol: Symbol, releases: Releases, name: str, *, only_it: bool) -> str:
        """A change of kind, parameters or fields: one of `name`, or unless `only_it`, any."""

        def compare(before: _State, after: _State) -> list[str]:
            return differences(before.form, after.form)

        return self._tell(_defining(symbol), releases, compare, name, only_it)

    def of_type(self, symbol: Symbol, releases: Releases, name: str) -> str:
        def compare(before: _State, after: _State) -> list[str]:
            if before.type_text == after.type_text:
                return []
            return [f"goes from {before.type_text} to {after.type_text}"]

        return self._tell(_defining(symbol), releases, compare, name, False)

    def _tell(
        self,
        symbol: Symbol,
        releases: Releases,
        compare: Callable[[_State, _State], list[str]],
        name: str,
        only_it: bool,
    ) -> str:
        def sentence(release: str, changes: list[str]) -> str:
            return f"In {release}, {symbol.name} {', '.join(changes[:_MOST_CHANGES])}."

        fallback = ""
        for release, before, after in self._steps(symbol, releases.first):
            changes = compare(before, after) if before and after else []
            if named := [each for each in changes if name in re.findall(r"\w+", each)]:
                return sentence(release, named)
            if changes and not only_it and not fallback:
                fallback = sentence(release, changes)
        return fallback

    def _steps(self, symbol: Symbol, first: int) -> Iterator[_Step]:
        """Those that may start a run of affected releases, the nearest first, then later ones."""
        states = self._states(symbol)
        for position in [*range(first, 0, -1), *range(first + 1, len(states))]:
            before, after = states[position - 1], states[position]
            if before != after:
                yield _Step(self._index.releases[position], before, after)

    @once
    def _states(self, symbol: Symbol) -> list[_State | None]:
        """By the position of the release."""
        api, addresses = self._api, self._history.addresses(symbol)

        def state() -> _State | None:
            found = next(filter(None, map(api.names.find, addresses)), None)
            if found is None or found == UNKNOWN:
                return None
            text = api.facts.returns(found) or api.facts.annotation(found) or api.facts.value(found)
            return _State(form_of(api, found), text)

        states: list[_State | None] = [None] * len(self._index.releases)
        for releases, found in api.reader.across(self._index.everywhere, state):
            for position in releases:
                states[position] = found
        return states


def _defining(symbol: Symbol) -> Symbol:
    """A constructor's changes are told of its class, which may inherit or generate it."""
    return Symbol(symbol.module, symbol.name.removesuffix(".__init__"))
