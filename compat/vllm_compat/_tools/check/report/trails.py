"""Whether a term comes from vLLM, though its type may have been lost on the way."""

import re
from collections.abc import Iterable

from ...index.model.symbols import Symbol, is_vllm
from ..ask.project import Project
from ..model.memo import once
from ..model.terms import (
    Annotated,
    Attr,
    Call,
    Choice,
    Display,
    Global,
    Import,
    Inherited,
    Item,
    Narrowed,
    Or,
    Parameter,
    Subscript,
    Table,
    Term,
)
from ..types.values import Method, Owner, Ref, Value, label

_LONGEST_CHAIN = 3  # of the backend's own names, attributes, results and parameters
_HANDING_ON = ("__enter__", "__aenter__", "get", "pop", "values", "items")
_FIRST_NAMES = re.compile(r"(?<![\w.])[^\W\d]\w*")


def _is_vllms(project: Project, term: Term) -> bool:
    """On some release."""
    return any(_has_vllms_members(project, each) for each in project.types.possible(term) if each)


@once
def _has_vllms_members(project: Project, value: Value) -> bool:
    if not isinstance(value, Owner):
        return False
    is_own_class = project.backend.definition(value.symbol) is not None
    if is_own_class:
        return bool(project.hierarchy.possible_vllm_bases(value.symbol))
    return is_vllm(value.symbol.module)


def source_of(project: Project, term: Term) -> str | None:
    """The name of what vLLM gives, if the term may be that or an item of it."""
    possible = project.types.possible(term)
    for each in possible:
        if each and (name := _name_if_vllms(project, each)):
            return name
    return None if all(possible) else _lost(project, term, _LONGEST_CHAIN)


@once
def _name_if_vllms(project: Project, value: Value) -> str | None:
    is_vllms = _is_a_method_of_vllms(value) or may_have_vllms_members(project, value)
    return label(value.symbol) if is_vllms else None


def _is_a_method_of_vllms(value: Value) -> bool:
    return isinstance(value, Method) and is_vllm(value.symbol.module)


def may_have_vllms_members(project: Project, value: Value) -> bool:
    return _has_vllms_members(project, value) or _has_a_lost_base(project, value)


@once
def _has_a_lost_base(project: Project, value: Value) -> bool:
    definition = project.backend.definition(value.symbol) if isinstance(value, Owner) else None
    return definition is not None and bool(_first(project, definition.bases, _LONGEST_CHAIN))


@once
def _source(project: Project, term: Term, steps: int) -> str | None:
    possible = project.types.possible(term)
    for each in filter(None, possible):
        if _is_a_method_of_vllms(each) or _has_vllms_members(project, each):
            return label(each.symbol)
    return None if all(possible) or steps < 0 else _lost(project, term, steps)


def _lost(project: Project, term: Term, steps: int) -> str | None:
    """For a term whose type isn't known on some release."""
    for each in project.types.possible_options(term):
        if _has_vllms_members(project, each):
            return label(each.symbol)
    match term:
        case Import(address) if is_vllm(address.module):
            return label(address)
        case Import(Symbol(module, name)) | Global(module, name):
            scanned = project.backend.modules.get(module)
            bound = scanned.names.get(name) if scanned else None
            return _source(project, bound, steps - 1) if bound else None
        case Attr():
            return _of_an_attribute(project, term, steps)
        case Call():
            return _of_a_result(project, term, steps)
        case Subscript(inner) | Item(inner):
            return _first(project, _items(inner), steps)
        case Narrowed(before):
            return _source(project, before, steps)
        case Choice(_, first, second):
            return _first(project, (first, second), steps)
        case Or(parts):
            return _first(project, parts, steps)
        case Annotated(module, text):
            return _first(project, (Global(module, e) for e in _FIRST_NAMES.findall(text)), steps)
        case Inherited(cls, method, name):
            is_called_by_vllm = method != "__init__" and method in project.hierarchy.inheritable(
                cls
            )
            return name if is_called_by_vllm else None
        case Parameter():
            passed = (each.value for each in project.types.callers.passed(term))
            return _source(project, term.value, steps) or _first(project, passed, steps - 1)
    return None


def _first(project: Project, terms: Iterable[Term], steps: int) -> str | None:
    return next(filter(None, (_source(project, each, steps) for each in terms)), None)


def _items(container: Term) -> tuple[Term, ...]:
    if isinstance(container, Table):
        return container.values
    return container.items if isinstance(container, Display) else (container,)


def _of_an_attribute(project: Project, term: Attr, steps: int) -> str | None:
    """What is read off an object of unknown type is listed, and the trail ends there."""
    for owner in project.types.possible_options(term.owner):
        if not isinstance(owner, Owner):
            continue
        symbol = owner.symbol
        if is_vllm(symbol.module) and (
            not symbol.name or term.name in project.hierarchy.inheritable(symbol)
        ):
            return term.name
        if symbol.module not in project.backend.modules:
            continue
        if not symbol.name:
            return _source(project, Global(symbol.module, term.name), steps)
        if term.name in project.hierarchy.inheritable(symbol):
            return term.name
        return _source(project, project.backend.term_of(symbol.child(term.name)), steps - 1)
    return None


def _of_a_result(project: Project, call: Call, steps: int) -> str | None:
    if source := _source(project, call.function, steps):
        return source if source.endswith("()") else f"{source.rpartition('.')[2]}()"
    if isinstance(call.function, Attr) and call.function.name in _HANDING_ON:
        return _first(project, _items(call.function.owner), steps)
    for callee in project.types.possible(call.function):
        if isinstance(callee, Ref | Method) and callee.symbol.module in project.backend.modules:
            return _source(project, project.backend.term_of(callee.symbol), steps - 1)
    # As `getattr`, `cast` and a wrapper do, it may give back what it gets, or a part of that.
    given = (each for each in call.arguments if _is_vllms(project, each))
    source = _first(project, given, steps)
    return source and f"what is made of {source}"
