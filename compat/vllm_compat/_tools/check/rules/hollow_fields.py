"""Fields that are still there, but no longer hold the value."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from ...index.model.releases import NO_RELEASES
from ..ask import (
    ERROR,
    WARNING,
    Code,
    Const,
    Doubt,
    Hollow,
    Instance,
    Problem,
    Project,
    Question,
    Releases,
    Rule,
    ScannedModule,
    SilentProblem,
    Store,
    Symbol,
    Term,
    Value,
    doubt_about_a_write,
    hollowness,
    is_vllm,
    label,
    new_names,
    once,
    reads_in,
    stores_on_instances,
    went_with_v0,
)
from ..fix.assignments import mend_assignment
from ..fix.fields import mend_read

HOLLOW_FIELD = Code(
    "hollow-field",
    meaning="A field that you read or set is still there, but is deprecated, reset or an "
    "`InitVar`, and no longer holds the value",
    remedy="Use the field that has taken its place.",
)


@dataclass(frozen=True, kw_only=True)
class HollowField(SilentProblem):
    code = HOLLOW_FIELD
    symbol: Symbol
    how: Hollow
    is_written: bool = False

    def message(self) -> str:
        if self.is_written:
            return (
                f"{label(self.symbol)} is only read as the object is built, so this sets nothing."
            )
        return f"{label(self.symbol)} {self.how.value}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for read in reads_in(project, module.name):
        if any(_is_ever_hollow(project, each, read.name) for each in _instances(read.possible)):
            ask = partial(_used, project, read.owner, read.name, None)
            yield Question(read.places, ask, mend=partial(mend_read, read))
    for store in stores_on_instances(project, module.name):
        if store.value is Const(None):
            continue  # that is what it holds anyway
        owners = _instances(project.types.possible(store.owner))
        if any(_is_ever_hollow(project, each, store.name) for each in owners):
            ask = partial(_used, project, store.owner, store.name, store)
            yield Question([store.place], ask, mend=partial(mend_assignment, store))


def _instances(values: Iterable[Value | None]) -> list[Instance]:
    return [each for each in values if isinstance(each, Instance)]


@once
def _is_ever_hollow(project: Project, owner: Instance, name: str) -> bool:
    if not is_vllm(owner.symbol.module):
        return False
    return bool(
        project.reader.where(lambda: hollowness(project, project.types.member_of(owner, name)))
    )


def _used(project: Project, term: Term, name: str, store: Store | None) -> Iterator[Problem]:
    owner = project.types.value(term)
    if not isinstance(owner, Instance):
        return
    field = project.types.member_of(owner, name)
    if field and (how := hollowness(project, field)) and project.has_gone(_filled(project, field)):
        # A deprecated field may still be given, and vLLM may still heed it.
        severity = WARNING if how is Hollow.DEPRECATED else ERROR
        problem = HollowField(
            name=name, symbol=field, severity=severity, how=how, is_written=store is not None
        )
        if went_with_v0(project, _filled(project, field)):
            yield problem.doubted(Doubt.V0)
        elif store:
            yield problem.unless(doubt_about_a_write(project, store, owner))
        else:
            yield problem.unless(_doubt_about_a_read(project, owner, name))


def _doubt_about_a_read(project: Project, owner: Instance, name: str) -> Doubt | None:
    if any(map(project.backend.is_mentioned, new_names(project, owner.symbol.child(name)))):
        return Doubt.PORTED
    is_set = any(project.types.value(e.owner) == owner for e in project.backend.stores(name))
    return Doubt.OWN_VALUE if is_set else None


@once
def _filled(project: Project, field: Symbol) -> Releases:
    """The releases in which it holds its value, at any address."""
    filled = NO_RELEASES
    for home in project.history.addresses(field):
        having = project.reader.where(partial(project.api.facts.has, home))
        filled |= having.without(project.reader.where(partial(hollowness, project, home)))
    return filled


RULE = Rule([HOLLOW_FIELD], questions)
