"""Positional arguments that bind, but to another parameter than the one meant."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    WARNING,
    CallUse,
    Code,
    Override,
    Problem,
    Project,
    Question,
    Replacement,
    Rule,
    ScannedModule,
    Severity,
    Signature,
    SignatureProblem,
    SilentProblem,
    Swap,
    Symbol,
    fitting_orders,
    gathered,
    is_relayed,
    label,
    order_meant,
    override_fit,
    overrides_in,
    replacements_in,
)
from ..fix.calls import mend_call
from ..fix.overrides import mend_override

SHIFTED_ARGUMENT = Code(
    "shifted-argument",
    meaning="A positional argument binds, but to another parameter. The intended order is the one "
    "that your names resemble, or else that of the oldest release checked",
    remedy="Pass the arguments by keyword, and declare them in vLLM's order.",
)


@dataclass(frozen=True, kw_only=True)
class _Shifted(SignatureProblem, SilentProblem):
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
                if len(fitting_orders(project, call)) > 1 and (meant := order_meant(project, call)):
                    called = partial(_called, project, call, meant)
                    yield Question([call.place], called, mend=partial(mend_call, call, call))
    for override in overrides_in(project, module):
        ask, mend = partial(_overriding, project, override), partial(mend_override, override)
        yield Question([override.place], ask, only_drift=True, mend=mend)
    for each in replacements_in(project, module):
        yield Question([each.place], partial(_replacing, each), only_drift=not each.is_declared)


def _called(project: Project, call: CallUse, meant: Signature) -> Iterator[Problem]:
    callee = project.callees.of(call.function)
    if callee is None or callee.misfits(call) or is_relayed(project, call):
        return
    taken = callee.signature
    for given, was, now in zip(call.positional, meant.positional, taken.positional, strict=False):
        if was != now and (was in taken.names or now in meant.names):
            # What was meant is a guess, unless the argument has the very name of a parameter.
            is_named = given.spelling == was and was in taken.names
            is_sure = is_named and not _stands_in(project, call.place.site.unit, callee.symbol)
            yield ShiftedInCall(
                symbol=project.callees.upstream_of(callee),
                severity=ERROR if is_sure else WARNING,
                function=callee.symbol,
                swap=Swap(was, now),
            )
            return


def _stands_in(project: Project, caller: Symbol, callee: Symbol) -> bool:
    """An override or a patch that passes its arguments on may have got them shifted alike."""
    if caller.last_name == callee.last_name:
        return True
    modules = (project.backend.modules[each] for each in _patching(project).get(caller, ()))
    fits = (each.fit() for module in modules for each in replacements_in(project, module))
    return any(fit and fit.own == caller for fit in fits)


@gathered
def _patching(project: Project, module: ScannedModule) -> Iterator[tuple[Symbol, str]]:
    """The module, under each function that it puts in place of vLLM's on any release."""
    for each in replacements_in(project, module):
        fits = project.reader.across(project.index.everywhere, each.fit)
        yield from dict.fromkeys((fit.own, module.name) for _, fit in fits if fit)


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
