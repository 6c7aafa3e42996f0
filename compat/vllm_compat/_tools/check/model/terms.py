"""Expressions reduced to what matters about them. A term depends on no release."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Literal

from ...index.model.symbols import Symbol
from .interned import Interned

_DEEPEST = 48  # a deeper operand is unread, which bounds the recursion in evaluating a term

Scalar = str | int | float | bool | None
DisplayKind = Literal["list", "tuple", "set", "dict", "slice"]


class Node(Interned):
    depth = 0

    def _filled(self, fields: tuple[object, ...]) -> Interned:
        deepest = 0
        for name, field in zip(self.field_names, fields, strict=True):
            setattr(self, name, field)
            for operand in field if type(field) is tuple else (field,):
                if isinstance(operand, Node) and operand.depth > deepest:
                    deepest = operand.depth
        if deepest > _DEEPEST:
            # What is left of it may equal another term, and then has to be that one.
            return type(self)(*map(_cut, fields))
        self.depth = deepest + 1
        return self

    def operands(self) -> Iterator[Node]:
        for field in self.fields():
            if isinstance(field, Node):
                yield field
            elif type(field) is tuple:
                yield from field


def _cut(field: object) -> object:
    if type(field) is tuple:
        return tuple(map(_cut, field))
    return UNREAD if isinstance(field, Node) and field.depth > _DEEPEST else field


class Unread(Node):
    """Any value that isn't followed."""


class Forwarded(Unread):
    """The `**kwargs` of one of the backend's functions, which always hands them to one call."""

    function: Symbol
    taken: tuple[Term, ...]
    """The keys that it may take out first."""


class Opaque(Node):
    """A condition that depends on the release in a way that can't be read."""


class Const(Node, is_typed=True):
    value: Scalar


class Unspelt(Node):
    """A literal of which only the type is kept, such as bytes."""

    type_name: str


class Global(Node):
    """A name that a module's code reads, and that no enclosing function binds."""

    module: str
    name: str


class Import(Node):
    address: Symbol


class Defined(Node):
    """A class or function of the backend."""

    symbol: Symbol


class Self(Node):
    cls: Symbol


class Super(Node):
    cls: Symbol


class Parameter(Node):
    """Of one of the backend's functions, whose callers may tell more than its annotation."""

    position: int | None
    """Among the arguments of a call, so without `self`. None if it takes only a keyword."""
    value: Term
    function: Symbol
    name: str
    default: Term


class Annotated(Node):
    """A value of the type that an annotation names in a module."""

    module: str
    text: str


class Inherited(Node):
    """A method's parameter without an annotation, which a base's method may have one for."""

    cls: Symbol
    method: str
    name: str


class Attr(Node):
    owner: Term
    name: str


class SavedAttr(Attr):
    """One that a module has read into a local variable, and calls later."""

    owner: Term
    name: str
    module: str


class Subscript(Node):
    owner: Term
    key: Term


class Call(Node):
    function: Term
    arguments: tuple[Term, ...]
    """The first few positional ones."""
    keywords: Term
    """A `Table` of all the others, or UNREAD if it may have arguments that aren't kept."""


class Awaited(Call):
    """What `await` gives for a call."""

    function: Term
    arguments: tuple[Term, ...]
    keywords: Term


class Item(Node):
    """What iterating gives."""

    iterable: Term


class Display(Node):
    kind: DisplayKind
    items: tuple[Term, ...]


class OpenTable(Display):
    """A dictionary that has these keys, and may have more."""

    kind: DisplayKind
    items: tuple[Term, ...]
    keys: tuple[Term, ...]


class Table(Node):
    """A dictionary whose keys are all known strings."""

    keys: tuple[Term, ...]
    values: tuple[Term, ...]

    def pairs(self) -> Iterator[tuple[Term, Term]]:
        return zip(self.keys, self.values, strict=True)


class Narrowed(Node):
    """A value, and the class that `isinstance` found it to be."""

    before: Term
    cls: Term


class Choice(Node):
    condition: Term
    if_true: Term
    if_false: Term


class Not(Node):
    operand: Term


class And(Node):
    parts: tuple[Term, ...]


class Or(Node):
    parts: tuple[Term, ...]


class Other(Node):
    """An operation that isn't modelled. Its result follows the release if an operand does."""

    parts: tuple[Term, ...]


class Compare(Node):
    operator: str
    """The name of its class in `ast`."""
    left: Term
    right: Term


class When(Node):
    """A gate or a range string, as a condition."""

    gate: Term


class Works(Node):
    """The condition that an import doesn't raise."""

    address: Symbol


class Raises(Node):
    """The condition that a call of one of the backend's functions raises."""

    call: Term


class Succeeds(Node):
    """The condition that the body of a `try`, on these lines, raises nothing that is handled."""

    first_line: int
    last_line: int


Term = (
    Unread | Opaque | Const | Unspelt | Global | Import | Defined | Self | Super | Parameter
    | Annotated | Inherited | Attr | Subscript | Call | Item | Display | Table | Narrowed | Choice
    | Not | And | Or | Other | Compare | When | Works | Raises | Succeeds
)  # fmt: skip

UNREAD = Unread()
OPAQUE = Opaque()
NO_KEYWORDS = Table((), ())


def attribute(owner: Term, name: str) -> Term:
    return UNREAD if owner is UNREAD else Attr(owner, name)


def choice(condition: Term, first: Term, second: Term) -> Term:
    if isinstance(first, Narrowed) and first.before is second:
        return second
    if second is first or (isinstance(second, Narrowed) and second.before is first):
        return first
    return Choice(condition, first, second)


@functools.lru_cache(maxsize=256)  # branches share their terms
def sure_keys(dictionary: Term) -> tuple[Term, ...]:
    """Those that it has, whichever branches have run."""
    if isinstance(dictionary, Choice):
        first = sure_keys(dictionary.if_true)
        return first and tuple(key for key in first if key in sure_keys(dictionary.if_false))
    return dictionary.keys if isinstance(dictionary, Table | OpenTable) else ()


def last_name_of(term: Term) -> str:
    match term:
        case Import(symbol) | Defined(symbol):
            return symbol.last_name.partition("@")[0]
        case Attr(_, name) | Global(_, name):
            return name
    return ""


def variable_of(term: Term) -> str:
    """The last name under which the code has an object."""
    return term.name if isinstance(term, Parameter) else last_name_of(term)


def text_of(term: Term) -> str | None:
    if isinstance(term, Const) and isinstance(term.value, str):
        return term.value
    return None


def position_of(key: Term) -> int | None:
    if isinstance(key, Const) and type(key.value) is int:
        return key.value
    return None


def is_typing_test(term: Term) -> bool:
    return last_name_of(term) == "TYPE_CHECKING"


def probes(guard: Iterable[Term], owner: Term, name: str) -> bool:
    """Whether one of the conditions is as `hasattr(owner, "name")`."""
    for condition in guard:
        if isinstance(condition, And) and probes(condition.parts, owner, name):
            return True
        if isinstance(condition, Call) and condition.arguments[:2] == (owner, Const(name)):
            return True
    return False


def probes_for(guard: Iterable[Node], name: str) -> bool:
    """Whether a condition asks about the name, as `hasattr(owner, "name")` does."""
    wanted = Const(name)
    while parts := {part for condition in guard for part in condition.operands()}:
        if wanted in parts:
            return True
        guard = [part for part in parts if not isinstance(part, Choice)]
    return False
