"""What a backend's module does that a release could break."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..index.facts import Table
from ..index.names import Symbol
from .terms import Term


class Site(NamedTuple):
    """One statement's circumstances."""

    unit: Symbol
    """The module, top-level function, class or method that has to run for it to run."""
    guard: tuple[Term, ...]
    catches: frozenset[str]
    first_line: int


class Place(NamedTuple):
    line: int
    site: Site


class Argument(NamedTuple):
    keyword: str | None
    value: Term
    spelling: str
    """The last name in it, which hints at what it is meant as."""
    line: int


class CallUse(NamedTuple):
    function: Term
    spelling: str
    arguments: tuple[Argument, ...]
    is_partial: bool
    place: Place
    decorated: Term | None = None

    @property
    def positional(self) -> list[Argument]:
        return [each for each in self.arguments if each.keyword is None]

    @property
    def keywords(self) -> dict[str, Argument]:
        return {each.keyword: each for each in self.arguments if each.keyword}


class Store(NamedTuple):
    """`owner.name = value`."""

    owner: Term
    spelling: str
    name: str
    value: Term
    place: Place
    is_update: bool = False
    """The same code has read the attribute first, so this doesn't create it."""


class Definition(NamedTuple):
    symbol: Symbol
    place: Place
    bases: tuple[Term, ...] = ()
    owner: Symbol | None = None
    facts: Table = {}  # noqa: RUF012


@dataclass
class ScannedModule:
    name: str
    path: str
    is_package: bool
    table: Table = field(default_factory=dict)
    """The index's entries for its classes and functions."""
    names: dict[str, Term] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    results: dict[str, Term] = field(default_factory=dict)
    """What each function returns, for those that serve as conditions."""
    assigned: dict[str, list[Term]] = field(default_factory=lambda: defaultdict(list))
    """By `Class.name`, the values that a class's body or methods give an attribute."""
    variables: list[tuple[str, Place]] = field(default_factory=list)
    """The environment variables that it sets."""
    addresses: list[tuple[str, Place]] = field(default_factory=list)
    """The strings that it hands over as a vLLM class's address."""
    starred: list[tuple[str, Place]] = field(default_factory=list)
    """The names that it reads after a star import."""
    units: dict[Symbol, Site] = field(default_factory=dict)
    mentions: dict[str, set[tuple[Symbol, tuple[Term, ...]]]] = field(
        default_factory=lambda: defaultdict(set)
    )
    """For each name or module that it uses, the units and guards under which it does."""
    called: set[str] = field(default_factory=set)
    imports: list[tuple[Term, Place]] = field(default_factory=list)
    attributes: dict[Term, list[Place]] = field(default_factory=lambda: defaultdict(list))
    calls: list[CallUse] = field(default_factory=list)
    stores: list[Store] = field(default_factory=list)
    classes: list[Definition] = field(default_factory=list)
    methods: list[Definition] = field(default_factory=list)
    unpackings: list[tuple[Term, int, str, Place]] = field(default_factory=list)
    indexings: list[tuple[Term, Term, str, Place]] = field(default_factory=list)
    entries: list[tuple[str, Term, Place]] = field(default_factory=list)
    """The string keys of dictionaries whose values may be classes."""
    ignored: dict[int, frozenset[str]] = field(default_factory=dict)
    """By line, the codes that a comment silences. None at all means every code."""
