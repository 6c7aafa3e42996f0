"""Overrides and constructors that can't take what vLLM passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ...index.extract.calls import words
from ...index.facts import Call
from ...index.signatures import signature
from ...index.symbols import UNKNOWN, Symbol
from ..infer.callees import decorated_signature
from ..infer.doubts import Doubt
from ..infer.overrides import Override, methods_of_subclasses, override_fit, overrides_in
from ..infer.project import Project
from ..infer.registrations import is_registered
from ..infer.replaced_callers import is_called_from_replaced_code
from ..infer.stand_ins import Gap, gaps, takes_the_same
from ..infer.values import label
from ..knowledge.calls import LIBRARY
from ..knowledge.vllm import PLUG_IN_BASES
from ..problems import ERROR, WARNING, Code, ParameterProblem, Problem, Question, Rule
from ..uses import ScannedModule

OVERRIDE_MISMATCH = Code(
    "override-mismatch",
    meaning="An override, or the constructor of a class that you hand to vLLM, can't take what "
    "vLLM passes",
    remedy="Take what vLLM passes, or put @vllm_compat.adapt_override on the method.",
)


@dataclass(frozen=True, kw_only=True)
class OverrideMismatch(ParameterProblem):
    code = OVERRIDE_MISMATCH
    own: Symbol
    """The method, or for a constructor the class."""
    gap: Gap

    def message(self) -> str:
        return f"{label(self.own)}() {self.gap.value.format(self.names)}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in overrides_in(project, module):
        yield Question([each.place], partial(_overriding, project, each), only_drift=True)
    for each in methods_of_subclasses(project, module):
        if each.method.last_name == "__init__":
            yield Question([each.place], partial(_constructed, project, each), only_drift=True)


def _overriding(project: Project, override: Override) -> Iterator[Problem | None]:
    fit = override_fit(project, override)
    if fit is None:
        yield None
        return
    # A backend that calls the method itself may have replaced every one of vLLM's callers.
    severity = WARNING if fit.own.last_name in project.backend.called else ERROR
    upstream = project.callees.signature_of(fit.original, is_bound=True)
    for name, gap in fit.gaps.items():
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
    api, cls = project.api, init.cls
    bases, mro = project.hierarchy.vllm_bases(cls), api.names.mro(cls)
    is_adapted = any(b.module == LIBRARY and api.facts.has(b.child("__init__")) for b in mro)
    if is_adapted or not bases or UNKNOWN in mro or not _is_built_by_vllm(project, cls):
        yield None
        return
    params = api.classes.constructor(bases[0])
    own = decorated_signature(init.entry.params, init.entry.decorators, is_bound=True)
    if not params or not own:
        yield None
        return
    upstream = signature(params, skip_first=True)
    if takes_the_same(own, upstream):
        return
    # An op's override is built in place of one class. Others are, in place of any of their bases.
    replaced = bases[:1] if api.classes.is_overridable(cls) else bases
    calls = [call for base in replaced for call in api.usage.calls_to(base.last_name)]
    calls += _builds_of(project, replaced)
    for name, gap in gaps(own, upstream, calls).items():
        yield OverrideMismatch(name=name, symbol=bases[0].child("__init__"), own=cls, gap=gap)


def _builds_of(project: Project, classes: Sequence[Symbol]) -> Iterator[Call]:
    """vLLM's calls of a class from a registry, through a variable that is named like these."""
    class_words = {word for cls in classes for word in words(cls.last_name)}
    for variable in project.api.usage.class_variables():
        telling = words(variable) - {"cls", "class", "factory", "obj"}
        if telling and telling <= class_words:
            yield from project.api.usage.builds(variable)


def _is_built_by_vllm(project: Project, cls: Symbol) -> bool:
    """The backend hands the class over, and doesn't build it or only derive from it."""
    if is_registered(project, cls):
        return True
    is_plug_in = any(base.name in PLUG_IN_BASES for base in project.hierarchy.vllm_bases(cls))
    if not is_plug_in and not project.backend.is_mentioned(label(cls)):
        return False
    if label(cls) in project.backend.called or project.api.classes.is_overridable(cls):
        return False
    return all(
        project.api.names.member(subclass, "__init__") == cls.child("__init__")
        for subclass in project.hierarchy.subclasses(cls)
    )


RULE = Rule([OVERRIDE_MISMATCH], questions)
