"""The table's rows for the fields, attributes and methods of a class."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from .._core.errors import UnknownVersionError, UnsupportedError
from .._core.probes import MISSING
from .drift import (
    COPIES,
    Holds,
    Row,
    Verdict,
    address_of,
    agreed,
    holds_here,
    is_of_vllm,
    row_in,
    rows_at,
    rows_in,
    where_lacking,
)


class Feeder(NamedTuple):
    """A deprecated field that vLLM will copy over the live one, unless it is idle."""

    name: str
    idle: object
    is_sure: bool
    """Otherwise that depends on the release, which isn't known well enough."""


class Step(NamedTuple):
    """The first name of a path, for the objects of one class."""

    names: tuple[str, ...]
    """Those under which an object may have it, the live one first."""
    rest: str
    moved: str
    """Another path for the whole, where the field belongs to another config."""
    read_as: str
    default: Any
    copy: str = ""
    """Another path that may hold the whole path's value too. The object must confirm that."""
    start: str = ""
    """Where a write has to start, if this object can't reach such a copy."""
    feeders: tuple[Feeder, ...] = ()
    """Of the first of the names."""


class Members(NamedTuple):
    """Of one class in one release. Run time and the checker both ask it."""

    addresses: Sequence[str]
    """Of vLLM's classes among its bases, the nearest first."""
    holds: Holds

    @classmethod
    def of(cls, mro: Sequence[type]) -> "Members":
        return cls([address_of(each) for each in mro if is_of_vllm(each)], holds_here)

    def rows(self, name: str) -> Sequence[Row]:
        """Those of the nearest class that has any for the name."""
        for address in self.addresses:
            if rows := rows_at(address).get(name):
                return rows
        return ()

    def if_lacking(self, name: str) -> Row | None:
        """What holds for a member that the class lacks."""
        rows = where_lacking(self.rows(name))
        # Nothing in the class confirms a default, which is wrong once the field has come and gone.
        if not any(row.verdict is Verdict.DEFAULT for row in rows):
            return row_in(rows, self.holds)
        try:
            return next((row for row in rows if self.holds(row)), None)
        except UnknownVersionError:
            return None

    def twin(self, name: str) -> str | None:
        """What has taken over from a name that the class still has. Empty if that's elsewhere."""
        rows = [row for row in self.rows(name) if row.verdict is Verdict.TWIN]
        try:
            row = next((each for each in rows if self.holds(each)), None)
        except UnknownVersionError:
            row = agreed(rows)
        return row.value if row else None

    def copy(self, path: str) -> Row | None:
        """Where the release may hold the field's value twice."""
        rows = rows_in((row for row in self.rows(path) if row.verdict in COPIES), self.holds)
        return rows[0] if rows else None

    def live_name(self, name: str, has: Callable[[str], bool]) -> str:
        """The name under which the release uses a member. `has` confirms it."""
        if has(name):
            other = self.twin(name)
        else:
            row = self.if_lacking(name)
            other = row.value if row and row.verdict is Verdict.RENAMED else None
        return other if other and has(other) else name

    def step(self, path: str, *, is_init_var: bool, has: Callable[[str], bool]) -> Step:
        """An `InitVar`'s default can be read from any instance, whatever that was given."""
        step, copy = self._step(path, is_init_var=is_init_var, has=has), self.copy(path)
        if copy is None:
            return step
        if copy.verdict is Verdict.COPY_ELSEWHERE:
            return step if is_init_var else step._replace(start=copy.value)
        return step._replace(copy=copy.value)

    def _step(self, path: str, *, is_init_var: bool, has: Callable[[str], bool]) -> Step:
        name, _, rest = path.partition(".")
        twin, heir = self.twin(name), self._heir(path, has)
        if heir or twin == "":
            return Step((), rest, heir, "", MISSING)
        if twin and has(name) and has(twin):
            self._check_is_dead(name, twin)
        row, copy = self.if_lacking(name), self.copy(name)
        spellings = [twin, None if is_init_var and row else name]
        if copy and copy.verdict is not Verdict.COPY_ELSEWHERE:
            spellings.insert(0, copy.value if copy.verdict is Verdict.COPY_OF else name)
        read_as, default = "", MISSING
        if row and row.verdict is Verdict.RENAMED:
            spellings.append(row.value)
        elif row and row.verdict is Verdict.READ_AS:
            read_as = row.value
        elif row and row.verdict is Verdict.DEFAULT and not rest:
            default = row.literal
        names = tuple(dict.fromkeys(filter(None, spellings)))
        feeders = self._feeders(names[0]) if names else ()
        return Step(names, rest, self._moved(path), read_as, default, feeders=feeders)

    def _check_is_dead(self, name: str, twin: str) -> None:
        """A name may be there for some releases before it takes over from another."""
        if any(each.name == name and not each.is_sure for each in self._feeders(twin)):
            raise UnsupportedError(
                f"{twin!r} takes over from {name!r} only in some releases. "
                "Set VLLM_VERSION to the one that this build acts as."
            )

    def _feeders(self, name: str) -> tuple[Feeder, ...]:
        rows = (row for row in self.rows(name) if row.verdict is Verdict.FED_BY)
        possible = [cast(dict[str, object], row.literal) for row in rows_in(rows, self.holds)]
        merged = {old: idle for each in possible for old, idle in each.items()}
        return tuple(
            Feeder(old, idle, all(old in each for each in possible)) for old, idle in merged.items()
        )

    def _heir(self, path: str, has: Callable[[str], bool]) -> str:
        """The live path, for one through a field that stays as a dead twin of another config's."""
        for start, tail in _splits(path):
            twin = self.twin(start)
            if twin and ("." in start or "." in twin):
                # With no version to go by, only the heir's presence shows that the field is dead.
                return twin + tail if has(twin.partition(".")[0]) else path
        return ""

    def _moved(self, path: str) -> str:
        for start, tail in _splits(path):
            row = self.if_lacking(start)
            if row and row.verdict is Verdict.MOVED:
                return row.value + tail
        return ""


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """For "a.b", these are "a" with ".b", and then "a.b" with nothing."""
    names = path.split(".")
    for count in range(1, len(names) + 1):
        start = ".".join(names[:count])
        yield start, path.removeprefix(start)


def add_renamed_constants(cls: type) -> None:
    """Give a class its constants' other spellings, for code that knows it by its other name.

    A stand-in class would lose vLLM's identity. An enum gains no member by this.
    """
    members = Members.of([cls])
    for name in filter(str.isupper, rows_at(address_of(cls))):
        local = members.live_name(name, lambda each: hasattr(cls, each))
        if local != name and not hasattr(cls, name):
            setattr(cls, name, getattr(cls, local))
