"""What a `setattr` with a computed name puts where, in each use of the code that it stands in."""

from collections.abc import Iterator

from ....index.model.entries import VariableEntry
from ....index.model.symbols import Symbol
from ...model.terms import (
    UNREAD,
    Annotated,
    Attr,
    Call,
    Const,
    Defined,
    Item,
    Parameter,
    Subscript,
    Term,
    last_name_of,
    text_of,
)
from ...model.uses import CallUse
from ..annotations import origin_term
from .members import Copy, Sieve, bound_in, grafts_of
from .names import Names, parts_of
from .records import Graft, Host
from .tracing import Traced, Tracer

_LISTS_INHERITED = {"vars": False, "dir": True, "getmembers": True, "getmembers_static": True}


class Loops:
    def __init__(self, names: Names) -> None:
        self._names, self._code, self._tracer = names, names.code, Tracer(names)

    def grafts(self, call: CallUse) -> Iterator[Graft | Host]:
        target, name, value = (each.value for each in call.positional)
        if not isinstance(name, Item | Subscript | Parameter | Attr) and not _is_chosen(name):
            return
        sieve = Sieve(call.place.site.guard, name)
        rank, bound = sieve.rank(), bound_in(value)
        value, is_bound = bound[0] if bound else value, bound is not None
        # A wrapper of the helper's own making says nothing of what it wraps.
        written = (target, name, UNREAD if isinstance(value, Defined) else value)
        for traced in self._tracer.traced(Traced(written, call.place.site)):
            (onto, key, member), site, is_decorator = traced
            if text := text_of(self._names.resolved(key)):
                function, found = self._names.own_function(member), self._names.resolved(onto)
                if function and is_a_target(found):
                    yield Graft(found, text, function, rank, site, is_decorator, is_bound)
                    yield Host(function, found, "" if is_bound else text)
            elif listed := _listed(key):
                source, with_inherited = listed
                for cls, found in self._targets(source, onto):
                    if is_a_target(found):
                        copy = Copy(cls, found, site, rank, with_inherited, is_bound)
                        yield from grafts_of(self._names, copy, sieve)

    def _targets(self, source: Term, onto: Term) -> Iterator[tuple[Symbol, Term]]:
        """Each class that `source` may be, with what `onto` then is."""
        names, target = self._names, self._names.resolved(onto)
        cls = names.own_class(source)
        if isinstance(target, Attr) and target.owner is names.resolved(source):
            given = self._given(target.name)
            # Classes from a registry are those that have the attribute.
            for each in [cls] if cls else self._having(target.name, given):
                yield each, self._attribute(each, target.name, given)
        elif cls and any(last_name_of(e) == "__orig_bases__" for e in _attributes_in(onto)):
            yield cls, self._subscript(cls)
        elif cls:
            yield cls, target

    def _given(self, name: str) -> dict[Symbol, Term]:
        """The classes on which other code sets an attribute, as a decorator does."""
        return {
            cls: self._names.resolved(value)
            for store in self._code.written_stores(name)
            for (owner, value), _, _ in self._tracer.traced(
                Traced((store.owner, store.value), store.place.site)
            )
            if (cls := self._names.own_class(owner))
        }

    def _having(self, name: str, given: dict[Symbol, Term]) -> list[Symbol]:
        firsts = [*given, *self._code.definers(name), *self._code.definers("__class_getitem__")]
        return list(dict.fromkeys(each for cls in firsts for each in self._names.heirs(cls)))

    def _attribute(self, cls: Symbol, name: str, given: dict[Symbol, Term]) -> Term:
        for each in self._names.lineage(cls):
            for value in (given.get(each, UNREAD), self._in_the_body(each.child(name))):
                if is_a_target(value):
                    return value
            for base in self._names.header(each).subscripts:
                owner = self._names.own_class(base.owner)
                if owner and self._names.method(owner, "__class_getitem__"):
                    return self._names.resolved(base.key)
        return UNREAD

    def _in_the_body(self, variable: Symbol) -> Term:
        value = self._code.term_of(variable)
        entry = self._code.modules[variable.module].table.get(variable.name)
        if isinstance(value, Annotated) and isinstance(entry, VariableEntry):
            value = origin_term(variable, entry.value) if entry.value else UNREAD
        return self._names.resolved(value)

    def _subscript(self, cls: Symbol) -> Term:
        subscripts = self._names.header(cls).subscripts
        return self._names.resolved(subscripts[0].key) if subscripts else UNREAD


def is_a_target(term: Term) -> bool:
    """Whether it could be something of vLLM's, and rests on no parameter that is left open."""
    if term is UNREAD or isinstance(term, Const | Defined):
        return False
    return not (isinstance(term, Parameter) and term.value is UNREAD)


def _is_chosen(name: Term) -> bool:
    """As `name or function.__name__` is."""
    return any(last_name_of(each) == "__name__" for each in _attributes_in(name))


def _attributes_in(term: Term) -> list[Attr]:
    return [each for each in parts_of(term) if isinstance(each, Attr)]


def _listed(name: Term) -> tuple[Term, bool] | None:
    """The thing whose members' names a loop goes through, and whether inherited ones too."""
    for part in parts_of(name) if isinstance(name, Item | Subscript) else ():
        match part:
            case Attr(owner, "__dict__"):
                return owner, False
            case Call(function, (owner, *_)) if last_name_of(function) in _LISTS_INHERITED:
                return owner, _LISTS_INHERITED[last_name_of(function)]
    return None
