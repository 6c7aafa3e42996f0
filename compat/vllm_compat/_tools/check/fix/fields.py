"""Mend the read of a field or a method that has another name, or another owner."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...index.model.signatures import signature
from ...index.query.reader import remembered
from ..ask.adapted_overrides import class_of, definition_of, super_calls
from ..ask.hollow import hollowness
from ..ask.occasion import Occasion, Setting
from ..ask.problems import Remedy
from ..ask.project import Project
from ..ask.reads import Read
from ..calls.fields import Absent, Defaulted, Field, Present, Write, path_from
from ..model.knowledge.calls import LIBRARY
from ..model.knowledge.vllm import PARAMETER_TYPES
from ..model.spans import Edit
from ..model.terms import Annotated, Attr, Self, Term
from ..types.values import Owner, SuperProxy
from . import syntax
from .added_renames import new_member_name


class Route(NamedTuple):
    """An object in the code, and a path from it that leads to a field on every release."""

    owner: ast.expr
    path: str
    plain: str | None
    """The path that is the field's own on all of them, unless a write needs to set a copy too."""
    fields: list[Field]


def mend_read(read: Read, occasion: Occasion) -> Remedy | None:
    document = occasion.document
    node = document.enclosing(occasion.place.span, ast.Attribute)
    if node is None or node.attr != read.name or read.fallbacks:
        return None
    route = route_to(occasion, read.owner, node)
    if route is None:
        return _kept_from_the_constructor(read, occasion) or _in_another_config(read, occasion)
    if not syntax.can_be_rewritten(document, node):
        return None
    field = Attr(read.owner, read.name)
    if route.plain:
        return plainly(occasion, node, route)._replace(field=field)
    if not isinstance(node.ctx, ast.Load):
        return None
    path = syntax.quoted(document, node, route.path)
    text = f"{LIBRARY}.get_field({document.text_of(route.owner)}, {path})"
    shown = f'{LIBRARY}.get_field({syntax.in_short(route.owner)}, "{route.path}")'
    return Remedy(shown, (syntax.replacing(document, node, text),), field=field)


def plainly(occasion: Occasion, node: ast.Attribute, route: Route) -> Remedy:
    document, first = occasion.document, node
    while first.value is not route.owner and isinstance(first.value, ast.Attribute):
        first = first.value
    edit = Edit(document.end(first) - len(first.attr), document.end(node), route.plain or "")
    return Remedy(f"{syntax.in_short(route.owner)}.{route.plain}", (edit,))


def route_to(occasion: Occasion, owner: Term, node: ast.Attribute) -> Route | None:
    """The shortest. A field that has moved is reached from a config that holds both places."""
    for term, start, path in _longer_and_longer(owner, node):
        found = occasion.answers(partial(live_field, occasion.project, term, path))
        if None not in found:
            fields = [each for each in found if each]
            if any(
                occasion.where(partial(_is_a_namesake, occasion, term, path, f)) for f in fields
            ):
                return None
            writes = set() if isinstance(node.ctx, ast.Load) else _writes(occasion, term, path)
            if Write.OUT_OF_REACH not in writes:
                plain = None if Write.SEVERAL in writes else plain_path(occasion, term, path)
                return Route(start, path, plain, fields)
    return _by_its_new_name(occasion, owner, node)


def _by_its_new_name(occasion: Occasion, owner: Term, node: ast.Attribute) -> Route | None:
    """Only a plain spelling will do, since `get_field` doesn't know an added release's renames."""
    name = new_member_name(occasion, owner, node.attr)
    if name is None or plain_path(occasion, owner, name) != name:
        return None
    if not isinstance(node.ctx, ast.Load) and _writes(occasion, owner, name) != {Write.PLAIN}:
        return None
    return Route(node.value, name, name, [Present(Attr(owner, name))])


def _writes(setting: Setting, owner: Term, path: str) -> set[Write]:
    return set(setting.answers(partial(setting.project.fields.write, owner, path)))


