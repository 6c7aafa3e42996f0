"""Mend an assignment to a name that vLLM now reads elsewhere."""

import ast

from ...._core.signatures import is_neutral
from ...index.model.symbols import Symbol
from ..ask.document import Document
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..calls.fields import Defaulted
from ..calls.hints import literal_of
from ..model.knowledge.calls import LIBRARY
from ..model.spans import Edit
from ..model.terms import Attr
from ..model.uses import Store
from ..types.values import Ref
from . import syntax
from .addresses import Wanted
from .fields import plainly, route_to


def mend_assignment(store: Store, occasion: Occasion) -> Remedy | None:
    document = occasion.document
    target = document.enclosing(occasion.place.span, ast.Attribute)
    if target is None or target.attr != store.name or document.comments(target):
        return None
    owner = occasion.in_newest(lambda: occasion.project.types.value(store.owner))
    if isinstance(owner, Ref) and not owner.symbol.name:
        return _of_a_module(occasion, target, owner.symbol.child(store.name))

    route = route_to(occasion, store.owner, target)
    if route is None:
        return None
    if occasion.where(lambda: _is_read_only(occasion, store)):
        return None
    for field in route.fields:
        if isinstance(field, Defaulted) and not is_neutral(literal_of(store.value), field.default):
            return None
    if route.plain:
        remedy = plainly(occasion, target, route)
    else:
        before = f'{LIBRARY}.set_field({document.text_of(route.owner)}, "{route.path}", '
        shown = f'{LIBRARY}.set_field({syntax.in_short(route.owner)}, "{route.path}", ...)'
        remedy = Remedy(shown, _as_a_call(document, target, before))
    remedy = remedy._replace(field=Attr(store.owner, store.name))
    if occasion.project.backend.is_mentioned(store.name):
        caution = f"Code of yours that the checker can't follow may still read {store.name}."
        return remedy._replace(caution=caution)
    return remedy


def _is_read_only(occasion: Occasion, store: Store) -> bool:
    types, facts = occasion.project.types, occasion.project.api.facts
    field = occasion.project.fields.at(store.owner, store.name).term
    holder = types.value(field.owner)
    member = types.member_of(holder, field.name) if holder else None
    return (
        member is not None
        and "property" in facts.decorators(member)
        and not facts.has_setter(member)
    )


def _of_a_module(occasion: Occasion, target: ast.Attribute, address: Symbol) -> Remedy | None:
    """A name that the module only imported is patched for that module, and nowhere else."""
    document, wanted = occasion.document, Wanted(occasion, address)
    find = occasion.project.api.names.find
    spellings = [Symbol(address.module, home.name) for home in wanted.homes]
    is_near = occasion.always(lambda: wanted.definition() in map(find, [address, *spellings]))
    if not wanted.is_followed() or not (is_near or wanted.origin_of(address) == address):
        return None
    caution = "The patch takes effect on releases where it had none."
    if plain := next(filter(wanted.is_at, spellings), None):
        text = f"{syntax.in_short(target.value)}.{plain.name} = ..."
        return Remedy(text, (syntax.renaming(document, target, plain.name),), caution=caution)
    if not wanted.is_resolved():
        return None
    before = f'{LIBRARY}.locate("{address}").set('
    return Remedy(f"{before}...)", _as_a_call(document, target, before), caution=caution)


def _as_a_call(document: Document, target: ast.Attribute, before: str) -> tuple[Edit, ...]:
    """`target = value` as `before value)`. A comment may stand only in the value's parentheses."""
    statement = document.parent(target)
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        return ()
    if isinstance(statement.value, ast.Tuple | ast.Yield | ast.YieldFrom | ast.Starred):
        return ()
    equals = document.text.index("=", document.end(target))
    rest = document.rest_of_line(equals + 1)
    value, end = equals + 1 + len(rest) - len(rest.lstrip()), document.end(statement)
    return Edit(document.start(statement), value, before), Edit(end, end, ")")
