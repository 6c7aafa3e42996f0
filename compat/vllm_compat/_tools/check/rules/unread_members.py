"""Members that vLLM reads on other releases: variables, hooks, and replaced methods of torch's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    MODEL_INTERFACES,
    SELF,
    WARNING,
    Advice,
    Changes,
    Code,
    Instance,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    SelfInstance,
    Severity,
    Symbol,
    calls_its_base,
    is_an_interface,
    is_registered_model,
    is_vllm,
    label,
    new_names,
    once,
    within_class,
)
from ..ask.inherited import running_methods
from ..ask.models import asked_of_models
from ..model.knowledge.python import MODULE_LISTINGS, MODULE_MEMBERS
from ..model.knowledge.vllm import APPLIED_BY

UNREAD_MEMBER = Code(
    "unread-member",
    meaning="vLLM reads a class variable or a model's hook of yours only on other releases, or no "
    "longer calls a method of torch's that you replace",
    remedy="Find out how this release decides it. Keep it if the other releases need it.",
)


@dataclass(frozen=True, kw_only=True)
class _Unread(Problem):
    code = UNREAD_MEMBER
    severity: Severity = WARNING
    cls: Symbol


class OverridesNothing(_Unread):
    def message(self) -> str:
        return f"{label(self.cls)}.{self.name} overrides nothing, and no inherited code reads it."


@dataclass(frozen=True, kw_only=True)
class NotApplied(_Unread):
    method: Symbol

    def message(self) -> str:
        return f"{label(self.method)}() doesn't read {label(self.cls)}.{self.name}."

    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        return Remedy(f"Override {self.method.last_name}(), and apply {self.name} there.")


@dataclass(frozen=True, kw_only=True)
class NoLongerCalled(_Unread):
    caller: Symbol
    calling: Releases

    def message(self) -> str:
        return f"{label(self.caller)}() no longer calls {self.name}(), which you replace."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream = f"It calls it in {changes.describe(self.calling)}."
        return Advice(upstream, Remedy(self.code.remedy))


@dataclass(frozen=True, kw_only=True)
class NoLongerAsked(_Unread):
    asking: Releases

    def message(self) -> str:
        return f"vLLM no longer looks for {label(self.cls)}.{self.name} on a model."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        return Advice(f"It does in {changes.describe(self.asking)}.", Remedy(self.code.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    yield from _about_variables(project, module)
    yield from _about_hooks(project, module)
    yield from _about_listings(project, module)


def _about_variables(project: Project, module: ScannedModule) -> Iterator[Question]:
    hierarchy = project.hierarchy
    for cls_name, variables in module.class_variables.items():
        cls = Symbol(module.name, cls_name)
        for name, place in variables if hierarchy.possible_vllm_bases(cls) else ():
            if name.startswith("__") or name not in hierarchy.inheritable(cls):
                continue
            places = [within_class(module, cls, place)]
            if name in APPLIED_BY:
                yield Question(places, partial(_unapplied, project, cls, name), only_drift=True)
            elif not project.backend.is_mentioned(name):
                yield Question(places, partial(_unread, project, cls, name))


def _about_hooks(project: Project, module: ScannedModule) -> Iterator[Question]:
    """Those that no base declares. vLLM finds them by their names."""
    for cls in (each.symbol for each in module.classes.values()):
        if not is_registered_model(project, cls):
            continue
        members = dict(module.class_variables.get(cls.name, ()))
        for method in module.methods.get(cls.name, ()):
            if method.symbol.last_name not in _in_an_interface(project):  # a renamed-hook
                members[method.symbol.last_name] = method.place
        for name in sorted(members.keys() - project.hierarchy.inheritable(cls) - MODULE_MEMBERS):
            if name in asked_of_models(project) and not project.backend.is_mentioned(name):
                place = within_class(module, cls, members[name])
                yield Question([place], partial(_unasked, project, cls, name))


@once
def _in_an_interface(project: Project) -> set[str]:
    keys = (key for module in MODEL_INTERFACES for key in project.index.names_in(module))
    return {key.rpartition(".")[2] for key in keys}


def _unasked(project: Project, cls: Symbol, name: str) -> Iterator[Problem]:
    asking = asked_of_models(project)[name]
    if project.has_lost(asking) and project.api.usage.is_hook_read(name) is False:
        yield NoLongerAsked(name=name, cls=cls, asking=asking)


def _about_listings(project: Project, module: ScannedModule) -> Iterator[Question]:
    for name in MODULE_LISTINGS:
        for store in module.stores.get(name, ()):
            for owner in project.types.possible(store.owner):
                if isinstance(owner, Instance | SelfInstance):
                    yield Question([store.place], partial(_uncalled, project, owner.symbol, name))
    for cls_name, methods in module.methods.items():
        for method in methods:
            if (name := method.symbol.last_name) in MODULE_LISTINGS:
                cls = Symbol(module.name, cls_name)
                place = within_class(module, cls, method.place)
                yield Question([place], partial(_uncalled, project, cls, name))


def _unread(project: Project, cls: Symbol, name: str) -> Iterator[Problem]:
    api, hierarchy = project.api, project.hierarchy
    bases, having = hierarchy.vllm_bases(cls), hierarchy.releases_with(cls, name)
    if not bases or not having or any(api.facts.has(base.child(name)) for base in bases):
        return
    if not _is_readable(project, cls) or api.classes.record_kind(cls) or api.classes.is_enum(cls):
        return
    if _reader(project, cls, name) or api.usage.is_hook_read(name) is not False:
        return
    # Until it arrives, a flag that only other code reads is just waiting.
    if project.has_gone(having) or _reading(project, cls, name):
        old = hierarchy.home_of(cls, name).child(name)
        if not any(api.facts.has(cls.child(new)) for new in new_names(project, old)):
            yield OverridesNothing(name=name, symbol=old, cls=cls)


def _unapplied(project: Project, cls: Symbol, name: str) -> Iterator[Problem | None]:
    """Other parts of vLLM read it too, for ends of their own."""
    api, bases = project.api, project.hierarchy.vllm_bases(cls)
    method = api.names.member(cls, APPLIED_BY[name])
    if method is None or not is_vllm(method.module) or not _is_readable(project, cls):
        yield None
    elif not _reader(project, cls, name, skipping_interfaces=True):
        own = [base for base in bases if not is_an_interface(base)]
        if own and not any(api.facts.has(base.child(name)) for base in own):
            yield NotApplied(name=name, symbol=own[0].child(name), cls=cls, method=method)


def _uncalled(project: Project, cls: Symbol, name: str) -> Iterator[Problem]:
    calling = _reading(project, cls, name)
    if not project.has_lost(calling) or not _is_readable(project, cls):
        return
    caller = project.reader.at(calling.last, partial(_reader, project, cls, name))
    if caller and project.hierarchy.vllm_bases(cls):
        yield NoLongerCalled(name=name, cls=cls, caller=caller, calling=calling)


def _is_readable(project: Project, cls: Symbol) -> bool:
    api = project.api
    if any(map(api.names.may_override, api.names.mro(cls))):
        return False
    return all(api.bodies.is_known(base.module) for base in project.hierarchy.vllm_bases(cls))


@once
def _reading(project: Project, cls: Symbol, name: str) -> Releases:
    return project.reader.where(partial(_reader, project, cls, name))


def _reader(
    project: Project, cls: Symbol, name: str, *, skipping_interfaces: bool = False
) -> Symbol | None:
    """One of the methods that the class inherits, which reads the member."""
    methods = list(running_methods(project, cls))
    init = project.api.names.member(cls, "__init__")
    if init and (is_vllm(init.module) or calls_its_base(project, init)):
        methods += (base.child("__init__") for base in project.hierarchy.vllm_bases(cls))
    for method in methods:
        if not (skipping_interfaces and is_an_interface(method)):
            for mention in project.api.bodies.mentions(method):
                if mention.path[:2] == (SELF, name) and not mention.sets_own:
                    return method
    return None


RULE = Rule([UNREAD_MEMBER], questions)
