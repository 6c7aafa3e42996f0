"""What a backend's module does that a release could break.

The cache stores these records as their annotations describe them. It reads a `Sequence` or a
`Mapping` only when that is used, so uses are grouped under the term that decides if they matter.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...index.model.entries import Entry, FunctionEntry
from ...index.model.symbols import Symbol
from .interned import Interned
from .marks import Mark
from .spans import Span
from .terms import NO_KEYWORDS, Attr, Subscript, Table, Term


def explained(exception: str) -> str:
    """For `Site.catches`: a handler raises another error, which asks for another release."""
    return f"explained {exception}"


class Site(Interned):
    """The circumstances of a stretch of code."""

    unit: Symbol
    """The module, top-level function, class or method that has to run for it to run."""
    guard: tuple[Term, ...]
    """The conditions that all hold there."""
    catches: frozenset[str]
    """The exceptions that have a fallback there, and with `explained` those that are expected."""

    def under(self, *conditions: Term) -> "Site":
        return Site(self.unit, self.guard + conditions, self.catches)

    def within(self, unit: Symbol) -> "Site":
        return Site(unit, self.guard, self.catches)

    def catching(self, catches: frozenset[str]) -> "Site":
        return Site(self.unit, self.guard, catches)


class Place(NamedTuple):
    span: Span
    site: Site
    statement_line: int


class ImportUse(NamedTuple):
    address: Symbol
    place: Place


class TextUse(NamedTuple):
    text: str
    place: Place


class AttributeUses(NamedTuple):
    attribute: Attr
    places: Sequence[Place]


class Argument(NamedTuple):
    keyword: str | None
    value: Term
    spelling: str
    """The last name in it, which hints at what it is meant as."""
    span: Span


class CallUse(NamedTuple):
    function: Term
    arguments: tuple[Argument, ...]
    is_partial: bool
    """Whether it may get more arguments than these."""
    place: Place
    decorated: Symbol | None = None
    unpacked: tuple[Term, ...] = ()
    """What stands after each `**` whose keys aren't among the arguments. UNREAD for a `*`."""

    @property
    def positional(self) -> list[Argument]:
        return [each for each in self.arguments if each.keyword is None]

    @property
    def keywords(self) -> dict[str, Argument]:
        return {each.keyword: each for each in self.arguments if each.keyword}


class CallUses(NamedTuple):
    function: Term
    calls: Sequence[CallUse]


class Store(NamedTuple):
    """`owner.name = value`."""

    owner: Term
    spelling: str
    """The last name in the owner."""
    name: str
    value: Term
    place: Place
    is_update: bool
    """The same code has read the attribute first, so this doesn't create it."""
    is_augmented: bool = False
    """As with `+=`, which raises if the attribute is missing."""


class Unpacking(NamedTuple):
    value: Term
    num_targets: int
    spelling: str
    place: Place


class Operand(NamedTuple):
    """Of arithmetic that only a number can take part in."""

    value: Term
    spelling: str
    place: Place


class Indexing(NamedTuple):
    key: Term
    spelling: str
    place: Place


class Indexings(NamedTuple):
    owner: Term
    uses: Sequence[Indexing]


class Handler(NamedTuple):
    exceptions: tuple[Term, ...]
    """None at all for a bare `except`."""
    place: Place


class Attempt(NamedTuple):
    """A `try` with handlers, or a `suppress`."""

    first_line: int
    last_line: int
    """Of its body."""
    handlers: tuple[Handler, ...]
    has_another_way: bool
    """Whether a handler imports, defines or fetches something in place of what has failed."""

    def holds(self, place: Place) -> bool:
        return self.first_line <= place.span.line <= self.last_line


class ListedFlag(NamedTuple):
    """A flag that stands apart from any command."""

    use: TextUse
    holder: str
    """The name of the variable or function that gives it."""


class TableRow(NamedTuple):
    """A string key, such as a dictionary's, whose value may be a class."""

    key: str
    value: Term
    place: Place


class ClassDefinition(NamedTuple):
    symbol: Symbol
    place: Place
    bases: tuple[Term, ...]


class Header(NamedTuple):
    """What else stands above or after the name of a class or function."""

    decorators: tuple[Term, ...]
    """Those that aren't called there. The others are among the module's calls."""
    subscripts: tuple[Subscript, ...] = ()
    """The bases that have one."""
    keywords: Table = NO_KEYWORDS


class MethodDefinition(NamedTuple):
    symbol: Symbol
    place: Place
    entry: FunctionEntry
    is_adapted: bool = False
    """Whether `adapt_override` is its top decorator."""


class Silencer(NamedTuple):
    """A `# vllm-compat: ignore` comment."""

    line: int
    codes: frozenset[str]
    """None at all means every code."""


class Marked(NamedTuple):
    """One of the comments in `marks.py`, with the function or class that it stands by."""

    mark: Mark
    span: Span
    """Of the comment."""
    definition: Symbol | None
    place: Place
    """Of the definition, or without one, of the comment and the statement that it stands by."""


class ScannedModule(NamedTuple):
    name: str
    table: Mapping[str, Entry]
    """The index's entries for its classes and functions."""
    names: Mapping[str, Term]
    stars: tuple[str, ...]
    results: Mapping[str, Term]
    """What each function returns, if it has few `return`s."""
    failures: Mapping[str, Term]
    """The condition on which each function raises, if it has few ways to."""
    assigned: Mapping[str, Sequence[Term]]
    """By `Class.name`, the values that a class's body or methods give an attribute."""
    units: Mapping[str, Site]
    """Where each top-level function, class and method is defined."""
    mentions: Mapping[str, Sequence[Site]]
    """For each name or module that it uses, where it does."""
    called: frozenset[str]
    functions: Mapping[str, Place]
    """Where each function that is no method is defined."""
    classes: Mapping[str, ClassDefinition]
    methods: Mapping[str, Sequence[MethodDefinition]]
    """By the name of their class."""
    class_variables: Mapping[str, Sequence[TextUse]]
    """By the name of their class, the names that its body gives a value."""
    headers: Mapping[str, Header]
    imports: Sequence[ImportUse]
    variables: Sequence[TextUse]
    """The environment variables that it sets."""
    addresses: Sequence[TextUse]
    """The strings that it hands over as a vLLM class's address."""
    starred: Sequence[TextUse]
    """The names that it reads after a star import."""
    attributes: Sequence[AttributeUses]
    calls: Sequence[CallUses]
    known_calls: Mapping[str, Sequence[CallUse]]
    """By the name of their `Known`."""
    stores: Mapping[str, Sequence[Store]]
    """By the attribute's name."""
    unpackings: Sequence[Unpacking]
    indexings: Sequence[Indexings]
    operands: Sequence[Operand]
    rows: Sequence[TableRow]
    settings: Sequence[TableRow]
    """The keywords, keys and flags that name a class to vLLM, such as `worker_extension_cls`."""
    silencers: Sequence[Silencer]
    marks: Sequence[Marked]
    injected: frozenset[str]
    """The modules of vLLM's that it puts into `sys.modules`."""
    flags: Sequence[TextUse]
    """The flags in the command lines that it writes for `vllm serve`."""
    listed_flags: Sequence[ListedFlag]
    launchers: frozenset[str]
    """The units that spell the command `vllm serve`."""
    attempts: Sequence[Attempt]
    request_fields: Sequence[TextUse]
    """The keys of the bodies that it writes for vLLM's HTTP server."""
