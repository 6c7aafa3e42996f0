"""Methods that a class has to define."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    UNKNOWN,
    WARNING,
    ArrivalProblem,
    Changes,
    Code,
    Global,
    Import,
    Problem,
    Project,
    Question,
    Ref,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Symbol,
    Term,
    dotted,
    gathered,
    is_vllm,
    label,
    once,
    remembered,
    within_class,
    words,
)

ABSTRACT_METHOD = Code(
    "abstract-method",
    meaning="A class lacks an abstract method, a hook that has replaced one of its methods, or a "
    "platform hook that a vLLM function you call needs",
    remedy="Define the method.",
)


@dataclass(frozen=True, kw_only=True)
class _Lacking(ArrivalProblem):
    code = ABSTRACT_METHOD
    cls: Symbol

    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        header = changes.header(symbol, releases.last)
        if header is None or changes.shim_for(symbol, releases.last):
            return super().remedy(changes, symbol, releases)
        others = f", and {', '.join(self.more_names)}" if self.more_names else ""
        return Remedy(f"Write `{header}`{others}.")


class LacksAbstractMethod(_Lacking):
    def message(self) -> str:
        lack = f"{label(self.cls)} lacks the abstract method {self.names}"
        return f"{lack}, so it can't be instantiated."


@dataclass(frozen=True, kw_only=True)
class LacksNewHook(_Lacking):
    old: str

    def message(self) -> str:
        return f"{label(self.cls)} lacks {self.names}, which has taken the place of {self.old}."


@dataclass(frozen=True, kw_only=True)
class LacksPlatformHook(_Lacking):
    caller: Symbol

    def message(self) -> str:
        return f"{label(self.cls)} lacks {self.names}, which {self.caller.name}() calls."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for cls, place, _ in module.classes.values():
        bases = project.hierarchy.possible_vllm_bases(cls)
        if not bases:
            continue
        places = [within_class(module, cls, place)]
        # vLLM never instantiates some classes, such as an attention backend.
        yield Question(places, partial(_abstract, project, cls), not _is_built(project, cls))
        if any(base.name == "Platform" for base in bases):
            yield Question(places, partial(_platform_hooks, project, cls), only_drift=True)
        yield Question(places, partial(_replaced_hooks, project, cls))


def _is_built(project: Project, cls: Symbol) -> bool:
    return label(cls) in project.backend.called


def _declares_abc(project: Project, cls: Symbol) -> bool:
    bases = [base.rpartition(".")[2] for base in project.api.facts.bases(cls)]
    return "ABC" in bases or project.api.facts.metaclass(cls) == "ABCMeta"


def _abstract(project: Project, cls: Symbol) -> Iterator[Problem | None]:
    api, is_built = project.api, _is_built(project, cls)
    mro, bases = api.names.mro(cls), project.hierarchy.vllm_bases(cls)
    if not bases or UNKNOWN in mro or api.classes.foreign_bases(cls) - {"Module"}:
        yield None
        return
    if _declares_abc(project, cls) or not any(_declares_abc(project, base) for base in mro):
        return
    if not is_built and (project.hierarchy.subclasses(cls) or _is_a_namespace(project, cls)):
        return
    for base in bases:
        for name in api.classes.abstract_methods(base):
            method = base.child(name)
            is_needed = is_built or not _is_on_class(project, method)
            if is_needed and api.names.member(cls, name) == method:
                yield LacksAbstractMethod(name=name, symbol=method, cls=cls)


def _is_on_class(project: Project, method: Symbol) -> bool:
    return not {"staticmethod", "classmethod"}.isdisjoint(project.api.facts.decorators(method))


def _is_a_namespace(project: Project, cls: Symbol) -> bool:
    """Whether it only holds static methods, and no other base of the backend's gives it more."""
    methods = project.backend.modules[cls.module].methods.get(cls.name, ())
    has_own_base = any(map(project.backend.definition, project.api.names.mro(cls)[1:]))
    if not methods or has_own_base:
        return False
    return all("staticmethod" in project.api.facts.decorators(each.symbol) for each in methods)


def _replaced_hooks(project: Project, cls: Symbol) -> Iterator[Problem]:
    """A base's method that only raises, and that came as a like-named one of the class's went."""
    api = project.api
    if UNKNOWN in api.names.mro(cls) or project.hierarchy.subclasses(cls):
        return
    for base in project.hierarchy.vllm_bases(cls):
        for name in api.classes.stubs(base):
            for old in _forerunners(project, base.child(name)):
                if api.facts.has(cls.child(old)) and api.names.member(cls, name) == base.child(
                    name
                ):
                    yield LacksNewHook(name=name, symbol=base.child(name), cls=cls, old=old)


@once
def _forerunners(project: Project, hook: Symbol) -> list[str]:
    """The members of its class, named like it, that went in the release in which it came."""
    base, name = Symbol(hook.module, hook.name.rpartition(".")[0]), hook.last_name
    found = []
    for old in project.api.facts.members(base):
        if project.backend.definers(old) and len(words(old) & words(name)) > 1:
            having, had = (project.history.releases_with(base.child(each)) for each in (name, old))
            if having and having.first > 0 and having.first - 1 in had and having.first not in had:
                found.append(old)
    return found


def _platform_hooks(project: Project, cls: Symbol) -> Iterator[Problem | None]:
    """A platform's methods that only raise, and that a vLLM function used by the backend calls."""
    is_platform = any(base.name == "Platform" for base in project.hierarchy.vllm_bases(cls))
    if not is_platform or any(map(project.api.names.may_override, project.api.names.mro(cls))):
        yield None
    elif not project.hierarchy.subclasses(cls):
        # vLLM builds its platform from an address. One that the backend builds may be another.
        is_another = _is_built(project, cls) and not project.backend.is_mentioned(dotted(cls))
        severity = WARNING if is_another else ERROR
        for hook, caller in _hooks_reached(project).items():
            found = project.api.names.member(cls, hook)
            if found and is_vllm(found.module) and project.api.facts.is_stub(found):
                yield LacksPlatformHook(
                    name=hook, symbol=found, severity=severity, cls=cls, caller=caller
                )


@remembered(in_a_cycle={})
def _hooks_reached(project: Project) -> dict[str, Symbol]:
    hooks = {}
    for function in dict.fromkeys(_functions_that_call_hooks(project).get("", ())):
        if callee := project.callees.of(function):
            for hook in project.api.facts.platform_calls(callee.symbol):
                hooks[hook] = callee.symbol
    return hooks


@gathered
def _functions_that_call_hooks(
    project: Project, module: ScannedModule
) -> Iterator[tuple[str, Term]]:
    """On any release, and all under one key."""
    for function, _ in module.calls:
        if isinstance(function, Global | Import) and any(
            isinstance(each, Ref) and _may_call_hooks(project, each.symbol)
            for each in project.types.possible(function)
        ):
            yield "", function


@once
def _may_call_hooks(project: Project, function: Symbol) -> bool:
    ask = partial(project.api.facts.platform_calls, function)
    return is_vllm(function.module) and bool(project.reader.where(ask))


RULE = Rule([ABSTRACT_METHOD], questions)
