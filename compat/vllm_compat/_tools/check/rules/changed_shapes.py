"""Containers, arguments and results that changed their type or length."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.releases import Releases
from ...index.symbols import Symbol, is_vllm
from ..changes import Changes
from ..infer.overrides import overridden
from ..infer.project import Project
from ..infer.reads import Read, reads_in
from ..infer.shapes import conflicts, describe, length_of, origin
from ..infer.values import ELLIPSIS, NONE, Builtin, Foreign, Instance, Value, label, tuple_of
from ..knowledge.python import CONTAINERS
from ..problems import WARNING, Code, Problem, Question, Rule
from ..terms import Annotated, Display, Table, Term, position_of
from ..uses import Argument, CallUse, Indexing, MethodDefinition, ScannedModule, Unpacking

CHANGED_SHAPE = Code(
    "changed-shape",
    meaning="A container, an argument or a result has another type or length",
    remedy="Accept both shapes, or branch with vllm_version_matches().",
    raises=("TypeError", "ValueError", "AttributeError"),
)

_LIST_METHODS = ("append", "extend", "insert", "pop", "remove")
_PLAIN_TYPES = CONTAINERS | {"float", "int"}


class _Changed(Problem):
    code = CHANGED_SHAPE

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        if changes.exists(symbol, releases.last):
            return changes.of_type(symbol, releases, self.name)
        return changes.absence(symbol, releases.last)


@dataclass(frozen=True, kw_only=True)
class MissingMethod(_Changed):
    is_listed = True
    source: Symbol | None
    value: Builtin | Foreign

    def message(self) -> str:
        kind = self.value.name if isinstance(self.value, Builtin) else "tensor or array"
        subject = label(self.source) if self.source else "This"
        return f"{subject} is a {kind}, which has no {self.names}."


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
        return f"{self.spelling} is a {describe(self.value)}, which can't be indexed."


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
class WrongResult(_Changed):
    name: str = "result"
    method: Symbol
    own: Value
    own_length: int | None
    wanted: Value
    wanted_length: int

    def message(self) -> str:
        ours = f"{self.own_length} values" if self.own_length else describe(self.own)
        theirs = describe(self.wanted)
        if isinstance(self.wanted, Builtin):
            theirs = f"{self.wanted_length} values"
        return f"{label(self.method)}() returns {ours}, but vLLM's returns {theirs}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    possible = project.types.possible
    for read in reads_in(project, module.name):
        if len(read.possible) > 1 and any(_lacks(each, read.name) for each in read.possible):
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
                if isinstance(argument.value, Display | Table):
                    ask = partial(_passed, project, call, position, argument)
                    yield Question([call.place], ask, only_drift=True)
    for name, methods in module.methods.items():
        cls = Symbol(module.name, name)
        inheritable = project.hierarchy.inheritable(cls)
        for method in methods if inheritable else ():
            if method.symbol.last_name in inheritable:
                ask = partial(_returned, project, cls, method)
                yield Question([method.place], ask, only_drift=True)


def _has(value: Value | None, name: str) -> bool:
    if isinstance(value, Builtin):
        return hasattr(getattr(builtins, value.name, None), name)
    if isinstance(value, Foreign):
        return name not in _LIST_METHODS
    return value is not None


def _lacks(value: Value | None, name: str) -> bool:
    is_plain = isinstance(value, Builtin) and value.name in _PLAIN_TYPES
    return (is_plain or isinstance(value, Foreign)) and not _has(value, name)


def _read(project: Project, read: Read) -> Iterator[Problem]:
    found = project.types.value(read.owner)
    if isinstance(found, Builtin | Foreign) and all(
        _lacks(found, name) and any(_has(each, name) for each in read.possible)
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
    if callee is None:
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


def _returned(project: Project, cls: Symbol, method: MethodDefinition) -> Iterator[Problem | None]:
    """An override still returns what vLLM's method used to."""
    entry, name = method.entry, method.symbol.last_name
    own: Value | None = None
    if entry.tuple_length:
        own = tuple_of(entry.tuple_length)
    elif entry.returns:
        own = project.types.value(Annotated(cls.module, entry.returns))
    if own is None or own is ELLIPSIS or name in project.backend.called:
        yield None
        return
    base = overridden(project, cls, name)
    wanted = project.types.result_of(base) if base else None
    if wanted is None:
        yield None
        return
    length, own_length = length_of(project, wanted), length_of(project, own)
    is_scalar = own is NONE or (isinstance(own, Builtin) and own_length == 0)
    if length and (is_scalar or (own_length and own_length != length)):
        yield WrongResult(
            symbol=base,
            severity=WARNING,
            method=method.symbol,
            own=own,
            own_length=own_length,
            wanted=wanted,
            wanted_length=length,
        )


RULE = Rule([CHANGED_SHAPE], questions)
