"""Assignments to an object's attribute that vLLM no longer reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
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
    Store,
    Symbol,
    label,
    once,
    stores_on_instances,
)
from ..fix.assignments import mend_assignment

IDLE_WRITE = Code(
    "idle-write",
    meaning="You set an attribute that vLLM used to read, and that now nothing reads",
    remedy="Set what vLLM now reads, or do without it.",
)


@dataclass(frozen=True, kw_only=True)
class IdleWrite(Problem):
    code = IDLE_WRITE
    severity: Severity = WARNING
    attribute: Symbol
    reading: Releases

    def message(self) -> str:
        return f"vLLM no longer reads {label(self.attribute)}, so setting it has no effect."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream = f"vLLM reads it in {changes.describe(self.reading)}."
        return Advice(upstream, Remedy(self.code.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for store in stores_on_instances(project, module.name):
        if not project.backend.is_mentioned(store.name):
            yield Question(
                [store.place],
                partial(_assigned, project, store),
                mend=partial(mend_assignment, store),
            )


def _assigned(project: Project, store: Store) -> Iterator[Problem]:
    owner, name = project.types.value(store.owner), store.name
    if not isinstance(owner, Instance | SelfInstance):
        return
    bases = project.hierarchy.vllm_bases(owner.symbol)
    if not bases:
        return
    is_there = any(project.api.names.member(base, name) for base in bases)
    if not is_there and owner.symbol == bases[0]:
        return  # on one of vLLM's own objects, that is a dead patch
    if not is_there or project.api.usage.is_unread(name):
        reading = _reading(project, owner.symbol, name)
        if project.has_gone(reading):
            attribute = project.hierarchy.home_of(owner.symbol, name).child(name)
            yield IdleWrite(name=name, attribute=attribute, reading=reading)


@once
def _reading(project: Project, cls: Symbol, name: str) -> Releases:
    unread = project.reader.where(partial(project.api.usage.is_unread, name))
    return project.hierarchy.releases_with(cls, name).without(unread)


RULE = Rule([IDLE_WRITE], questions)
