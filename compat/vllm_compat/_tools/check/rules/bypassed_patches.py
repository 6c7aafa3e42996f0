"""Patches whose target is still there, but that vLLM no longer calls through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.model.mentions import SUPER
from ..ask import (
    WARNING,
    Advice,
    Changes,
    Code,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Replacement,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    is_vllm,
    once,
    remembered,
    replacements_in,
)

BYPASSED_PATCH = Code(
    "bypassed-patch",
    meaning="A patch's target is still there, but vLLM no longer calls it, or a subclass now has "
    "its own",
    remedy="Patch what vLLM now calls.",
)


@dataclass(frozen=True, kw_only=True)
class _Bypassed(Problem):
    code = BYPASSED_PATCH
    severity: Severity = WARNING
    target: Symbol
    working: Releases

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream = f"The patch takes effect in {changes.describe(self.working)}."
        return Advice(upstream, Remedy(self.code.remedy))


class OwnInASubclass(_Bypassed):
    is_listed = True

    def message(self) -> str:
        miss = f"The patch of {self.target.name} doesn't reach {self.names}"
        return f"{miss}, which has its own {self.target.last_name}()."


class NoLongerCalled(_Bypassed):
    def message(self) -> str:
        caller = "vLLM" if "." in self.target.name else self.target.module
        return f"{caller} no longer calls {self.target.name}(), so the patch may have no effect."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in replacements_in(project, module):
        yield Question([each.place], partial(_bypassed, project, each))


def _bypassed(project: Project, replacement: Replacement) -> Iterator[Problem]:
    target = replacement.target()
    if target is None or not is_vllm(target.module) or target.last_name.startswith("__"):
        return
    is_method = "." in target.name
    # A PatchSet also replaces a function in each module that has imported it.
    if (is_method or not replacement.is_declared) and _is_called(project, target) is False:
        working = project.reader.where(partial(_is_called, project, target))
        if project.has_gone(working):
            yield NoLongerCalled(name=target.last_name, target=target, working=working)
    if is_method:
        for heir in _heirs(project, Symbol(target.module, target.name.rpartition(".")[0])):
            working = _reaching(project, heir, target.last_name)
            is_patched_too = project.backend.is_mentioned(heir.name)
            if project.has_lost(working) and not is_patched_too:
                yield OwnInASubclass(name=heir.name, target=target, working=working)


@remembered(in_a_cycle=None)
def _is_called(project: Project, target: Symbol) -> bool | None:
    """Through this address. None if there is no telling."""
    api, name = project.api, target.last_name
    found = api.names.find(target)
    if found is None or api.facts.kind(found) != "def" or not api.bodies.is_known(target.module):
        return None
    if "." in target.name:
        return api.usage.is_used(name)
    functions = api.bodies.functions(target.module)
    return any(each.path[0] == name for f in functions for each in api.bodies.mentions(f))


@remembered(in_a_cycle=())
def _heirs(project: Project, cls: Symbol) -> tuple[Symbol, ...]:
    mro = project.api.names.mro
    children = [each for each in project.api.usage.heirs(cls.name) if cls in mro(each)[1:]]
    return (*children, *(each for child in children for each in _heirs(project, child)))


@once
def _reaching(project: Project, heir: Symbol, name: str) -> Releases:
    """The releases in which the class has no such method of its own, or calls its base's."""

    def is_reached() -> bool:
        api, method = project.api, heir.child(name)
        if not api.facts.has(method) or not api.bodies.is_known(heir.module):
            return api.facts.has(heir)
        return any(each.path == (SUPER, name) for each in api.bodies.mentions(method))

    return project.reader.where(is_reached)


RULE = Rule([BYPASSED_PATCH], questions)
