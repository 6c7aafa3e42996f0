"""The hints that the backend gives to an adapter, and the literals among its arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.terms import UNREAD, Const, Display, Global, Table, Term, text_of
from ..types.backend import Backend


@dataclass(frozen=True)
class Hints:
    needless: frozenset[str] = frozenset()
    neutral: Mapping[str, object] = field(default_factory=dict)
    """UNREAD stands for a value that is no literal."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    supplied: frozenset[str] = frozenset()
    """What a shim passes to an override on the releases in which vLLM doesn't."""


NO_HINTS = Hints()


def literal_of(term: Term) -> object:
    """UNREAD if it is none."""
    match term:
        case Const(value):
            return value
        case Display("dict", ()):
            return {}
        case Display("list" | "tuple" as kind, items):
            values = [literal_of(item) for item in items]
            if UNREAD not in values:
                return values if kind == "list" else tuple(values)
    return UNREAD


def read_hints(backend: Backend, keywords: Mapping[str, Term]) -> Hints | None:
    """None if one of them can't be read."""
    given = {name: _written(backend, value) for name, value in keywords.items()}
    needless = literal_of(given.get("hints", Display("tuple", ())))
    neutral, renamed = (given.get(name, Table((), ())) for name in ("neutral", "renamed"))
    if isinstance(needless, str):
        needless = [needless]
    if not isinstance(needless, list | tuple):
        return None
    if not isinstance(neutral, Table) or not isinstance(renamed, Table):
        return None
    if not all(map(text_of, renamed.values)):
        return None
    return Hints(
        frozenset(needless),
        {name: literal_of(value) for name, value in by_name(neutral).items()},
        {name: text_of(other) or "" for name, other in by_name(renamed).items()},
    )


def by_name(table: Table) -> dict[str, Term]:
    return {text_of(key) or "": value for key, value in table.pairs()}


def _written(backend: Backend, term: Term) -> Term:
    if isinstance(term, Global) and term.module in backend.modules:
        return backend.modules[term.module].names.get(term.name, UNREAD)
    return term
