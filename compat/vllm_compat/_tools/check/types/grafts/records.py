"""The records of what the backend puts where. They depend on no release, and hold no position."""

from enum import Enum, auto
from typing import NamedTuple

from ....index.model.symbols import Symbol
from ...model.terms import Term
from ...model.uses import Site


class Rank(Enum):
    """Where a grafted member stands among those that its target has."""

    FIRST = auto()
    IF_THERE = auto()
    """The same, but the code looks first whether there is one to replace."""
    AFTER_OWN = auto()
    """Before the inherited ones only, as the member of a new first base is."""
    LAST = auto()
    """It only fills a gap."""
    ON_OBJECTS = auto()
    """It isn't put anywhere: a grafted method sets it on `self`."""


class Graft(NamedTuple):
    """One of the backend's functions or class members, as an attribute of something else."""

    target: Term
    """A class, a module or an object."""
    name: str
    member: Symbol
    rank: Rank
    site: Site | None
    """Of the call that asks for it, if one is seen."""
    is_by_decorator: bool = False
    is_bound: bool = False
    """Whether it gets `self` even if the target is an object."""

    @property
    def is_optional(self) -> bool:
        return self.rank is Rank.IF_THERE


class Host(NamedTuple):
    """What gives a function, or each method of a class, its first argument."""

    definition: Symbol
    target: Term
    name: str
    """The attribute that it is assigned to. Empty if it is bound, or if a whole class is."""
