"""Op overrides under a name that vLLM never looks up."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.symbols import UNKNOWN, Symbol
from ..infer.project import Project
from ..infer.registrations import registrations_in
from ..infer.values import label
from ..problems import ERROR, WARNING, Code, Problem, Question, Rule, Severity
from ..terms import Term
from ..uses import ScannedModule

DEAD_REGISTRATION = Code(
    "dead-registration",
    meaning="A `register_oot` or `register_ops` name matches no op, or the class given to "
    "`register_ops` doesn't derive from it",
    remedy="Correct the name. vllm_compat.register_ops() refuses a wrong one.",
)


class GoneOp(Problem):
    code = DEAD_REGISTRATION
    is_listed = True

    def message(self) -> str:
        return f"vLLM has no op named {self.names}."


@dataclass(frozen=True, kw_only=True)
class UnknownOp(Problem):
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
    for name, cls, place, is_strict in registrations_in(project, module):
        if name:
            severity = ERROR if is_strict else WARNING
            yield Question([place], partial(_registered, project, name, cls, severity))


def _is_an_op(project: Project, name: str) -> bool:
    homes = (Symbol(module, name) for module in project.index.homes(name))
    return any(map(project.api.classes.is_overridable, homes))


def _registered(project: Project, name: str, term: Term, severity: Severity) -> Iterator[Problem]:
    api, found = project.api, project.types.value(term)
    if found is None or not api.facts.covers(found.symbol.module):
        was_one = project.reader.where(partial(_is_an_op, project, name))
        if project.has_lost(was_one):
            yield GoneOp(name=name, severity=severity)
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
        yield UnknownOp(name=name, severity=severity, cls=cls, nearest=nearest)
    elif severity == ERROR:
        yield UnrelatedOp(name=name, cls=cls)


RULE = Rule([DEAD_REGISTRATION], questions)
