"""The table's rows for the fields, attributes and methods of a class."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .._core.errors import UnknownVersionError
from .._core.probes import MISSING
from .._core.version import vllm_version
from .drift import Row, Verdict, VersionSource, address_of, agreed, is_of_vllm, row_in, rows_at


class Step(NamedTuple):
    """The first name of a path, for the objects of one class."""

    names: tuple[str, ...]
    """Those under which an object may have it, the live one first."""
    rest: str
    moved: str
    """Another path for the whole, where the field belongs to another config."""
    read_as: str
    default: Any


class Members(NamedTuple):
    """Of one class in one release. Run time and the checker both ask it."""

    addresses: Sequence[str]
    """Of vLLM's classes among its bases, the nearest first."""
    version: VersionSource

    @classmethod
    def of(cls, mro: Sequence[type]) -> "Members":
        return cls([address_of(each) for each in mro if is_of_vllm(each)], vllm_version)

    def rows(self, name: str) -> Sequence[Row]:
        """Those of the nearest class that has any for the name."""
        for address in self.addresses:
            if rows := rows_at(address).get(name):
                return rows
        return ()

    def if_lacking(self, name: str) -> Row | None:
        """What holds for a member that the class lacks."""
        rows = [row for row in self.rows(name) if row.verdict is not Verdict.TWIN]
        # Nothing in the class confirms a default, which is wrong once the field has come and gone.
        if not any(row.verdict is Verdict.DEFAULT for row in rows):
            return row_in(rows, self.version)
        try:
            return next((row for row in rows if row.holds_in(self.version())), None)
        except UnknownVersionError:
            return None

    def twin(self, name: str) -> str | None:
        """What has taken over from a name that the class still has. Empty if that's elsewhere."""
        rows = [row for row in self.rows(name) if row.verdict is Verdict.TWIN]
        try:
            row = next((each for each in rows if each.holds_in(self.version())), None)
        except UnknownVersionError:
            row = agreed(rows)
        return row.value if row else None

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
        name, _, rest = path.partition(".")
        twin, heir = self.twin(name), self._heir(path, has)
        if heir or twin == "":
            return Step((), rest, heir, "", MISSING)
        row = self.if_lacking(name)
        names = [twin, None if is_init_var and row else name]
        read_as, default = "", MISSING
        if row and row.verdict is Verdict.RENAMED:
            names.append(row.value)
        elif row and row.verdict is Verdict.READ_AS:
            read_as = row.value
        elif row and row.verdict is Verdict.DEFAULT and not rest:
            default = row.literal
        return Step(tuple(filter(None, names)), rest, self._moved(path), read_as, default)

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
