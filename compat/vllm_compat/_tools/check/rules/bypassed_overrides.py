"""Overrides of methods that are still there, but that vLLM calls less than it did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ..ask import (
    WARNING,
    Advice,
    Changes,
    Code,
    Doubt,
    Override,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    SilentProblem,
    Symbol,
    calls_its_base,
    label,
    may_call,
    once,
    overridden,
    overrides_in,
    went_with_v0,
)
from ..ask.own_callers import Caller, lessened_callers, ways_to

BYPASSED_OVERRIDE = Code(
    "bypassed-override",
    meaning="The method that you override is still there, but vLLM no longer calls it, or a "
    "caller now skips it or calls it only under a condition",
    remedy="Move the logic to where it has to run, such as an override of the caller.",
)


@dataclass(frozen=True, kw_only=True)
class _Bypassed(SilentProblem):
    code = BYPASSED_OVERRIDE
    method: Symbol
    working: Releases

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream = f"vLLM makes the call in {changes.describe(self.working)}."
        return Advice(upstream, Remedy(self.code.remedy))


class NeverCalled(_Bypassed):
    def message(self) -> str:
        return f"vLLM no longer calls {self.name}(), so it skips {label(self.method)}()."


@dataclass(frozen=True, kw_only=True)
class Skipped(_Bypassed):
    needs_both_sides = True
    severity: Severity = WARNING
    caller: str

    def message(self) -> str:
        return f"{self.caller}() no longer calls {self.name}(), so it skips {label(self.method)}()."


@dataclass(frozen=True, kw_only=True)
class OnlyAtTimes(Skipped):
    tested: tuple[str, ...]

    def message(self) -> str:
        condition = f"a condition on {', '.join(self.tested)}"
        change = f"{self.caller}() now calls {self.name}() only under {condition}"
        return f"{change}, so it may skip {label(self.method)}()."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream = f"The call is in no branch in {changes.describe(self.working)}."
        return Advice(upstream, Remedy(self.code.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for override in overrides_in(project, module):
        cls, method, entry, place = override
        name = method.last_name
        if name.startswith("__") or entry.is_stub:
            continue
        if _has_fallen_out_of_use(project, name) and not may_call(project, cls, name):
            yield Question([place], partial(_unused, project, override))
        if len(project.checked) > 1:
            for caller in lessened_callers(project, cls, name):
                yield Question([place], partial(_lessened, project, override, caller))


@once
def _using(project: Project, name: str) -> Releases:
    return project.reader.where(partial(project.api.usage.is_used, name))


def _has_fallen_out_of_use(project: Project, name: str) -> bool:
    using = _using(project, name)
    return bool(using) and not project.index.everywhere.since(using.first).is_within(using)


def _unused(project: Project, override: Override) -> Iterator[Problem]:
    cls, method, _, _ = override
    name = method.last_name
    base = overridden(project, cls, name)
    working = _using(project, name) & project.hierarchy.releases_with(cls, name)
    if base is None or not project.has_lost(working) or _is_required(project, base):
        return
    problem = NeverCalled(name=name, method=method, working=working)
    if went_with_v0(project, working):
        yield problem.doubted(Doubt.V0)
    else:  # a public method may be there for the backend's users
        yield problem if name.startswith("_") else replace(problem, severity=WARNING)


def _is_required(project: Project, method: Symbol) -> bool:
    return "abstractmethod" in project.api.facts.decorators(method)


def _lessened(project: Project, override: Override, caller: Caller) -> Iterator[Problem]:
    cls, method, _, _ = override
    name = method.last_name
    if project.reader.is_among(caller.always) or not project.has_gone(caller.calling):
        return
    if overridden(project, cls, name) is None or not project.api.usage.is_used(name):
        return
    start = _running(project, cls, caller.name)
    problem = _lack_of_a_call(project, override, caller, start) if start else None
    if start and problem and not _is_a_utility(project, cls, name, start):
        yield problem


def _lack_of_a_call(
    project: Project, override: Override, caller: Caller, start: Symbol
) -> Problem | None:
    cls, method, _, _ = override
    name, conditional = method.last_name, project.api.conduct.conditional_calls(start)
    if conditional is None or (name in conditional and not project.has_gone(caller.always)):
        return None
    ways = ways_to(project, cls, start, name)
    if not ways:
        return Skipped(name=name, method=method, caller=caller.name, working=caller.calling)
    if ways != [start] or not _tests_a_new_name(project, caller, start, conditional.get(name, ())):
        return None
    return OnlyAtTimes(
        name=name,
        method=method,
        caller=caller.name,
        working=caller.always,
        tested=conditional[name],
    )


def _tests_a_new_name(
    project: Project, caller: Caller, start: Symbol, tested: tuple[str, ...]
) -> bool:
    """Otherwise the branch is likely an early return or a loop's filter, in another form."""

    def names_used() -> set[str]:
        homes = map(project.api.bodies.mentions, project.history.addresses(start))
        return {name for mentions in homes for each in mentions for name in each.path}

    before = project.reader.at(caller.always.first, names_used)
    return not (names_used() - before).isdisjoint(tested)


def _is_a_utility(project: Project, cls: Symbol, name: str, caller: Symbol) -> bool:
    """Several other methods call it, so it is no hook into what this one does."""
    api, bases = project.api, project.hierarchy.vllm_bases(cls)
    methods = (base.child(member) for base in bases for member in api.facts.members(base))
    others = (each for each in methods if each != caller)
    return sum(any(m.own == name for m in api.bodies.mentions(each)) for each in others) > 1


def _running(project: Project, cls: Symbol, qualified: str) -> Symbol | None:
    """vLLM's method of this name, if it is there and runs for the class."""
    owner, _, name = qualified.rpartition(".")
    homes = (base.child(name) for base in project.hierarchy.vllm_bases(cls) if base.name == owner)
    method = next(filter(project.api.facts.has, homes), None)
    nearest = project.api.names.member(cls, name)
    if method is None or nearest is None:
        return None
    is_handed_on = nearest.module in project.backend.modules and calls_its_base(project, nearest)
    return method if nearest == method or is_handed_on else None


RULE = Rule([BYPASSED_OVERRIDE], questions)
