"""The classes that the backend hands to vLLM, to be built in place of vLLM's own."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.knowledge.calls import Known
from ..model.terms import UNREAD, Defined, Self, Term, text_of
from ..model.uses import CallUse, Place, ScannedModule
from ..types.values import Ref
from .project import Project, gathered


class Registration(NamedTuple):
    name: str | None
    """Without one, the class goes under the name of `register_oot`'s owner."""
    cls: Term
    place: Place
    is_strict: bool
    """`register_ops` raises where vLLM's `register_oot` says nothing."""


def registrations_in(project: Project, module: ScannedModule) -> Iterator[Registration]:
    reading_tables = []
    for call in project.calls_of(module, Known.REGISTER_OPS):
        if "when" not in call.keywords and "overlays" not in call.keywords:
            reading_tables.append((call.place.span, True))
    for call in project.calls_of(module, Known.REGISTER_OOT):
        name_term, cls = _name_and_class(call)
        name = text_of(name_term) if name_term else None
        if name_term and name is None:
            reading_tables.append((call.place.span, False))
        else:
            rows = (row.place for row in module.rows if row.key == name and row.value is cls)
            yield Registration(name, cls, next(rows, call.place), False)
    if reading_tables:
        _, is_strict = max(reading_tables)
        for row in module.rows:
            yield Registration(row.key, row.value, row.place, is_strict)


def _name_and_class(call: CallUse) -> tuple[Term | None, Term]:
    given = dict(zip(("class", "name"), (each.value for each in call.positional), strict=False))
    for keyword, argument in call.keywords.items():
        given["name" if keyword == "name" else "class"] = argument.value
    decorated = Defined(call.decorated) if call.decorated else UNREAD
    return given.get("name"), given.get("class", decorated)


def is_registered(project: Project, cls: Symbol) -> bool:
    terms = _registering_terms(project).get(cls, ())
    return any(project.types.value(term) is Ref(cls) for term in terms)


@gathered
def _registering_terms(project: Project, module: ScannedModule) -> Iterator[tuple[Symbol, Term]]:
    """By the class that each may stand for. With those patched into a module in place of vLLM's."""
    terms = [each.cls for each in registrations_in(project, module)]
    for name in module.stores:
        if name[0].isupper():
            terms += [s.value for s in module.stores[name] if not isinstance(s.owner, Self)]
    for term in terms:
        for each in project.types.possible(term):
            if isinstance(each, Ref):
                yield each.symbol, term
