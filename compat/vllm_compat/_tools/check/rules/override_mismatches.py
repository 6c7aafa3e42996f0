"""Overrides and constructors that can't take what vLLM passes."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from ..ask import (
    ERROR,
    SELF,
    WARNING,
    Action,
    Code,
    Doubt,
    Gap,
    Override,
    ParameterProblem,
    Problem,
    Project,
    Question,
    Rule,
    ScannedModule,
    Symbol,
    adapted_override,
    constructor_fit,
    definition_of,
    is_vllm,
    label,
    methods_of_subclasses,
    misfits,
    override_fit,
    overrides_in,
    remembered,
)
from ..ask.replaced import replaced_methods
from ..fix.overrides import mend_override

OVERRIDE_MISMATCH = Code(
    "override-mismatch",
    meaning="An override, or the constructor of a class that you hand to vLLM, can't take what "
    "vLLM passes",
    remedy="Take what vLLM passes.",
)


@dataclass(frozen=True, kw_only=True)
class OverrideMismatch(ParameterProblem):
    code = OVERRIDE_MISMATCH
    own: Symbol
    """The method, or for a constructor the class."""
    gap: Gap

    def message(self) -> str:
        return f"{label(self.own)}() {self.gap.value.format(self.names)}."

    def general_remedy(self) -> str:
        return self.gap.remedy(self.names)


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in overrides_in(project, module):
        # What an adapter refuses is certain, since it has only the signatures to go by.
        definition = definition_of(project, each.method)
        only_drift = definition is None or not definition.is_adapted
        ask = partial(_overriding, project, each)
        yield Question([each.place], ask, only_drift, partial(mend_override, each))
    for each in methods_of_subclasses(project, module):
        if each.method.last_name == "__init__":
            ask = partial(_constructed, project, each)
            yield Question([each.place], ask, only_drift=True, mend=partial(mend_override, each))


def _overriding(project: Project, override: Override) -> Iterator[Problem | None]:
    fit = override_fit(project, override)
    evidence = _evidence(project, override, fit.original) if fit and fit.gaps else _Evidence.CALLED
    if fit is None or evidence is _Evidence.NONE:
        yield None
        return
    # A backend that calls the method itself may have replaced every one of vLLM's callers.
    is_called = fit.own.last_name in project.backend.called
    is_adapted = adapted_override(project, override.method) is not None
    upstream = project.callees.signature_of(fit.original, is_bound=True)
    for name, gap in fit.gaps.items():
        is_refused_at_once = is_adapted and gap is Gap.REQUIRES
        is_unsure = gap is Gap.MAY_IGNORE or (is_called and not is_refused_at_once)
        # One that only raises fails on vLLM's call either way.
        is_unsure |= evidence is _Evidence.NAME or (override.entry.is_stub and not is_adapted)
        severity = WARNING if is_unsure else ERROR
        problem = OverrideMismatch(
            name=name, symbol=fit.original, severity=severity, own=fit.own, gap=gap
        )
        # Only some of vLLM's calls pass an optional argument.
        is_optional = upstream and gap is Gap.CANT_TAKE and name not in upstream.required
        if (
            is_optional
            and severity == ERROR
            and is_called_from_replaced_code(project, fit.original)
        ):
            yield problem.doubted(Doubt.CALLER_REPLACED)
        else:
            yield problem


class _Evidence(Enum):
    """What shows that vLLM calls a method as its own definition says."""

    CALLED = auto()
    NAME = auto()
    """It only uses something of that name."""
    NONE = auto()


def _evidence(project: Project, override: Override, original: Symbol) -> _Evidence:
    """A stub that nobody calls binds nobody, and a protocol's may show only some parameters."""
    api, name = project.api, original.last_name
    if adapted_override(project, override.method):
        return _Evidence.CALLED  # its adapter goes by the stub
    owner = Symbol(original.module, original.name.rpartition(".")[0])
    if not any(base.rpartition(".")[2] == "Protocol" for base in api.facts.bases(owner)):
        is_stub = api.facts.is_stub(original) or "abstractmethod" in api.facts.decorators(original)
        is_unused = is_stub and not name.startswith("__") and not api.usage.is_used(name)
        return _Evidence.NONE if is_unused else _Evidence.CALLED
    uses = (*(api.roles.uses_of(owner) or ()), *(api.roles.model_uses() or ()))
    calls = [use.call for use in uses if use.call and use.member == name]
    if not calls:
        # A model's `forward` is called through torch, with more than any one protocol shows.
        return _Evidence.NAME if name != "forward" and api.usage.is_used(name) else _Evidence.NONE
    own = project.callees.signature_of(override.method, is_bound=True)
    is_refused = own and any(misfits(own, call) for call in calls)
    return _Evidence.CALLED if is_refused else _Evidence.NONE


def _constructed(project: Project, init: Override) -> Iterator[Problem | None]:
    fit = constructor_fit(project, init)
    if fit is None:
        yield None
        return
    for name, gap in fit.gaps.items():
        severity = WARNING if gap is Gap.MAY_IGNORE else ERROR
        yield OverrideMismatch(
            name=name, symbol=fit.original, severity=severity, own=init.cls, gap=gap
        )


_LONGEST_CHAIN = 3


class _Calls(NamedTuple):
    """What one of vLLM's functions calls."""

    functions: frozenset[Symbol]
    on_self: frozenset[str]
    on_others: frozenset[str]


@remembered(in_a_cycle=False)
def is_called_from_replaced_code(project: Project, method: Symbol) -> bool:
    """Whether one of vLLM's methods that the backend replaces leads to a call of this one."""
    cls = Symbol(method.module, method.name.rpartition(".")[0])
    members = {name for base in project.api.names.mro(cls) for name in project.index.members(base)}
    pending = replaced_methods(project) - {method}
    for _ in range(_LONGEST_CHAIN):
        following, names = set[Symbol](), set[str]()
        for function in pending:
            calls = _calls_in(project, function)
            following |= calls.functions
            names |= calls.on_others
            if function.name.startswith(f"{cls.name}."):
                names |= calls.on_self
        if method.last_name in names:
            return True
        found = (project.api.names.member(cls, name) for name in names & members)
        pending = following | {each for each in found if each and is_vllm(each.module)}
    return False


@remembered(in_a_cycle=None)
def _calls_in(project: Project, function: Symbol) -> _Calls:
    api = project.api
    paths = [each.path for each in api.bodies.mentions(function) if each.action is Action.CALL]
    named = (api.names.lookup(function.module, path[0]) for path in paths if len(path) == 1)
    return _Calls(
        frozenset(each for each in named if each and is_vllm(each.module)),
        frozenset(path[-1] for path in paths if path[:-1] == (SELF,)),
        frozenset(path[-1] for path in paths if path[:-1] not in ((), (SELF,))),
    )


RULE = Rule([OVERRIDE_MISMATCH], questions)