def _is_a_namesake(setting: Setting, owner: Term, path: str, renamed: Field) -> bool:
    """Whether this release has given a field's old name to another field."""
    here, there = (
        live_field(setting.project, owner, each) for each in (path, path_from(owner, renamed.term))
    )
    if not isinstance(here, Present) or not isinstance(there, Present):
        return False
    return here != there and here.term.owner is there.term.owner


def plain_path(setting: Setting, owner: Term, path: str) -> str | None:
    """One of the field's spellings that is the live one on every release."""
    found = setting.answers_in_order(partial(live_field, setting.project, owner, path))
    newest = found[-1]
    if None in found or newest is None:
        return None
    plain = path_from(owner, newest.term)
    is_live = setting.always(
        lambda: live_field(setting.project, owner, plain) == Present(newest.term)
    )
    return plain if is_live else None


def _longer_and_longer(owner: Term, node: ast.Attribute) -> Iterator[tuple[Term, ast.expr, str]]:
    start, path = node.value, node.attr
    yield owner, start, path
    while isinstance(owner, Attr) and isinstance(start, ast.Attribute) and owner.name == start.attr:
        path = f"{start.attr}.{path}"
        owner, start = owner.owner, start.value
        yield owner, start, path


@remembered(in_a_cycle=None)
def live_field(project: Project, owner: Term, path: str) -> Field | None:
    """None unless it is sure to hold the value."""
    field = project.fields.at(owner, path)
    holder = project.types.value(field.term.owner)
    if isinstance(field, Absent) or not isinstance(holder, Owner) or isinstance(holder, SuperProxy):
        return None
    if isinstance(field, Defaulted):
        return field
    member = project.types.member_of(holder, field.term.name)
    return field if member and not hollowness(project, member) else None


def _in_another_config(read: Read, occasion: Occasion) -> Remedy | None:
    """The code has no config at hand that holds both places."""
    project = occasion.project
    config = Annotated(*PARAMETER_TYPES["vllm_config"])
    owners = {each.symbol for each in read.possible if each}
    for holder in occasion.in_newest(lambda: _fields_of(occasion, config)):
        values = project.types.possible(Attr(config, holder))
        path = f"{holder}.{read.name}"
        if owners & {each.symbol for each in values if each}:
            if plain := plain_path(occasion, config, path):
                return Remedy(f"Read it from the VllmConfig: vllm_config.{plain}")
            if occasion.always(partial(live_field, occasion.project, config, path)):
                return Remedy(
                    f'Read it from the VllmConfig: {LIBRARY}.get_field(vllm_config, "{path}")'
                )
    return None


def _fields_of(setting: Setting, record: Term) -> tuple[str, ...]:
    value = setting.project.types.value(record)
    return setting.project.api.classes.fields(value.symbol) if value else ()


def _kept_from_the_constructor(read: Read, occasion: Occasion) -> Remedy | None:
    """vLLM's constructor used to keep an argument, which the backend's own constructor has too."""
    project, document, name = occasion.project, occasion.document, read.name
    if not isinstance(read.owner, Self) or occasion.problem.symbol is None:
        return None
    cls, api = read.owner.cls, project.api
    having = project.hierarchy.releases_with(cls, name)

    def is_the_argument() -> bool:
        member = api.names.member(cls, name)
        params = api.classes.constructor(class_of(member)) if member else None
        is_variable = member is not None and api.facts.kind(member) == "var"
        return is_variable and name in signature(params or ()).names

    if not having or not project.reader.at(having.last, is_the_argument):
        return None
    for base in reversed(occasion.in_newest(lambda: api.names.mro(cls))):
        init = definition_of(project, base.child("__init__"))
        calls = super_calls(project, init.symbol) if init else []
        if base.module != cls.module or len(calls) != 1:
            continue
        statement = document.enclosing(calls[0].place.span, ast.Expr)
        is_passed = name in {each.spelling for each in calls[0].arguments}
        own = signature(init.entry.params or ()).names if init else ()
        if statement and is_passed and {"self", name} <= {*own}:
            line = f"self.{name} = {name}"
            return Remedy(
                f"{line}  # in {base.name}.__init__, after super().__init__(...)",
                (syntax.following(document, statement, [line]),),
                caution=f"It is taken that vLLM used to keep {name} just as it got it.",
            )
    return None
