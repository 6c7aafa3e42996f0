"""Which of the backend's own classes and functions a term may be, name or be built from.

Only the backend's text is read, so no answer depends on a release.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...index.model.entries import FunctionEntry
from ...index.model.symbols import Symbol
from ..model.terms import (
    UNREAD,
    Attr,
    Call,
    Choice,
    Const,
    Defined,
    Display,
    Global,
    Import,
    Item,
    Not,
    Or,
    Other,
    Parameter,
    Self,
    Subscript,
    Table,
    Term,
    position_of,
    text_of,
)
from .backend import Backend

_MOST_TERMS = 64  # that one question reads, which also bounds the recursion
_MOST_ORIGINS = 32


class Origin(NamedTuple):
    term: Term
    """A constant, a `Defined`, a `Self` for any object of a class, a module, or a collection."""
    guard: tuple[Term, ...] = ()
    """The conditions on which it is this one."""


class Origins:
    """It keeps what it has read, so it serves one question."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._modules = backend, backend.modules
        self._known: dict[Term, list[Origin]] = {}

    def of(self, term: Term) -> list[Origin]:
        """With the items of a list in place of the list, and what an address names in its place."""
        found = []
        for origin in self._of(term):
            for each in self._under(origin.guard, _items(origin.term) or (origin.term,)):
                text = text_of(each.term) or ""
                module, _, name = text.replace(":", ".").rpartition(".")
                named = self.named(module, name) if module else []
                found += [Origin(one.term, each.guard + one.guard) for one in named] or [each]
        return found

    def texts(self, term: Term) -> list[tuple[str, tuple[Term, ...]]]:
        """Each string that it may be, with the conditions."""
        return [(text, each.guard) for each in self._of(term) if (text := text_of(each.term))]

    def named(self, module: str, name: str) -> list[Origin]:
        return self._of(Global(module, name)) if module in self._modules else []

    def _under(self, guard: tuple[Term, ...], terms: tuple[Term, ...]) -> Iterator[Origin]:
        for term in terms:
            for each in self._of(term):
                yield Origin(each.term, guard + each.guard)

    def _of(self, term: Term) -> list[Origin]:
        if term not in self._known and len(self._known) < _MOST_TERMS:
            self._known[term] = []  # what a cycle sees
            self._known[term] = list(islice(self._follow(term), _MOST_ORIGINS))
        return self._known.get(term, [])

    def _follow(self, term: Term) -> Iterator[Origin]:
        match term:
            case Attr(owner, _) | Call(owner, _, _) | Subscript(owner, _) | Item(owner):
                for each in self._of(owner):
                    yield from self._under(each.guard, self._taken(each.term, term))
            case Const() | Defined() | Self() | Display() | Table():
                yield Origin(term)
            case Global(module, "__name__"):
                yield Origin(Const(module))
            case Global(module, name):
                yield from self._of(self._bound(module, name))
            case Import(Symbol(module, name)) if name:
                yield from self._of(self._bound(module, name))
            case Import(Symbol(module)) if module in self._modules:
                yield Origin(term)
            case Choice(condition, if_true, if_false):
                yield from self._under((condition,), (if_true,))
                yield from self._under((Not(condition),), (if_false,))
            case Or(parts):
                yield from self._under((), parts)
            case Parameter():
                yield from self._of(term.default)
            case Other():
                yield from self._of(_class_spelt_by(term))

    def _bound(self, module: str, name: str) -> Term:
        scanned = self._modules.get(module)
        bound = scanned.names.get(name) if scanned else None
        if bound and bound is not Import(Symbol(module, name)):
            return bound
        return Import(Symbol(f"{module}.{name}"))

    def _taken(self, owner: Term, step: Term) -> tuple[Term, ...]:
        """What an attribute, a call, an index or a loop gives, for this origin of its operand."""
        match step, owner:
            case Attr(_, name), Import(address):
                return (Global(address.module, name),)
            case Attr(_, "__name__" | "__qualname__"), Defined(symbol):
                return (Const(symbol.name),)
            case Attr(_, "__module__"), Defined(symbol):
                return (Const(symbol.module),)
            case Attr(_, name), Defined(cls) | Self(cls):
                return (self._member(cls.child(name)),)
            case Call(), Defined(symbol) if self._backend.definition(symbol):
                return (Self(symbol),)
            case Call(), Defined(function):
                return (self._backend.term_of(function),)
            case Subscript(_, key), Display(_, items) if (at := position_of(key)) is not None:
                return items[at:][:1]
            case Subscript(_, key), Table(keys, values):
                return (values[keys.index(key)],) if key in keys else values
            case Item(), Display():
                return _items(owner)
        return ()

    def _member(self, member: Symbol) -> Term:
        entry = self._modules[member.module].table.get(member.name)
        if isinstance(entry, FunctionEntry) and "property" not in entry.decorators:
            return Defined(member)
        return self._backend.term_of(member)


def _items(term: Term) -> tuple[Term, ...]:
    return term.items if isinstance(term, Display) and term.kind in ("list", "tuple") else ()


def _class_spelt_by(text: Other) -> Term:
    """`X` for an address that is put together from `X.__module__` and `X.__name__`."""
    match list(_operands(text)):
        case [
            Attr(_, "__module__") | Global(_, "__name__"),
            Attr(cls, "__name__" | "__qualname__"),
        ]:
            return cls
    return UNREAD


def _operands(term: Term) -> Iterator[Term]:
    if isinstance(term, Other):
        for part in term.parts:
            yield from _operands(part)
    else:
        yield term
