"""Overrides and constructors that can't take what vLLM passes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import adapted_override, definition_of
from ..ask.overrides import (
    Override,
    constructor_fit,
    methods_of_subclasses,
    override_fit,
    overrides_in,
)
from ..ask.problems import ERROR, WARNING, Code, ParameterProblem, Problem, Question, Rule
from ..ask.project import Project
from ..ask.replaced_callers import is_called_from_replaced_code
from ..ask.stand_ins import Gap
from ..fix.overrides import mend_override
from ..model.doubts import Doubt
from ..model.uses import ScannedModule
from ..types.values import label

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
    if fit is None:
        yield None
        return
    # A backend that calls the method itself may have replaced every one of vLLM's callers.
    is_called = fit.own.last_name in project.backend.called
    is_adapted = adapted_override(project, override.method) is not None
    upstream = project.callees.signature_of(fit.original, is_bound=True)
    for name, gap in fit.gaps.items():
        is_refused_at_once = is_adapted and gap is Gap.REQUIRES
        is_unsure = gap is Gap.MAY_IGNORE or (is_called and not is_refused_at_once)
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


RULE = Rule([OVERRIDE_MISMATCH], questions)
