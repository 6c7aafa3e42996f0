"""What `get_field` and `set_field` reach on the release being asked about."""

import functools
from enum import Enum, auto
from typing import NamedTuple

from ...._bridges.members import Step
from ...._core.probes import MISSING
from ..model.terms import Attr, Term
from ..types.members import Members
from ..types.types import Types
from ..types.values import Owner
from .bridges import Bridges


class Present(NamedTuple):
    term: Attr
    """The plain spelling, in this release."""


class Defaulted(NamedTuple):
    """The field is yet to come."""

    term: Attr
    default: object


class Absent(NamedTuple):
    term: Attr


Field = Present | Defaulted | Absent


class Write(Enum):
    PLAIN = auto()
    SEVERAL = auto()
    """Another field is set too, which a plain assignment would miss."""
    OUT_OF_REACH = auto()
    """A live copy can't be reached from this object, so `set_field` raises."""


class Fields:
    def __init__(self, types: Types, members: Members, bridges: Bridges) -> None:
        self._types, self._members, self._bridges = types, members, bridges

    def at(self, owner: Term, path: str) -> Field:
        """What can't be followed counts as present."""
        value, name = self._types.value(owner), path.partition(".")[0]
        if not isinstance(value, Owner) or not self._types.classes_of(value):
            return Present(_chain(owner, path))
        step = self._step(value, path)
        found: Field = Absent(Attr(owner, name))
        for spelling in filter(None, [*step.names, step.read_as]):
            if not self._members.lacks(value, spelling):
                term = Attr(owner, spelling)
                found = self.at(term, step.rest) if step.rest else Present(term)
                break
        if not isinstance(found, Absent):
            return found
        if step.moved:
            return Present(_chain(owner, step.moved))
        return found if step.default is MISSING else Defaulted(found.term, step.default)

    def write(self, owner: Term, path: str) -> Write:
        """How `set_field` would write it."""
        value = self._types.value(owner)
        if not isinstance(value, Owner) or not self._types.classes_of(value):
            return Write.PLAIN
        step = self._step(value, path)
        if step.copy or step.feeders:
            return Write.SEVERAL
        if step.start:
            return Write.OUT_OF_REACH
        present = [each for each in step.names if not self._members.lacks(value, each)]
        return (
            self.write(Attr(owner, present[0]), step.rest) if present and step.rest else Write.PLAIN
        )

    def _step(self, value: Owner, path: str) -> Step:
        member = self._types.member_of(value, path.partition(".")[0])
        is_init_var = member is not None and self._types.api.classes.marker(member) == "InitVar"
        table = self._bridges.members(self._types.classes_of(value))
        return table.step(
            path, is_init_var=is_init_var, has=lambda each: not self._members.lacks(value, each)
        )


def _chain(owner: Term, path: str) -> Attr:
    first, *others = path.split(".")
    return functools.reduce(Attr, others, Attr(owner, first))


def path_from(owner: Term, field: Term) -> str:
    names: list[str] = []
    while field is not owner and isinstance(field, Attr):
        names.insert(0, field.name)
        field = field.owner
    return ".".join(names)
