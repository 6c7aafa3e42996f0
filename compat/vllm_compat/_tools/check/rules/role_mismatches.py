"""Classes and functions that are handed to vLLM, and can't take what it passes them there."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    WARNING,
    Argument,
    CallUse,
    Changes,
    Gap,
    Method,
    Problem,
    Project,
    Question,
    Ref,
    Releases,
    Role,
    Rule,
    ScannedModule,
    Signature,
    Symbol,
    Way,
    gaps,
    is_a_look_alike,
    is_sure,
    label,
    last_name_of,
    misfits,
    roles_in,
    signature,
    uses_as,
)
from ..ask.declared import declared
from ..ask.overrides import built_by_vllm
from ..ask.role_uses import is_as_written, typed_uses
from ..ask.roles import annotation_for
from ..ask.stand_ins import gaps_in_call
from ..model.knowledge.roles import WORKER_CALL
from .override_mismatches import OVERRIDE_MISMATCH, OverrideMismatch


class LikelyMismatch(OverrideMismatch):
    needs_both_sides = True  # vLLM may never make that call on this class


@dataclass(frozen=True, kw_only=True)
class CallbackMismatch(Problem):
    code = OVERRIDE_MISMATCH
    function: Symbol
    annotation: str
    count: int

    def message(self) -> str:
        arguments = "1 argument" if self.count == 1 else f"{self.count} arguments"
        return f"{label(self.function)}() can't take the {arguments} that vLLM passes."

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        return f"{symbol.name} declares it as {self.annotation}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for role in roles_in(project, module.name):
        if role.is_class:
            yield Question([role.place], partial(_built, project, role), only_drift=True)
        if is_a_look_alike(project, role.cls):
            yield Question([role.place], partial(_called, project, role), only_drift=True)
    for _, calls in project.callees.in_module(module):
        for call in calls:
            for argument in filter(partial(_is_a_function, project), call.arguments):
                ask = partial(_called_back, project, call, argument)
                yield Question([call.place], ask, only_drift=True)


def _problems(
    own: Symbol, original: Symbol, found: dict[str, Gap], *, is_certain: bool
) -> Iterator[Problem]:
    kind, severity = (OverrideMismatch, ERROR) if is_certain else (LikelyMismatch, WARNING)
    for name, gap in found.items():
        yield kind(name=name, symbol=original, severity=severity, own=own, gap=gap)


def _built(project: Project, role: Role) -> Iterator[Problem | None]:
    expected = role.expected()
    is_built = expected is not None and expected.way in (Way.NAMED, Way.PATCHED)
    own = _own_constructor(project, role.cls) if is_built else None
    if expected is None or own is None:
        yield None
        return
    original = expected.original
    upstream = signature(project.api.classes.constructor(original) or (), skip_first=True)
    init = project.api.names.member(original, "__init__") or original
    uses = typed_uses(project, original) if expected.way is Way.NAMED else ()
    builds = [use.call for use in uses if use.call and use.member == "__init__"]
    if not builds:
        calls = project.api.usage.calls_to(original.last_name)
        found = gaps(own, upstream, calls) if upstream.names else {}
        yield from _problems(role.cls, init, found, is_certain=False)
    elif all(misfits(own, call) for call in builds):  # else it may be meant for one of them
        found = min((gaps_in_call(own, upstream, call) for call in builds), key=len)
        yield from _problems(role.cls, init, found, is_certain=is_as_written(project, role))


def _own_constructor(project: Project, cls: Symbol) -> Signature | None:
    """None if it is vLLM's or can't be read, or if it is checked as an override."""
    api = project.api
    init = api.names.member(cls, "__init__")
    if not is_a_look_alike(project, cls):
        if init is None or init.module not in project.backend.modules:
            return None
        owner = Symbol(init.module, init.name.rpartition(".")[0])
        if built_by_vllm(project, owner):
            return None
    params = api.classes.constructor(cls)
    if params is None or (init and project.callees.signature_of(init, is_bound=True) is None):
        return None
    return signature(params, skip_first=True)


def _called(project: Project, role: Role) -> Iterator[Problem | None]:
    expected, member = role.expected(), project.api.names.member
    if expected is None:
        yield None
        return
    signature_of = partial(project.callees.signature_of, is_bound=True)
    for use in uses_as(project, expected):
        method, original = member(role.cls, use.member), member(expected.original, use.member)
        if use.call is None or method is None or original is None:
            continue
        own, upstream = signature_of(method), signature_of(original)
        if own and upstream and not misfits(upstream, use.call):
            found = gaps_in_call(own, upstream, use.call)
            is_certain = bool(found) and is_sure(project, role, expected, use)
            yield from _problems(method, original, found, is_certain=is_certain)


def _is_a_function(project: Project, argument: Argument) -> bool:
    """Whether it may be one of the backend's own."""
    return last_name_of(argument.value) != "" and any(
        isinstance(each, Ref | Method)
        and each.symbol.module in project.backend.modules
        and project.api.facts.kind(each.symbol) == "def"
        for each in project.types.possible(argument.value)
    )


def _called_back(project: Project, call: CallUse, argument: Argument) -> Iterator[Problem | None]:
    function, taken = project.types.value(argument.value), annotation_for(project, call, argument)
    if taken is None or not isinstance(function, Ref | Method):
        yield None
        return
    callee, annotation = taken
    is_bound = isinstance(function, Method) and not isinstance(function.receiver, Ref)
    own = project.callees.signature_of(function.symbol, is_bound=is_bound)
    counts = declared(annotation).arities
    # A worker's call passes on further arguments, which its annotation leaves out.
    if own is None or len(counts) != 1 or counts[0] is None or callee.last_name == WORKER_CALL:
        yield None
    elif own.misfits(counts[0], ()):
        yield CallbackMismatch(
            name=function.symbol.last_name,
            symbol=callee,
            function=function.symbol,
            annotation=annotation,
            count=counts[0],
        )


RULE = Rule([], questions)
