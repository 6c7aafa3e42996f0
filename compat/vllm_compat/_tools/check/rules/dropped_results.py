"""Overrides that return a result which vLLM used to take, and now drops."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    WARNING,
    Advice,
    Changes,
    Override,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    TypeProblem,
    calls_its_base,
    label,
    once,
    overridden,
    overrides_in,
    signature,
    words,
)
from .changed_meanings import CHANGED_MEANING
from .changed_shapes import CHANGED_SHAPE

_BUFFERS = ("output", "out")  # as torch names the tensor that a function is to fill
_NO_RESULT = (None, "None", "Any")


@dataclass(frozen=True, kw_only=True)
class UnfilledBuffer(Problem):
    """Its `name` is the parameter."""

    code = CHANGED_SHAPE
    severity: Severity = WARNING
    method: Symbol
    dropper: Symbol
    taking: Releases

    def message(self) -> str:
        habit = f"{label(self.method)}() returns its result and never fills {self.name}"
        return f"{habit}, but vLLM's {label(self.dropper)}() drops the result."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream = f"vLLM can take the result in {changes.describe(self.taking)}."
        return Advice(upstream, Remedy(f"Write the result into {self.name} when that is given."))


@dataclass(frozen=True, kw_only=True)
class UnwantedResult(TypeProblem):
    code = CHANGED_MEANING
    needs_both_sides = True
    name: str = "result"
    severity: Severity = WARNING
    method: Symbol

    def message(self) -> str:
        return f"{label(self.method)}() returns a result, but vLLM's now returns None."

    def general_remedy(self) -> str:
        return "Hand the value over as vLLM's own method now does."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for override in overrides_in(project, module):
        _, method, entry, place = override
        if entry.is_void or entry.is_stub or calls_its_base(project, method):
            continue
        for name in signature(entry.params).names:
            if name in _BUFFERS and _is_unread(module, method, name):
                yield Question([place], partial(_unfilled, project, override, name))
        if len(project.checked) > 1 and method.last_name not in project.backend.called:
            yield Question([place], partial(_unwanted, project, override))


def _is_unread(module: ScannedModule, method: Symbol, parameter: str) -> bool:
    """The method of a class within a function is no unit, so there is no telling."""
    sites = module.mentions.get(parameter, ())
    return method.name in module.units and not any(each.unit == method for each in sites)


def _unfilled(project: Project, override: Override, buffer: str) -> Iterator[Problem]:
    cls, method, _, _ = override
    name, usage = method.last_name, project.api.usage
    base = overridden(project, cls, name)
    if base is None or not usage.knows_results():
        return
    class_words = words(base.name.partition(".")[0])
    for receiver in usage.droppers(name):
        use, taking = usage.result_use(name, receiver), _taking(project, name, receiver)
        is_on_it = ":" not in receiver and bool(words(receiver) & class_words)
        if use and is_on_it and project.has_lost(taking):
            yield UnfilledBuffer(name=buffer, method=method, dropper=use.dropper, taking=taking)


@once
def _taking(project: Project, method: str, receiver: str) -> Releases:
    """The releases in which not every call on this receiver drops the result."""

    def may_take() -> bool:
        use = project.api.usage.result_use(method, receiver)
        return project.api.usage.knows_results() and (use is None or use.taker is not None)

    return project.reader.where(may_take)


def _unwanted(project: Project, override: Override) -> Iterator[Problem]:
    cls, method, _, _ = override
    base = overridden(project, cls, method.last_name)
    if base is None or project.api.facts.returns(base) != "None":
        return
    if project.has_gone(_wanting(project, cls, method.last_name) & project.checked):
        yield UnwantedResult(symbol=base, method=method)


@once
def _wanting(project: Project, cls: Symbol, name: str) -> Releases:
    def has_a_result() -> bool:
        base = overridden(project, cls, name)
        return base is not None and project.api.facts.returns(base) not in _NO_RESULT

    return project.reader.where(has_a_result)


RULE = Rule([CHANGED_MEANING, CHANGED_SHAPE], questions)
