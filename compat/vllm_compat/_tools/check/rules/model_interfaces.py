"""What vLLM asks of a registered model, and of one that claims an interface."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    UNNAMED,
    WARNING,
    ArrivalProblem,
    Changes,
    Code,
    FunctionEntry,
    Gap,
    ParameterProblem,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Symbol,
    VariableEntry,
    aspect,
    class_of,
    gaps,
    is_an_interface,
    is_registered_model,
    label,
    once,
    overridden,
    remembered,
    within_class,
)
from ..model.knowledge.vllm import (
    ANY_MODEL,
    CALLED_AS_DECLARED,
    INTERFACES_WITH_OPTIONS,
    NEEDED_HOOKS,
    OTHER_HOOK_NAMES,
    TEXT_MODEL,
)

MODEL_INTERFACE = Code(
    "model-interface",
    meaning="A model that you register lacks a member that vLLM's interfaces ask for, or can't "
    "take what vLLM passes to it",
    remedy="Define it, as vLLM's own models do.",
)

_HAS_NO_BODY = aspect(
    FunctionEntry,
    lambda entry: entry.is_stub or bool(entry.is_void and entry.returns not in (None, "None")),
    False,
)
_HAS_NO_VALUE = aspect(VariableEntry, lambda e: e.default is None and not e.is_instance, False)


@dataclass(frozen=True, kw_only=True)
class LacksMember(ArrivalProblem):
    code = MODEL_INTERFACE
    cls: Symbol
    interface: str

    def message(self) -> str:
        return f"{label(self.cls)} lacks {self.names}, which {self.interface} asks for."

    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        header = None if self.more_names else changes.header(symbol, releases.last)
        return Remedy(f"Write `{header}`." if header else self.code.remedy)


@dataclass(frozen=True, kw_only=True)
class Uncallable(ParameterProblem):
    code = MODEL_INTERFACE
    method: Symbol
    gap: Gap

    def message(self) -> str:
        return f"{label(self.method)}() {self.gap.value.format(self.names)}."

    def general_remedy(self) -> str:
        return self.gap.remedy(self.names)


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for definition in module.classes.values():
        cls = definition.symbol
        if not is_registered_model(project, cls):
            continue
        place = within_class(module, cls, definition.place)
        yield Question([place], partial(_lacking, project, cls), only_drift=True)
    for name, methods in module.methods.items():
        for method in methods:
            cls = Symbol(module.name, name)
            if method.symbol.last_name in CALLED_AS_DECLARED:
                for model in (cls, *project.hierarchy.possible_subclasses(cls)):
                    if is_registered_model(project, model):
                        ask = partial(_called, project, model, method.symbol)
                        place = within_class(module, cls, method.place)
                        yield Question([place], ask, only_drift=True)


def _lacking(project: Project, cls: Symbol) -> Iterator[Problem | None]:
    lacked = _lacked(project, cls)
    if lacked is None:
        yield None
    for member in lacked or ():
        name, interface = member.last_name, class_of(member)
        if name in NEEDED_HOOKS or _has_fitted(project, cls, interface):
            severity = ERROR if name in NEEDED_HOOKS else WARNING
            yield LacksMember(
                name=name, symbol=member, severity=severity, cls=cls, interface=interface.name
            )


@once
def _has_fitted(project: Project, cls: Symbol, interface: Symbol) -> bool:
    """A model that fits on no release doesn't use the feature, though it claims to."""

    def fits() -> bool:
        lacked = _lacked(project, cls)
        is_claimed = interface in project.api.names.mro(cls)
        return is_claimed and lacked is not None and interface not in map(class_of, lacked)

    return bool(project.reader.where(fits))


@remembered(in_a_cycle=None)
def _lacked(project: Project, cls: Symbol) -> tuple[Symbol, ...] | None:
    """The members that its interfaces only declare, and it doesn't have. None if it is unread."""
    api, mro = project.api, project.api.names.mro(cls)
    if api.classes.foreign_bases(cls) - {"Module"} or api.names.member(cls, "__getattr__"):
        return None
    if any(map(api.facts.is_open, mro)) or not project.members.has_known_decorators(cls):
        return None
    interfaces = [*filter(is_an_interface, mro)]
    if _generates_text(project, cls):
        interfaces.append(ANY_MODEL)
    declared: dict[str, Symbol] = {}
    for interface in interfaces:
        for name in _asked_by(project, interface):
            if api.facts.has(interface.child(name)):
                declared.setdefault(name, interface.child(name))
    return tuple(each for each in declared.values() if _is_left_open(project, cls, each))


def _asked_by(project: Project, interface: Symbol) -> list[str]:
    names = [name for name in project.api.facts.members(interface) if not name.startswith("_")]
    has_options = interface.name in INTERFACES_WITH_OPTIONS
    return [name for name in names if name in NEEDED_HOOKS or not has_options]


def _is_left_open(project: Project, cls: Symbol, member: Symbol) -> bool:
    api, name = project.api, member.last_name
    if not (api.facts.read(member, _HAS_NO_BODY) or api.facts.read(member, _HAS_NO_VALUE)):
        return False
    own = [base for base in api.names.mro(cls) if not is_an_interface(base)]
    if any(api.facts.has(base.child(name)) for base in own):
        return False
    if any(project.types.value(each.owner) is None for each in project.backend.stores(name)):
        return False
    other = OTHER_HOOK_NAMES.get(name)
    if other is None:
        return True
    if any(api.facts.has(base.child(other)) for base in own):
        return not _falls_back(project, member.module, name, other)
    # Without either name it has no encoder of its own, which only the registry would mind.
    return class_of(member) == ANY_MODEL


@remembered(in_a_cycle=False)
def _falls_back(project: Project, module: str, hook: str, other: str) -> bool:
    """For a few releases, vLLM's check of a model takes a hook under its other name too."""
    bodies = project.api.bodies
    return any(
        {(UNNAMED, hook), (UNNAMED, other)} <= {each.path for each in bodies.mentions(function)}
        for function in bodies.functions(module)
    )


def _generates_text(project: Project, cls: Symbol) -> bool:
    """As vLLM's registry tells. A model that drafts tokens needs the target's states as well."""
    forward, logits = (project.api.names.member(cls, n) for n in ("forward", "compute_logits"))
    taken = project.callees.signature_of(forward, is_bound=True) if forward and logits else None
    if taken is None or "hidden_states" in taken.names:
        return False
    return not taken.misfits(0, ("input_ids", "positions"), is_partial=True)


def _called(project: Project, model: Symbol, method: Symbol) -> Iterator[Problem | None]:
    """One that overrides a method of vLLM's is held against that."""
    name, callees = method.last_name, project.callees
    declared = project.api.names.member(TEXT_MODEL, name)
    upstream = callees.signature_of(declared, is_bound=True) if declared else None
    own = callees.signature_of(method, is_bound=True)
    is_its_own = project.api.names.member(model, name) == method
    if not (upstream and own and is_its_own) or overridden(project, model, name):
        yield None
    elif _generates_text(project, model):
        for parameter, gap in gaps(own, upstream, ()).items():
            yield Uncallable(name=parameter, symbol=declared, method=method, gap=gap)


RULE = Rule([MODEL_INTERFACE], questions)
