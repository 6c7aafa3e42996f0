"""Containers and results that changed their type or length."""

import functools
from collections.abc import Iterator

from ...index.names import Symbol, is_vllm
from ..findings import ERROR, WARNING, Problem
from ..model import CONTAINERS, NONE, Value, builtin
from ..project import Project
from ..terms import Term, term
from ..uses import Argument, CallUse, Definition, ScannedModule
from .attributes import origin
from .calls import callee
from .common import Question, label
from .overrides import overridden


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for value, count, spelling, place in module.unpackings:
        yield Question([place], functools.partial(_unpacked, project, value, count, spelling), True)
    for owner, key, spelling, place in module.indexings:
        yield Question([place], functools.partial(_indexed, project, owner, key, spelling))
    for call in module.calls:
        for position, argument in enumerate(call.arguments):
            if argument.value.op in ("display", "table"):
                yield Question(
                    [call.place],
                    functools.partial(_passed, project, call, position, argument),
                    True,
                )
    for method in module.methods:
        if "tuple" in method.facts or "returns" in method.facts:
            yield Question([method.place], functools.partial(_returned, project, method), True)


def _describe(value: Value | None) -> str:
    if value is None:
        return "?"
    items = ", ".join(map(_describe, value.items))
    return label(value.symbol) + (f"[{items}]" if any(value.items) else "")


def _length(project: Project, value: Value) -> int | None:
    """How many values it unpacks into. 0 if it can't be unpacked."""
    if value.kind == "builtin":
        is_fixed = (
            value.symbol.name == "tuple" and value.items and builtin("...") not in value.items
        )
        return (
            len(value.items)
            if is_fixed
            else 0
            if value.symbol.name in ("int", "float", "bool")
            else None
        )
    if value.kind != "instance":
        return None
    if project.record_kind(value.symbol) == "namedtuple":
        return len(project.fields(value.symbol))
    is_iterable = any(project.member(value.symbol, name) for name in ("__iter__", "__getitem__"))
    return None if is_iterable or project.foreign_bases(value.symbol) - {"Struct"} else 0


def _unpacked(project: Project, value: Term, count: int, spelling: str) -> Iterator[Problem | None]:
    found, source = project.value(value), origin(project, value)
    length = found and _length(project, found)
    if found is None or length is None or source is None or not is_vllm(source.module):
        yield None
    elif length != count:
        gives = f"{length} values" if length else f"one {_describe(found)}"
        yield Problem(
            "changed-shape", ERROR, "length", f"{spelling} gives {gives}, not {count}.", source
        )


def _indexed(project: Project, owner: Term, key: Term, spelling: str) -> Iterator[Problem]:
    found = project.value(owner)
    if found is None or found.kind not in ("builtin", "foreign", "instance") or found == NONE:
        return
    kind = found.symbol.name if found.kind == "builtin" else found.kind
    if kind in ("list", "tuple", "Sequence"):
        return
    was = {
        each.symbol.name
        for each in project.answers(lambda: project.value(owner))
        if isinstance(each, Value) and each.kind == "builtin"
    }
    source = origin(project, owner)
    if source is None or not is_vllm(source.module):
        return
    is_position = key.op == "const" and type(key.args[0]) is int
    if (kind in ("set", "frozenset") or _length(project, found) == 0) and was & {
        "list",
        "tuple",
        "dict",
    }:
        message = f"{spelling} is a {_describe(found)}, which can't be indexed."
        yield Problem("changed-shape", ERROR, "index", message, source)
    elif kind in ("foreign", "dict") and "list" in was and is_position:
        what = "a dict" if kind == "dict" else "an array"
        message = f"{spelling} is {what}, not a list, so indexing it means something else."
        yield Problem("changed-shape", WARNING, "index", message, source)


def _conflicts(given: Value | None, wanted: Value | None) -> bool:
    if (
        given is None
        or wanted is None
        or given.kind != "builtin"
        or given.symbol.name not in CONTAINERS
    ):
        return False
    if wanted.kind != "builtin":
        return True
    ordered = {"list", "tuple", "Sequence"}
    names = {given.symbol.name, wanted.symbol.name}
    if len(names) > 1 and not names <= ordered and "Iterable" not in names:
        return True
    is_nested = given.symbol.name == "list" and given.items and wanted.items
    return bool(is_nested) and _conflicts(given.items[0], wanted.items[0])


def _passed(
    project: Project, call: CallUse, position: int, argument: Argument
) -> Iterator[Problem | None]:
    found = callee(project, call.function)
    if found is None:
        yield None
        return
    symbol, taken = found
    name = argument.keyword or "".join(taken.positional[position : position + 1])
    wanted, subject = _parameter_type(project, symbol, name)
    if wanted is None:
        yield None
    elif _conflicts(given := project.value(argument.value), wanted):
        message = (
            f"{label(symbol)}() takes {name} as {_describe(wanted)}, but gets {_describe(given)}."
        )
        yield Problem("changed-shape", WARNING, name, message, subject, argument.line)


def _parameter_type(project: Project, symbol: Symbol, name: str) -> tuple[Value | None, Symbol]:
    if project.kind(symbol) == "class":
        if project.record_kind(symbol) and (field := project.member(symbol, name)):
            return project.value_of(field), field
        symbol = symbol.child("__init__")
    return project.parameter_type(symbol, name), symbol


def _returned(project: Project, method: Definition) -> Iterator[Problem | None]:
    """An override still returns what vLLM's method used to."""
    base = overridden(project, method.owner, method.symbol.last_name) if method.owner else None
    wanted = base and project.result_of(base)
    own = project.value(term("annotated", method.symbol.module, method.facts.get("returns", "...")))
    if "tuple" in method.facts:
        own = builtin("tuple", *[None] * method.facts["tuple"])
    if not wanted or not own or own == builtin("...") or method.symbol.last_name in project.called:
        yield None
        return
    length, own_length = _length(project, wanted), _length(project, own)
    is_scalar = own.kind == "builtin" and (own == NONE or own_length == 0)
    if length and (is_scalar or (own_length and own_length != length)):
        returned = f"{own_length} values" if own_length else _describe(own)
        theirs = f"{length} values" if wanted.kind == "builtin" else _describe(wanted)
        message = f"{label(method.symbol)}() returns {returned}, but vLLM's returns {theirs}."
        yield Problem("changed-shape", WARNING, "result", message, base)
