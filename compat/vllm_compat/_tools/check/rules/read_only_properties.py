"""Assignments to what has become a property with no setter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    Code,
    Instance,
    Problem,
    Project,
    Question,
    Rule,
    ScannedModule,
    SelfInstance,
    Store,
    Symbol,
    VariableEntry,
    aspect,
    is_vllm,
    label,
    stores_on_instances,
)
from ..fix.assignments import mend_assignment

READ_ONLY_PROPERTY = Code(
    "read-only-property",
    meaning="You assign to a property that has no setter",
    remedy="Set what the property reads.",
    raises=("AttributeError",),
)

# Only what a class itself holds hides a base's property.
_IS_ONLY_ASSIGNED = aspect(VariableEntry, lambda entry: entry.default is None, False)


@dataclass(frozen=True, kw_only=True)
class NoSetter(Problem):
    code = READ_ONLY_PROPERTY
    symbol: Symbol

    def message(self) -> str:
        return f"{label(self.symbol)} is a property with no setter."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for store in stores_on_instances(project, module.name):
        ask, mend = partial(_assigned, project, store), partial(mend_assignment, store)
        yield Question([store.place], ask, only_drift=True, mend=mend)


def _assigned(project: Project, store: Store) -> Iterator[Problem | None]:
    owner, facts = project.types.value(store.owner), project.api.facts
    if not isinstance(owner, Instance | SelfInstance):
        yield None
        return
    for base in project.types.classes_of(owner):
        member = base.child(store.name)
        if project.api.names.may_override(base) or facts.has(base.child("__setattr__")):
            return
        if facts.has(member) and not facts.read(member, _IS_ONLY_ASSIGNED):
            is_property = is_vllm(base.module) and "property" in facts.decorators(member)
            is_hidden = _is_hidden_in_a_subclass(project, owner, store.name)
            if is_property and facts.has_setter(member) is False and not is_hidden:
                yield NoSetter(name=store.name, symbol=member)
            return


def _is_hidden_in_a_subclass(project: Project, owner: Instance | SelfInstance, name: str) -> bool:
    """The object may be of one of the backend's own classes."""
    api = project.api
    return any(
        owner.symbol in api.names.mro(cls)[1:]
        and not api.facts.read(cls.child(name), _IS_ONLY_ASSIGNED)
        for cls in project.backend.definers(name)
    )


RULE = Rule([READ_ONLY_PROPERTY], questions)
