"""The ways to reach a module, or a module's name, that work on every release that matters."""

from collections.abc import Callable, Iterator
from functools import cached_property

from ...._bridges.addresses import moved_names
from ...index.derive.lineage import Lineage
from ...index.model.releases import Releases
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ..ask.guesses import guesses_in
from ..ask.occasion import Setting
from ..model.knowledge.calls import LIBRARY
from ..types.overlay import MOVES


class Wanted:
    """What an address means to the code that uses it."""

    def __init__(self, setting: Setting, address: Symbol) -> None:
        self._setting, self._project = setting, setting.project
        self._find = setting.project.api.names.find
        submodule = Symbol(f"{address.module}.{address.name}")
        is_submodule = address.name and self._project.history.releases_with(submodule)
        is_hidden = self.origin_of(address) not in (None, submodule)
        self.address = submodule if is_submodule and not is_hidden else address

    def origin_of(self, address: Symbol) -> Symbol | None:
        """Its definition, in the nearest release that has the address."""
        release = self._nearest_with(address)
        if release is None:
            return None
        return self._project.reader.at(release, lambda: self._find(address))

    def _nearest_with(self, address: Symbol) -> int | None:
        having = self._project.reader.where(lambda: self._find(address))
        needed = self._setting.releases
        for releases in (having & needed, having.before(needed.first)):
            if releases:
                return releases.last
        return having.first if having else None

    @cached_property
    def _lineage(self) -> Lineage:
        origin, release = self.origin_of(self.address), self._nearest_with(self.address)
        for lineage in self._project.history.lineages.of(self.address):
            if origin in lineage and release is not None and release in lineage[origin]:
                return lineage
        return {}

    def definition(self) -> Symbol | None:
        """On the release being asked about."""
        if found := self._find(self.address):
            return found
        is_among = self._project.reader.is_among
        homes = (home for home, releases in self._lineage.items() if is_among(releases))
        return next(map(self._find, homes), None)

    @cached_property
    def absent(self) -> Releases:
        """The releases that matter, and have it nowhere."""
        return self._setting.where(lambda: self.definition() is None)

    @cached_property
    def homes(self) -> list[Symbol]:
        """The latest first."""
        return list(self._lineage)

    def is_at(self, address: Symbol) -> bool:
        return not self.absent and self._setting.always(
            lambda: self._find(address) == self.definition()
        )

    @cached_property
    def _is_mocked_here(self) -> bool:
        """Then only `resolve`, which looks here first, still finds the mock."""
        is_mocked = guesses_in(self._project).own_names.is_mocked_at(self.address)
        return is_mocked and bool(self._setting.where(lambda: self._find(self.address)))

    def plain(self) -> Symbol | None:
        """One address that has it everywhere."""
        if self._is_mocked_here:
            return self.address if self.is_at(self.address) else None
        origin = self.origin_of(self.address)
        if origin and origin != UNKNOWN and not is_vllm(origin.module):
            is_always = self._setting.always(lambda: self.definition() in (origin, None))
            return origin if is_always and origin.name.isidentifier() else None
        return next(filter(self.is_at, self._candidates()), None)

    def _candidates(self) -> Iterator[Symbol]:
        yield self.address
        yield from (Symbol(self.address.module, home.name) for home in self.homes if home.name)
        yield from self.homes
        for module, name in self.homes:
            while name and (module := module.rpartition(".")[0]):
                yield Symbol(module, name)

    def in_moves(self) -> Symbol | None:
        if self._is_mocked_here:
            return None
        for name in (self.address.name, *(home.name for home in self.homes)):
            if name in moved_names() and self.is_at(Symbol(MOVES, name)):
                return Symbol(MOVES, name)
        return None

    def is_resolved(self) -> bool:
        return self._is_given_by(self._project.types.moved)

    def is_followed(self) -> bool:
        """Whether it would be resolved, if the package's tables had the user's releases too."""
        return self._is_given_by(self._project.types.followed)

    def _is_given_by(self, moved: Callable[[Symbol], Symbol | None]) -> bool:
        return not self.absent and self._setting.always(
            lambda: (self._find(self.address) or moved(self.address)) == self.definition()
        )

    def to_try(self) -> list[Symbol]:
        """The addresses with which `import_first` always gives it, if there are such."""
        mocked = [self.address] if self._is_mocked_here else []
        addresses = list(dict.fromkeys([*mocked, *self.homes]))

        def gives_it() -> bool:
            return next(filter(None, map(self._find, addresses)), None) == self.definition()

        return addresses if self.is_followed() and self._setting.always(gives_it) else []

    def lookup(self, quote: str = '"') -> str | None:
        """A call that gives it. A move that the package's tables lack is written into the code."""
        if self.is_resolved():
            return f"{LIBRARY}.resolve({quote}{self.address}{quote})"
        addresses = self.to_try()
        return first_of(addresses, quote) if addresses else None

    def in_a_copy(self) -> Symbol | None:
        """Among those that `vendor` has made."""
        addresses = filter(None, [self.address, self.origin_of(self.address)])
        return next(filter(None, map(self._copy_of, addresses)), None)

    def _copy_of(self, address: Symbol) -> Symbol | None:
        copies, name = self._project.copies, address.name
        copy = copies.of(address.module)
        if copy is None or copy == self._setting.module.name:
            return None

        def has_it() -> bool:
            if copies.is_replaced(copy):
                return self._find(address) is not None
            return not name or name in self._project.backend.modules[copy].names

        # Of a module that vLLM still has, only a few names were copied.
        is_whole = copies.is_whole(copy) or address in copies.wanted(copy)
        return Symbol(copy, name) if is_whole and self._setting.always(has_it) else None

    def importable(self) -> Symbol | None:
        """Where an import statement can get it."""
        if self.is_at(self.address):
            return self.address
        return self.in_a_copy() or self.plain() or self.in_moves()

    def expression(self, quote: str = '"') -> str | None:
        """One that looks it up each time, as the read of a module's attribute does."""
        if found := self.in_moves():
            return f"{MOVES}.{found.name}"
        return self.lookup(quote)


def first_of(addresses: list[Symbol], quote: str) -> str:
    return f"{LIBRARY}.import_first({', '.join(f'{quote}{each}{quote}' for each in addresses)})"


def behind_moves(setting: Setting, name: str) -> Wanted | None:
    """What a name of `moves` stands for, if its addresses can take that name's place."""
    if name not in moved_names():
        return None
    wanted = Wanted(setting, Symbol.parse(moved_names()[name]))
    if not setting.always(lambda: wanted.definition() in wanted.homes):
        return None

    facts = setting.project.api.facts

    def is_a_renamed_class() -> bool:
        """Then `moves` also gives its constants their other names."""
        home = wanted.definition()
        return home is not None and home.name != name and facts.kind(home) == "class"

    was_resolved = setting.where(lambda: setting.project.types.moved(wanted.address))
    return None if setting.where(is_a_renamed_class) & was_resolved else wanted
