"""Classes that stand in for one of vLLM's without deriving from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..ask import (
    WARNING,
    ArrivalProblem,
    Attr,
    Call,
    Choice,
    Code,
    Instance,
    Place,
    Problem,
    Project,
    Question,
    Ref,
    Rule,
    ScannedModule,
    Self,
    Severity,
    Symbol,
    Term,
    is_vllm,
    label,
    own_mentions,
    stores_on_vllm,
    text_of,
)
from ..model.knowledge.python import FOREIGN_MEMBERS
from ..model.knowledge.vllm import CLASS_HOOKS

INCOMPLETE_STAND_IN = Code(
    "incomplete-stand-in",
    meaning="A class takes the place of one of vLLM's without deriving from it, and lacks a "
    "member that vLLM uses",
    remedy="Define it, or derive from vLLM's class.",
)


@dataclass(frozen=True, kw_only=True)
class _Incomplete(ArrivalProblem):
    code = INCOMPLETE_STAND_IN
    severity: Severity = WARNING
    cls: Symbol


@dataclass(frozen=True, kw_only=True)
class LacksWhatItsHolderUses(_Incomplete):
    user: Symbol
    attribute: str

    def message(self) -> str:
        use = f"{self.user.name}() uses on self.{self.attribute}"
        return f"{label(self.cls)} lacks {self.names}, which {use}."


@dataclass(frozen=True, kw_only=True)
class LacksNewMember(_Incomplete):
    needs_both_sides = True  # it has done without the older ones
    original: Symbol

    def message(self) -> str:
        return f"{label(self.cls)} stands in for {self.original.name}, but lacks {self.names}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for name, stores in module.stores.items():
        for store in stores:
            holder = store.owner
            if not isinstance(holder, Self) or not isinstance(store.value, Call):
                continue
            if name in project.hierarchy.inheritable(holder.cls):
                for each in project.types.possible(store.value):
                    if isinstance(each, Instance) and _is_a_look_alike(project, each.symbol):
                        ask = partial(_held, project, each.symbol, holder.cls, name)
                        yield Question([store.place], ask, only_drift=True)
    for cls, original, place in handed_over(project, module):
        if _is_a_look_alike(project, cls):
            yield Question([place], partial(_handed_over, project, cls, original))
    for store in stores_on_vllm(project, module):
        for cls in classes_in(project, store.value) if store.name[0].isupper() else ():
            if _is_a_look_alike(project, cls):
                target = Attr(store.owner, store.name)
                yield Question([store.place], partial(_patched_in, project, cls, target))


def _is_a_look_alike(project: Project, cls: Symbol) -> bool:
    is_own = project.backend.definition(cls) is not None
    return is_own and not project.hierarchy.possible_vllm_bases(cls)


def _lacks(project: Project, cls: Symbol, name: str) -> bool:
    api, backend = project.api, project.backend
    if any(name in FOREIGN_MEMBERS.get(base, {name}) for base in api.classes.foreign_bases(cls)):
        return False
    if api.names.member(cls, name) or api.names.member(cls, "__getattr__"):
        return False
    if name in backend.stored_names or project.hierarchy.subclass_defines(cls, name):
        return False
    # A decorator, or a computed name, may copy members from any other class.
    is_open = api.facts.is_open(cls) or set(api.facts.decorators(cls)) - {"dataclass"}
    return not (is_open and backend.definers(name))


def _held(
    project: Project, cls: Symbol, holder: Symbol, attribute: str
) -> Iterator[Problem | None]:
    bases = project.hierarchy.vllm_bases(holder)
    if not bases or not project.api.bodies.is_known(bases[0].module):
        yield None
        return
    original = project.types.value_of(project.api.names.member(bases[0], attribute))
    for user, mention in own_mentions(project, holder):
        if mention.own == attribute and len(mention.path) > 2:
            name = mention.path[2]
            if _lacks(project, cls, name):
                symbol = project.types.member_of(original, name) if original else None
                yield LacksWhatItsHolderUses(
                    name=name, symbol=symbol, cls=cls, user=user, attribute=attribute
                )


def _handed_over(project: Project, cls: Symbol, original: Symbol) -> Iterator[Problem]:
    if found := project.types.followed(original):
        yield from _compared(project, cls, found)


def _patched_in(project: Project, cls: Symbol, target: Term) -> Iterator[Problem]:
    found = project.types.value(target)
    if isinstance(found, Ref) and project.api.facts.kind(found.symbol) == "class":
        yield from _compared(project, cls, found.symbol)


def _compared(project: Project, cls: Symbol, original: Symbol) -> Iterator[Problem]:
    api = project.api
    for base in filter(lambda each: is_vllm(each.module), api.names.mro(original)):
        for name in api.facts.members(base):
            member = base.child(name)
            is_used = api.facts.kind(member) == "def" and api.usage.is_used(name)
            if is_used and not name.startswith("_") and _lacks(project, cls, name):
                yield LacksNewMember(name=name, symbol=member, cls=cls, original=original)


class HandedOver(NamedTuple):
    cls: Symbol
    original: Symbol
    """The class of vLLM's that it is used as, at one of that class's addresses."""
    place: Place


def handed_over(project: Project, module: ScannedModule) -> Iterator[HandedOver]:
    named = [
        (method.symbol.last_name, project.backend.term_of(method.symbol), method.place)
        for methods in module.methods.values()
        for method in methods
        if method.symbol.last_name in CLASS_HOOKS
    ]
    for hook in CLASS_HOOKS:
        named += [(hook, store.value, store.place) for store in module.stores.get(hook, ())]
    for hook, term, place in named:
        for cls in classes_in(project, term):
            own = module.classes.get(cls.name) if cls.module == module.name else None
            yield HandedOver(
                cls, CLASS_HOOKS[hook], place._replace(span=own.place.span) if own else place
            )


def classes_in(project: Project, term: Term) -> list[Symbol]:
    """Those of the backend that a term may be, or may be the address of."""
    if isinstance(term, Choice):
        return classes_in(project, term.if_true) + classes_in(project, term.if_false)
    if text := text_of(term):
        module, _, name = text.replace(":", ".").rpartition(".")
        found = [Symbol(module, name)]
    else:
        found = [each.symbol for each in project.types.possible(term) if isinstance(each, Ref)]
    return [each for each in found if project.backend.definition(each)]


RULE = Rule([INCOMPLETE_STAND_IN], questions)
