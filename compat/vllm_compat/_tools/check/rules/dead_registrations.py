"""Op overrides under a name that vLLM never looks up."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    UNKNOWN,
    Code,
    Doubt,
    Problem,
    Project,
    Question,
    Registration,
    Releases,
    Rule,
    ScannedModule,
    SilentProblem,
    Symbol,
    Term,
    gathered,
    label,
    once,
    registrations_in,
    went_with_v0,
)

DEAD_REGISTRATION = Code(
    "dead-registration",
    meaning="A `register_oot` or `register_ops` name matches no op, or the class given to "
    "`register_ops` doesn't derive from it",
    remedy="Correct the name. vllm_compat.register_ops() refuses a wrong one.",
)


class GoneOp(SilentProblem):
    code = DEAD_REGISTRATION
    is_listed = True

    def message(self) -> str:
        return f"vLLM has no op named {self.names}."


@dataclass(frozen=True, kw_only=True)
class UnknownOp(SilentProblem):
    code = DEAD_REGISTRATION
    is_listed = True
    cls: Symbol
    nearest: str | None
    """The op that the class derives from whose name is most like `name`."""

    def message(self) -> str:
        told = f"vLLM has no op named {self.names}, so {label(self.cls)} is never used."
        return f"{told} It derives from {self.nearest}." if self.nearest else told


@dataclass(frozen=True, kw_only=True)
class UnrelatedOp(Problem):
    code = DEAD_REGISTRATION
    is_listed = True
    cls: Symbol

    def message(self) -> str:
        return f"{label(self.cls)} doesn't derive from {self.names}, so it can't override it."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in registrations_in(project, module):
        if each.name:
            yield Question([each.place], partial(_registered, project, each.name, each))


def _is_an_op(project: Project, name: str) -> bool:
    homes = (Symbol(module, name) for module in project.index.homes(name))
    return any(map(project.api.classes.is_overridable, homes))


def _registered(project: Project, name: str, registration: Registration) -> Iterator[Problem]:
    api, found = project.api, project.types.value(registration.cls)
    if found is None or not api.facts.covers(found.symbol.module):
        if project.has_lost(_releases_with_op(project, name)):
            yield GoneOp(name=name).unless(_doubt(project, name, registration))
        return
    cls = found.symbol
    if cls.module not in project.backend.modules or not api.classes.is_overridable(cls):
        return
    bases = project.hierarchy.vllm_bases(cls)
    ops = [base.name for base in bases if api.classes.is_overridable(base)]
    if name in ops or UNKNOWN in api.names.mro(cls):
        return
    if not _is_an_op(project, name):
        nearest = next(iter(difflib.get_close_matches(name, ops, n=1, cutoff=0)), None)
        doubt = _doubt(project, name, registration)
        yield UnknownOp(name=name, cls=cls, nearest=nearest).unless(doubt)
    elif registration.is_strict:
        yield UnrelatedOp(name=name, cls=cls)


@once
def _releases_with_op(project: Project, name: str) -> Releases:
    return project.reader.where(partial(_is_an_op, project, name))


def _doubt(project: Project, name: str, dead: Registration) -> Doubt | None:
    if dead.is_strict:
        return None
    if having := _releases_with_op(project, name):
        if went_with_v0(project, having):
            return Doubt.V0
        if not project.has_gone(having):
            return Doubt.TO_COME
    # A class may be registered under each name that its op has had.
    cls = project.types.value(dead.cls)
    for term, op in _registrations(project).get("", ()):
        is_same = term is dead.cls or (cls and project.types.value(term) == cls)
        if is_same and (op is None or _is_an_op(project, op)):
            return Doubt.PORTED
    return None


@gathered
def _registrations(
    project: Project, module: ScannedModule
) -> Iterator[tuple[str, tuple[Term, str | None]]]:
    """All under one key."""
    return (("", (each.cls, each.name)) for each in registrations_in(project, module))


RULE = Rule([DEAD_REGISTRATION], questions)
