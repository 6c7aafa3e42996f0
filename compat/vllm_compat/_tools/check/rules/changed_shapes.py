"""Containers, arguments and results that changed their type or length."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    NONE,
    WARNING,
    Argument,
    Builtin,
    Call,
    CallUse,
    Code,
    Display,
    Foreign,
    Indexing,
    Instance,
    Operand,
    Problem,
    Project,
    Question,
    Read,
    Rule,
    ScannedModule,
    Symbol,
    Table,
    Term,
    TypeProblem,
    Unpacking,
    Value,
    builtin,
    conflicts,
    describe,
    is_relayed,
    is_vllm,
    label,
    last_name_of,
    length_of,
    origin,
    position_of,
    reads_in,
    with_article,
)
from ..model.knowledge.python import ARRAY_MEMBERS, CONTAINERS

CHANGED_SHAPE = Code(
    "changed-shape",
    meaning="A container, an argument or a result has another type or length",
    remedy="Accept both shapes, or branch with vllm_version_matches().",
    raises=("TypeError", "ValueError", "AttributeError"),
)

_LIST_METHODS = ("append", "extend", "insert", "pop", "remove")
_PLAIN_TYPES = CONTAINERS | {"float", "int"}


class _Changed(TypeProblem):
    code = CHANGED_SHAPE


@dataclass(frozen=True, kw_only=True)
class MissingMethod(_Changed):
    is_listed = True
    source: Symbol | None
    value: Builtin | Foreign

    def message(self) -> str:
        kind = self.value.name if isinstance(self.value, Builtin) else "tensor or array"
        subject = label(self.source) if self.source else "This"
        return f"{subject} is {with_article(kind)}, which has no {self.names}."


@dataclass(frozen=True, kw_only=True)
class WrongLength(_Changed):
    name: str = "length"
    spelling: str
    value: Value
    length: int
    num_targets: int

    def message(self) -> str:
        gives = f"{self.length} values" if self.length else f"one {describe(self.value)}"
        return f"{self.spelling} gives {gives}, not {self.num_targets}."


@dataclass(frozen=True, kw_only=True)
class NotIndexable(_Changed):
    name: str = "index"
    spelling: str
    value: Value

    def message(self) -> str:
        return f"{self.spelling} is {with_article(describe(self.value))}, which can't be indexed."


class IndexedOtherwise(NotIndexable):
    def message(self) -> str:
        what = "an array" if isinstance(self.value, Foreign) else "a dict"
        return f"{self.spelling} is {what}, not a list, so indexing it means something else."


@dataclass(frozen=True, kw_only=True)
class WrongArgumentType(_Changed):
    is_listed = True
    callee: Symbol
    wanted: Value
    given: Value | None

    def message(self) -> str:
        wanted, given = describe(self.wanted), describe(self.given)
        return f"{label(self.callee)}() takes {self.names} as {wanted}, but gets {given}."


@dataclass(frozen=True, kw_only=True)
class NoLongerANumber(_Changed):
    name: str = "arithmetic"
    spelling: str
    value: Value

    def message(self) -> str:
        return f"{self.spelling} is {with_article(describe(self.value))}, not a number."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    possible = project.types.possible
    for read in reads_in(project, module.name):
        lacking = (_lacks(project, read, each, read.name) for each in read.possible)
        if len(read.possible) > 1 and any(lacking):
            yield Question(read.places, partial(_read, project, read))
    for each in module.unpackings:
        if any(possible(each.value)):
            yield Question([each.place], partial(_unpacked, project, each), only_drift=True)
    for owner, uses in module.indexings:
        if len(possible(owner)) > 1:
            for use in uses:
                yield Question([use.place], partial(_indexed, project, owner, use))
    for _, calls in project.callees.in_module(module):
        for call in calls:
            for position, argument in enumerate(call.arguments):
                if isinstance(argument.value, Display | Table) or _is_listed(argument.value):
                    ask = partial(_passed, project, call, position, argument)
                    yield Question([call.place], ask, only_drift=True)
    for operand in module.operands:
        if len(possible(operand.value)) > 1:
            yield Question([operand.place], partial(_computed_with, project, operand))


def _is_listed(term: Term) -> bool:
    return isinstance(term, Call) and last_name_of(term.function) == "tolist"


def _has(value: Value | None, name: str) -> bool:
    if isinstance(value, Builtin):
        return hasattr(getattr(builtins, value.name, None), name)
    if isinstance(value, Foreign):
        return name not in _LIST_METHODS
    return value is not None


def _lacks(project: Project, read: Read, value: Value | None, name: str) -> bool:
    if isinstance(value, Foreign) and name not in ARRAY_MEMBERS:
        # A class of vLLM's that has given way to a tensor had names of its own.
        for each in read.possible:
            if isinstance(each, Instance) and name in project.hierarchy.inheritable(each.symbol):
                return True
    is_plain = isinstance(value, Builtin) and value.name in _PLAIN_TYPES
    return (is_plain or isinstance(value, Foreign)) and not _has(value, name)


def _read(project: Project, read: Read) -> Iterator[Problem]:
    found = project.types.value(read.owner)
    if isinstance(found, Builtin | Foreign) and all(
        _lacks(project, read, found, name) and any(_has(each, name) for each in read.possible)
        for name in read.names
    ):
        source = origin(project, read.owner)
        yield MissingMethod(name=read.name, symbol=source, source=source, value=found)


def _unpacked(project: Project, use: Unpacking) -> Iterator[Problem | None]:
    found, source = project.types.value(use.value), origin(project, use.value)
    length = length_of(project, found) if found else None
    if found is None or length is None or source is None or not is_vllm(source.module):
        yield None
    elif length != use.num_targets:
        yield WrongLength(
            symbol=source,
            spelling=use.spelling,
            value=found,
            length=length,
            num_targets=use.num_targets,
        )


def _indexed(project: Project, owner: Term, use: Indexing) -> Iterator[Problem]:
    found = project.types.value(owner)
    if not isinstance(found, Builtin | Foreign | Instance) or found is NONE:
        return
    kind = found.name if isinstance(found, Builtin) else None
    source = origin(project, owner)
    if kind in ("list", "tuple", "Sequence") or source is None or not is_vllm(source.module):
        return
    was = {each.name for each in project.types.possible(owner) if isinstance(each, Builtin)}
    is_unordered = kind in ("set", "frozenset") or length_of(project, found) == 0
    is_keyed_otherwise = isinstance(found, Foreign) or kind == "dict"
    if is_unordered and was & {"list", "tuple", "dict"}:
        yield NotIndexable(symbol=source, spelling=use.spelling, value=found)
    elif is_keyed_otherwise and "list" in was and position_of(use.key) is not None:
        yield IndexedOtherwise(symbol=source, severity=WARNING, spelling=use.spelling, value=found)


def _passed(
    project: Project, call: CallUse, position: int, argument: Argument
) -> Iterator[Problem | None]:
    callee = project.callees.of(call.function)
    if callee is None or is_relayed(project, call):
        yield None
        return
    name = argument.keyword or "".join(callee.signature.positional[position : position + 1])
    wanted, declarer = _parameter_type(project, callee.symbol, name)
    if wanted is None:
        yield None
    elif conflicts(given := project.types.value(argument.value), wanted):
        yield WrongArgumentType(
            name=name,
            symbol=declarer,
            severity=WARNING,
            span=argument.span,
            callee=callee.symbol,
            wanted=wanted,
            given=given,
        )


def _parameter_type(project: Project, callee: Symbol, name: str) -> tuple[Value | None, Symbol]:
    """With the field or function that declares it."""
    api = project.api
    if api.facts.kind(callee) == "class":
        if api.classes.record_kind(callee) and (field := api.names.member(callee, name)):
            return project.types.value_of(field), field
        callee = callee.child("__init__")
    return project.types.parameter_type(callee, name), callee


def _computed_with(project: Project, operand: Operand) -> Iterator[Problem]:
    found, possible = project.types.value(operand.value), project.types.possible(operand.value)
    if isinstance(found, Builtin) and found.name in ("list", "tuple", "dict"):
        was_a_number = builtin("int") in possible or builtin("float") in possible
        if was_a_number or None in possible:
            yield NoLongerANumber(
                symbol=origin(project, operand.value),
                severity=ERROR if was_a_number else WARNING,
                spelling=operand.spelling,
                value=found,
            )


RULE = Rule([CHANGED_SHAPE], questions)
