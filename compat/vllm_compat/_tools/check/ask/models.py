"""The backend's models, and the calls that register them."""

from collections.abc import Iterator

from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ..model.knowledge.vllm import MODEL_INTERFACES, MODEL_METHODS, REGISTER_MODEL
from ..model.memo import once
from ..model.uses import CallUse, ScannedModule
from ..types.values import Method, Ref, label
from .project import Project, gathered


def model_registrations(project: Project, module: ScannedModule) -> Iterator[CallUse]:
    if REGISTER_MODEL in module.mentions:
        for function, calls in project.backend.calls_in(module.name, REGISTER_MODEL):
            possible = project.types.possible(function)
            if any(isinstance(each, Method) and is_vllm(each.symbol.module) for each in possible):
                yield from calls


@gathered
def _registered(project: Project, module: ScannedModule) -> Iterator[tuple[str, Symbol | None]]:
    """For each registration, all under one key, the class if the call is given it."""
    for call in model_registrations(project, module):
        values = (
            each for last in call.arguments[-1:] for each in project.types.possible(last.value)
        )
        yield "", next((each.symbol for each in values if isinstance(each, Ref)), None)


@once
def is_registered_model(project: Project, cls: Symbol) -> bool:
    """Tables and loops hide most addresses, so a class counts if it is only ever named."""
    backend, given = project.backend, _registered(project).get("", ())
    if cls in given or (given and backend.is_mentioned(f"{cls.module}:{cls.name}")):
        return True
    if None not in given or not backend.is_mentioned(cls.name) or label(cls) in backend.called:
        return False
    members = {*project.api.facts.members(cls), *project.hierarchy.inheritable(cls)}
    return members.issuperset(MODEL_METHODS) and not project.hierarchy.possible_subclasses(cls)


@once
def asked_of_models(project: Project) -> dict[str, Releases]:
    """Each name that vLLM looks up on a model from outside, with the releases that do."""

    def names() -> set[str]:
        return {use.member for use in project.api.roles.model_uses() or ()}

    asked: dict[str, Releases] = {}
    for releases, found in project.reader.across(project.index.everywhere, names):
        for name in found:
            asked[name] = releases | asked.get(name, releases)
    return asked


def is_an_interface(cls: Symbol) -> bool:
    return cls.module in MODEL_INTERFACES
