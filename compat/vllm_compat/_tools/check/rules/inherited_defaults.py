"""Switches that a class inherits from vLLM's, and that vLLM has settled the other way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    UNKNOWN,
    WARNING,
    Advice,
    Changes,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    is_vllm,
    label,
    once,
)
from .changed_meanings import CHANGED_MEANING

_OPPOSITES: dict[str | None, str] = {"True": "False", "False": "True"}


@dataclass(frozen=True, kw_only=True)
class SettledDefault(Problem):
    code = CHANGED_MEANING
    needs_both_sides = True
    severity: Severity = WARNING
    cls: Symbol
    old: str
    having: Releases

    def message(self) -> str:
        lost = f"{label(self.cls)} inherited {self.name} = {self.old}, which has gone"
        return f"{lost}. Most of vLLM's own classes set it to {_OPPOSITES[self.old]}."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        remedy = f"Make the class work as those with {self.name} = {_OPPOSITES[self.old]} did."
        return Advice(
            f"It is {self.old} up to {changes.describe(Releases.only(self.having.last))}.",
            Remedy(remedy),
        )


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    if len(project.checked) < 2:
        return
    for definition in module.classes.values():
        cls = definition.symbol
        bases = project.hierarchy.possible_vllm_bases(cls)
        if bases and not project.hierarchy.possible_subclasses(cls):  # which may set it
            for name in sorted({name for base in bases for name in _switches(project, base)}):
                yield Question([definition.place], partial(_inherited, project, cls, name))


@once
def _switches(project: Project, base: Symbol) -> list[str]:
    """Its variables that are True or False on some checked release, and not the same on all."""
    found = []
    for name in project.api.facts.members(base):
        ask = partial(project.api.facts.default, base.child(name))
        defaults = {default for _, default in project.reader.across(project.checked, ask)}
        if len(defaults) > 1 and not defaults.isdisjoint(_OPPOSITES):
            found.append(name)
    return found


def _inherited(project: Project, cls: Symbol, name: str) -> Iterator[Problem]:
    first = _first_default(project, cls, name)
    if first is None or name in project.backend.stored_names:
        return
    old, having = first
    if not project.has_lost(having) or not project.hierarchy.vllm_bases(cls):
        return
    was_turned = partial(_is_mostly_turned, project, cls, name)
    if project.api.names.member(cls, name) is None and project.reader.at(having.last, was_turned):
        yield SettledDefault(name=name, cls=cls, old=old, having=having)


@once
def _first_default(project: Project, cls: Symbol, name: str) -> tuple[str, Releases] | None:
    """That of the oldest checked release that gives the class one, and those that keep it."""
    ask = partial(_default, project, cls, name)
    answers = list(project.reader.across(project.index.everywhere, ask))
    checked = [(both.first, e) for some, e in answers if e and (both := some & project.checked)]
    if not checked:
        return None
    position, default = min(checked)
    return default, Releases.union(some for some, e in answers if e == default).since(position)


def _default(project: Project, cls: Symbol, name: str) -> str | None:
    """That of a record's field is only a constructor's."""
    api = project.api
    switch = api.names.member(cls, name)
    if switch is None or not is_vllm(switch.module):
        return None
    owner = Symbol(switch.module, switch.name.rpartition(".")[0])
    if api.classes.record_kind(owner) or "BaseModel" in api.classes.foreign_bases(owner):
        return None
    default = api.facts.default(switch)
    return default if default in _OPPOSITES else None


def _is_mostly_turned(project: Project, cls: Symbol, name: str) -> bool:
    """Then vLLM has likely dropped it for want of a class that keeps the default."""
    switch = project.api.names.member(cls, name) or UNKNOWN
    facts, heirs = project.api.facts, project.api.usage.heirs(switch.name.rpartition(".")[0])
    opposite = _OPPOSITES[facts.default(switch)]
    num_turning = sum(facts.default(each.child(name)) == opposite for each in heirs)
    return num_turning > max(1, len(heirs) / 2)


RULE = Rule([CHANGED_MEANING], questions)
