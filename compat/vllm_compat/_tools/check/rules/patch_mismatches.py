"""Patches whose replacement can't take what vLLM passes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    WARNING,
    Code,
    Doubt,
    Gap,
    ParameterProblem,
    PatchProblem,
    Problem,
    Project,
    Question,
    Replacement,
    Rule,
    ScannedModule,
    Symbol,
    label,
    replacements_in,
)
from ..fix.patches import mend_patch

PATCH_MISMATCH = Code(
    "patch-mismatch",
    meaning="A patch's replacement can't take what vLLM passes",
    remedy="Take what vLLM passes.",
)


@dataclass(frozen=True, kw_only=True)
class PatchMismatch(ParameterProblem, PatchProblem):
    code = PATCH_MISMATCH
    symbol: Symbol
    patch: Symbol
    gap: Gap

    def message(self) -> str:
        subject = f"{label(self.patch)}(), which replaces {self.symbol.name},"
        return f"{subject} {self.gap.value.format(self.names)}."

    def general_remedy(self) -> str:
        return self.gap.remedy(self.names)


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in replacements_in(project, module):
        ask, mend = partial(_replacing, project, each), partial(mend_patch, each)
        yield Question([each.place], ask, only_drift=not each.is_declared, mend=mend)


def _replacing(project: Project, replacement: Replacement) -> Iterator[Problem | None]:
    fit = replacement.fit()
    if fit is None:
        yield None
        return
    for name, gap in fit.gaps.items():
        severity = WARNING if gap is Gap.MAY_IGNORE else ERROR
        problem = PatchMismatch(
            name=name, symbol=fit.original, severity=severity, patch=fit.own, gap=gap
        )
        if gap is Gap.CANT_TAKE and _may_not_get(project, replacement, fit.original, name):
            yield problem.doubted(Doubt.OTHER_CALLER)
        else:
            yield problem


def _may_not_get(project: Project, replacement: Replacement, original: Symbol, name: str) -> bool:
    """A function that is replaced where a module has imported it gets only that module's calls."""
    target = replacement.target()
    if replacement.is_declared or target is None or "." in target.name:
        return False
    taken = project.callees.signature_of(original, is_bound=False)
    if target.module == original.module or taken is None or name in taken.required:
        return False
    return any(
        name not in (*call.keywords, *taken.positional[: call.num_positional])
        for call in project.api.usage.calls_to(original.last_name)
    )


RULE = Rule([PATCH_MISMATCH], questions)
