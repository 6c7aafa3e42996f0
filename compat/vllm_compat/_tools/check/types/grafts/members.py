"""Which of a class's members go onto its target."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....index.model.entries import VariableEntry
from ....index.model.symbols import Symbol
from ...model.terms import (
    And,
    Attr,
    Call,
    Compare,
    Display,
    Global,
    Node,
    Not,
    Or,
    Term,
    last_name_of,
    text_of,
)
from ...model.uses import Site
from .names import Names, parts_of
from .records import Graft, Host, Rank

_MACHINERY = ("__class_getitem__", "__init_subclass__", "__slots__")


class Copy(NamedTuple):
    """A class's members, put onto a target."""

    cls: Symbol
    target: Term
    site: Site | None = None
    rank: Rank = Rank.FIRST
    with_inherited: bool = False
    is_bound: bool = False


class Sieve(NamedTuple):
    """The conditions under which a loop copies a member, and the term for its name in them."""

    guard: tuple[Term, ...]
    name: Term

    def passes(self, names: Names, member: str) -> bool:
        return self._holds(names, And(self.guard), member) is not False

    def rank(self) -> Rank:
        for condition in _conjuncts(self.guard):
            match condition:
                case Not(Call(Global(_, "hasattr"), (_, name))) if name is self.name:
                    return Rank.LAST
        return Rank.IF_THERE if any(map(self._is_a_probe, parts_of(*self.guard))) else Rank.FIRST

    def _is_a_probe(self, term: Node) -> bool:
        match term:
            case Call(Global(_, "hasattr" | "getattr"), (_, self.name, *default)):
                return bool(default) or last_name_of(term.function) == "hasattr"
        return False

    def _holds(self, names: Names, condition: Term, member: str) -> bool | None:
        match condition:
            case Not(operand):
                holds = self._holds(names, operand, member)
                return None if holds is None else not holds
            case And(parts) | Or(parts):
                deciding = isinstance(condition, Or)
                answers = {self._holds(names, each, member) for each in parts}
                if deciding in answers:
                    return deciding
                return None if None in answers else not deciding
            case Call(Attr(self.name, "startswith"), (prefixes,)):
                return member.startswith(texts) if (texts := _texts(names, prefixes)) else None
            case Call(Attr(self.name, "endswith"), (suffixes,)):
                return member.endswith(texts) if (texts := _texts(names, suffixes)) else None
            case Compare("In" | "Eq" | "NotIn" | "NotEq" as test, self.name, listed):
                texts = _texts(names, listed)
                return (member in texts) == (test in ("In", "Eq")) if texts else None
        return None


def _conjuncts(conditions: Iterable[Term]) -> Iterator[Term]:
    for condition in conditions:
        match condition:
            case And(parts):
                yield from _conjuncts(parts)
            case Not(Or(parts)):
                yield from _conjuncts(map(Not, parts))
            case _:
                yield condition


def _texts(names: Names, term: Term) -> tuple[str, ...]:
    """Empty unless all of them are known."""
    found = names.resolved(term)
    texts = [text_of(each) for each in (found.items if isinstance(found, Display) else [found])]
    return () if None in texts else tuple(filter(None, texts))


def bound_in(term: Term) -> tuple[Term, Term] | None:
    """The function and the object in `MethodType(function, object)` and the like."""
    match term:
        case Call(Attr(function, "__get__"), (receiver, *_)):
            return function, receiver
        case Call(binder, (function, receiver)) if last_name_of(binder) == "MethodType":
            return function, receiver
    return None


def grafts_of(names: Names, copy: Copy, sieve: Sieve | None = None) -> Iterator[Graft | Host]:
    seen = set(_MACHINERY)
    for cls in names.lineage(copy.cls) if copy.with_inherited else [copy.cls]:
        yield Host(cls, copy.target, "")
        module = names.code.modules[cls.module]
        for key in module.table:
            owner, _, name = key.partition(".")
            if owner != cls.name or not name or "." in name or name in seen:
                continue
            seen.add(name)
            entry = module.table[key]
            if isinstance(entry, VariableEntry) and entry.is_instance and entry.default is None:
                # Other values are mostly vLLM's own, moved about, and vLLM's type is worth more.
                if any(isinstance(each, Call) for each in module.assigned.get(key, ())):
                    yield Graft(copy.target, name, cls.child(name), Rank.ON_OBJECTS, None)
            elif sieve is None or sieve.passes(names, name):
                member = cls.child(name)
                yield Graft(copy.target, name, member, copy.rank, copy.site, is_bound=copy.is_bound)
