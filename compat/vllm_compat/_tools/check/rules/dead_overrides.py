"""Overrides that vLLM no longer calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    UNKNOWN,
    Code,
    Doubt,
    Problem,
    Project,
    Question,
    Releases,
    Rule,
    ScannedModule,
    SilentProblem,
    Symbol,
    adapted_override,
    calls_its_base,
    class_of,
    definition_of,
    is_ordinary,
    label,
    may_call,
    methods_of_subclasses,
    name_in_use,
    new_names,
    went_with_v0,
    words,
)
from ..ask.own_callers import seekers_of
from ..fix.overrides import mend_override
from ..model.knowledge.vllm import GPU_WORKER

DEAD_OVERRIDE = Code(
    "dead-override",
    meaning="vLLM no longer has the method, so the override never runs",
    remedy="Move the logic to where vLLM now has it.",
)


@dataclass(frozen=True, kw_only=True)
class DeadOverride(SilentProblem):
    code = DEAD_OVERRIDE
    cls: Symbol

    def message(self) -> str:
        return f"{label(self.cls)}.{self.name}() overrides nothing, so vLLM never calls it."


@dataclass(frozen=True, kw_only=True)
class NothingToAdapt(Problem):
    code = DEAD_OVERRIDE
    cls: Symbol

    def message(self) -> str:
        return f"{label(self.cls)}.{self.name}() overrides nothing, so adapt_override raises."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for override in methods_of_subclasses(project, module):
        cls, method, _, place = override
        name = method.last_name
        definition = definition_of(project, method)
        if definition and definition.is_adapted:
            yield Question([place], partial(_unadaptable, project, method))
        elif is_ordinary(name) and name != "forward" and not may_call(project, cls, name):
            yield Question(
                [place], partial(_dead, project, cls, name), mend=partial(mend_override, override)
            )


def _unadaptable(project: Project, method: Symbol) -> Iterator[Problem]:
    cls, name, facts = class_of(method), name_in_use(project, method), project.api.facts
    bases = project.api.names.mro(cls)[1:]
    if not project.hierarchy.vllm_bases(cls) or any(facts.has(b.child(name)) for b in bases):
        return
    is_readable = all(facts.covers(base.module) for base in bases)
    if is_ordinary(name) and (is_readable or project.hierarchy.releases_with(cls, name)):
        home = project.hierarchy.home_of(cls, name)
        yield NothingToAdapt(name=name, symbol=home.child(name), cls=cls)


def _dead(project: Project, cls: Symbol, name: str) -> Iterator[Problem]:
    mro = project.api.names.mro(cls)
    if adapted_override(project, cls.child(name)):
        return  # a shim's base class follows the new name
    if UNKNOWN in mro or any(project.api.facts.has(base.child(name)) for base in mro[1:]):
        return
    # Before the method arrives, an override is only waiting for it.
    if not project.has_gone(project.hierarchy.releases_with(cls, name)):
        return
    if project.hierarchy.vllm_bases(cls) and not _is_called_by_name(project, cls, name):
        old = project.hierarchy.home_of(cls, name).child(name)
        yield DeadOverride(name=name, symbol=old, cls=cls).unless(_doubt(project, cls, old))


def _doubt(project: Project, cls: Symbol, old: Symbol) -> Doubt | None:
    having = project.hierarchy.releases_with(cls, old.last_name)
    if went_with_v0(project, having):
        return Doubt.V0
    if any(map(project.backend.definers, new_names(project, old))):
        return Doubt.PORTED
    if _has_a_newer_look_alike(project, cls, old.last_name, having):
        return Doubt.PORTED
    if any(_accepts(project, each) for each in seekers_of(project, cls, old.last_name)):
        return Doubt.LOOKED_UP
    # One that calls its base's would raise, if a call of the name did reach it.
    is_free_standing = not calls_its_base(project, cls.child(old.last_name))
    if is_free_standing and project.api.usage.is_used(old.last_name):
        return Doubt.NAMESAKE
    was_required = project.reader.at(having.last, partial(_is_required, project, cls, old))
    return Doubt.WAS_REQUIRED if was_required else None


def _accepts(project: Project, seeker: Symbol) -> bool:
    """A method may also look for an old name only to refuse it."""
    return set(project.api.conduct.raises(seeker) or ()) <= {"NotImplementedError"}


def _has_a_newer_look_alike(project: Project, cls: Symbol, name: str, having: Releases) -> bool:
    """Whether the class overrides a method, named like this one, that came before this one went."""
    for other in project.api.facts.members(cls):
        if len(words(other) & words(name)) > 1:
            newer = project.hierarchy.releases_with(cls, other)
            if project.reader.is_among(newer) and having.first < newer.first <= having.last + 1:
                return True
    return False


def _is_required(project: Project, cls: Symbol, method: Symbol) -> bool:
    facts = project.api.facts
    inherited = (base.child(method.last_name) for base in project.hierarchy.vllm_bases(cls))
    nearest = next(filter(facts.has, inherited), None)
    if nearest is None:
        return False
    return facts.is_stub(nearest) or "abstractmethod" in facts.decorators(nearest)


def _is_called_by_name(project: Project, cls: Symbol, name: str) -> bool:
    """vLLM calls workers and models by a method's name, whatever their bases declare."""
    classes = project.api.classes
    if any(base.name == "WorkerBase" for base in project.hierarchy.vllm_bases(cls)):
        return classes.is_member(GPU_WORKER.child(name))
    is_model = "Module" in classes.foreign_bases(cls) and not classes.is_overridable(cls)
    return is_model and project.api.usage.is_used(name)


RULE = Rule([DEAD_OVERRIDE], questions)
