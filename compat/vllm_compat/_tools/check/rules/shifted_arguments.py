"""Positional arguments that bind, but to another parameter than the one meant."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.signatures import Signature
from ...index.symbols import Symbol
from ..infer.adapted_overrides import is_relayed
from ..infer.callees import Callee
from ..infer.overrides import Override, override_fit, overrides_in
from ..infer.patches import Replacement, replacements_in
from ..infer.project import Project
from ..infer.stand_ins import Swap
from ..infer.values import label
from ..problems import WARNING, Code, Problem, Question, Rule, Severity, SignatureProblem
from ..uses import CallUse, ScannedModule

SHIFTED_ARGUMENT = Code(
    "shifted-argument",
    meaning="A positional argument binds, but to another parameter. The intended order is the one "
    "that your names resemble, or else that of the oldest release checked",
    remedy="Pass the arguments by keyword, and declare them in vLLM's order.",
)


@dataclass(frozen=True, kw_only=True)
class _Shifted(SignatureProblem):
    code = SHIFTED_ARGUMENT
    name: str = "shifted"
    severity: Severity = WARNING
    function: Symbol
    swap: Swap


class ShiftedInCall(_Shifted):
    def message(self) -> str:
        meant, actual = self.swap
        return f"The argument meant as {meant} lands in {actual} of {label(self.function)}()."


class ShiftedInOverride(_Shifted):
    def message(self) -> str:
        return f"{label(self.function)}() gets vLLM's {self.swap.theirs} as its {self.swap.ours}."


@dataclass(frozen=True, kw_only=True)
class ShiftedInPatch(_Shifted):
    symbol: Symbol

    def message(self) -> str:
        subject = f"{label(self.function)}(), which replaces {self.symbol.name},"
        return f"{subject} gets vLLM's {self.swap.theirs} as its {self.swap.ours}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for function, calls in project.callees.in_module(module):
        if len({callee.signature.positional for callee in project.callees.possible(function)}) > 1:
            for call in calls:
                if meant := _order_meant(project, call):
                    yield Question([call.place], partial(_called, project, call, meant))
    for override in overrides_in(project, module):
        yield Question([override.place], partial(_overriding, project, override), only_drift=True)
    for each in replacements_in(project, module):
        yield Question([each.place], partial(_replacing, each), only_drift=not each.is_declared)


def _order_meant(project: Project, call: CallUse) -> Signature | None:
    """The order that the call was written for, if the releases differ on it."""
    spelt = [argument.spelling for argument in call.positional]
    possible = project.callees.possible(call.function)
    fitting = [
        callee
        for callee in possible
        if len(callee.signature.positional) >= len(spelt) and not callee.misfits(call)
    ]
    if len({callee.signature.positional[: len(spelt)] for callee in fitting}) < 2:
        return None

    def rank(callee: Callee) -> tuple[float, int]:
        """The one that the arguments are named like, or else the oldest being checked."""
        checked = possible[callee] & project.checked
        oldest = checked.first if checked else len(project.index.releases)
        return -sum(map(_likeness, spelt, callee.signature.positional)), oldest

    return min(fitting, key=rank).signature


@functools.cache
def _likeness(argument: str, parameter: str) -> float:
    ours, theirs = (
        {word[:5] for word in re.findall(r"[a-z]+", name.lower())} for name in (argument, parameter)
    )
    return len(ours & theirs) / len(ours | theirs) if ours else 0


def _called(project: Project, call: CallUse, meant: Signature) -> Iterator[Problem]:
    callee = project.callees.of(call.function)
    if callee is None or callee.misfits(call) or is_relayed(project, call):
        return
    taken = callee.signature
    for was, now in zip(meant.positional[: len(call.positional)], taken.positional, strict=False):
        if was != now and (was in taken.names or now in meant.names):
            upstream = project.callees.upstream_of(callee)
            yield ShiftedInCall(symbol=upstream, function=callee.symbol, swap=Swap(was, now))
            return


def _overriding(project: Project, override: Override) -> Iterator[Problem | None]:
    fit = override_fit(project, override)
    if fit is None:
        yield None
    elif fit.swap:
        yield ShiftedInOverride(symbol=fit.original, function=fit.own, swap=fit.swap)


def _replacing(replacement: Replacement) -> Iterator[Problem | None]:
    fit = replacement.fit()
    if fit is None:
        yield None
    elif fit.swap:
        yield ShiftedInPatch(symbol=fit.original, function=fit.own, swap=fit.swap)


RULE = Rule([SHIFTED_ARGUMENT], questions)
