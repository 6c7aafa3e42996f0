"""Objects that stand in for a Triton kernel, which vLLM launches as `kernel[grid](...)`."""

from typing import NamedTuple

from ...index.model.signatures import Signature
from ...index.model.symbols import Symbol
from ..model.terms import (
    UNREAD,
    Attr,
    Call,
    Global,
    Import,
    Parameter,
    Self,
    Table,
    Term,
    text_of,
)
from ..types.values import Instance, Method, Ref, SelfInstance
from .project import Project


class Launched(NamedTuple):
    """The backend's function that gets a launch's arguments."""

    function: Symbol
    signature: Signature


def launched_by(project: Project, launcher: Term) -> Launched | None:
    types = project.types
    found = types.value(launcher)
    getter = types.member_of(found, "__getitem__") if isinstance(found, Instance) else None
    if getter is None:
        return None
    result = project.backend.term_of(getter)
    callee = types.value(_given_to(project, launcher, result) or result)
    if isinstance(callee, Instance | SelfInstance):
        method = types.member_of(callee, "__call__")
        callee = Method(method, callee) if method else None
    if not isinstance(callee, Ref | Method) or callee.symbol.module not in project.backend.modules:
        return None
    is_bound = isinstance(callee, Method) and not isinstance(callee.receiver, Ref)
    taken = project.callees.signature_of(callee.symbol, is_bound=is_bound)
    return Launched(callee.symbol, taken) if taken else None


def _given_to(project: Project, launcher: Term, result: Term) -> Term | None:
    """The constructor's argument, if the result is the attribute that keeps it."""
    if not isinstance(result, Attr) or not isinstance(result.owner, Self):
        return None
    kept = project.backend.term_of(result.owner.cls.child(result.name))
    if not isinstance(kept, Parameter):
        return None
    if isinstance(launcher, Global | Import | Attr):
        launcher = project.backend.grafts.names.resolved(launcher)
    if not isinstance(launcher, Call) or kept.function.last_name != "__init__":
        return UNREAD
    if kept.position is not None and kept.position < len(launcher.arguments):
        return launcher.arguments[kept.position]
    pairs = launcher.keywords.pairs() if isinstance(launcher.keywords, Table) else ()
    return next((value for key, value in pairs if text_of(key) == kept.name), UNREAD)
