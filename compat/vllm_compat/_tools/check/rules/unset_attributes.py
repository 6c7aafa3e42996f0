"""Classes that skip vLLM's constructor, and so lack attributes that its code reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.extract.areas import is_a_model
from ..ask import (
    UNKNOWN,
    WARNING,
    ArrivalProblem,
    Code,
    Problem,
    Project,
    Question,
    Ref,
    Rule,
    ScannedModule,
    Severity,
    Super,
    SuperProxy,
    Symbol,
    VariableEntry,
    aspect,
    label,
    namesakes_called,
    own_mentions,
    within_class,
)

UNSET_ATTRIBUTE = Code(
    "unset-attribute",
    meaning="A class skips or replaces vLLM's `__init__`, and lacks an attribute that vLLM reads",
    remedy="Call super().__init__(), or set the attribute as vLLM's constructor does.",
)

_IS_ONLY_ON_INSTANCES = aspect(VariableEntry, lambda entry: entry.default is None, False)


@dataclass(frozen=True, kw_only=True)
class _Unset(ArrivalProblem):
    code = UNSET_ATTRIBUTE
    severity: Severity = WARNING
    cls: Symbol
    base: Symbol

    def _lack(self) -> str:
        return f"{label(self.cls)} skips {self.base.name}.__init__(), so it lacks {self.names}"


@dataclass(frozen=True, kw_only=True)
class UnsetForAMethod(_Unset):
    reader: str

    def message(self) -> str:
        return f"{self._lack()}, which the inherited {self.reader}() reads."


class UnsetForOthers(_Unset):
    needs_both_sides = True  # that vLLM reads the name doesn't say on which objects

    def message(self) -> str:
        return f"{self._lack()}, which vLLM may read."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for cls, place, _ in module.classes.values():
        if not project.hierarchy.possible_vllm_bases(cls):
            continue
        methods = {each.symbol.last_name: each.place for each in module.methods.get(cls.name, ())}
        if "__init__" in methods:
            is_replaced = Super(cls) not in namesakes_called(project, cls.child("__init__"))
        else:
            is_replaced = "dataclass" in project.api.facts.decorators(cls)
        if is_replaced:
            where = within_class(module, cls, methods.get("__init__", place))
            yield Question([where], partial(_unset, project, cls), only_drift=True)


def _unset(project: Project, cls: Symbol) -> Iterator[Problem | None]:
    api, skipped = project.api, _skipped(project, cls)
    if skipped is None or not all(api.bodies.is_known(base.module) for base in skipped):
        yield None
        return
    setters = {
        mention.name: base
        for base in reversed(skipped)
        for mention in api.bodies.mentions(base.child("__init__"))
        if mention.sets_own and _is_lacking(project, cls, skipped, mention.name)
    }
    readers: dict[str, str] = {}
    set_later = set()
    for method, mention in own_mentions(project, cls) if setters else ():
        if mention.sets_own:
            set_later.add(mention.name)
        elif mention.own and method.last_name != "__repr__":
            readers.setdefault(mention.own, method.last_name)
    for name, base in setters.items():
        if name in readers and name not in set_later:
            reader = readers[name]
            yield UnsetForAMethod(
                name=name, symbol=base.child(name), cls=cls, base=base, reader=reader
            )
        elif not name.startswith("_") and _may_be_read(project, base, name):
            yield UnsetForOthers(name=name, symbol=base.child(name), cls=cls, base=base)


def _may_be_read(project: Project, base: Symbol, name: str) -> bool:
    """From outside the class. What the engine reads of a model is known."""
    if is_a_model(base.module):
        return any(use.member == name for use in project.api.roles.model_uses() or ())
    return not project.api.usage.is_unread(name)


def _skipped(project: Project, cls: Symbol) -> list[Symbol] | None:
    """The bases whose constructors don't run. None if there is no telling."""
    api, running = project.api, set[Symbol]()
    bases = project.hierarchy.vllm_bases(cls)
    if not bases or UNKNOWN in api.names.mro(cls):
        return None
    if any(map(api.facts.is_open, api.names.mro(cls))) or api.names.member(cls, "__getattr__"):
        return None
    for term in namesakes_called(project, cls.child("__init__")):
        owner = project.types.value(term)
        if not isinstance(owner, Ref | SuperProxy):
            return None
        running.update(project.types.classes_of(owner))
    return [base for base in bases if base not in running]


def _is_lacking(project: Project, cls: Symbol, skipped: list[Symbol], name: str) -> bool:
    facts = project.api.facts
    for base in project.api.names.mro(cls):
        member = base.child(name)
        if facts.has(member) and not (
            base in skipped and facts.read(member, _IS_ONLY_ON_INSTANCES)
        ):
            return False
    return not project.hierarchy.subclass_defines(cls, name)


RULE = Rule([UNSET_ATTRIBUTE], questions)
