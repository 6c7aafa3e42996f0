"""Overrides that still return what vLLM's method used to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ELLIPSIS,
    NONE,
    WARNING,
    Annotated,
    Builtin,
    Changes,
    Override,
    Problem,
    Project,
    Question,
    Releases,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    TypeProblem,
    Value,
    calls_its_base,
    describe,
    is_vllm,
    label,
    length_of,
    overridden,
    overrides_in,
    tuple_of,
)
from .changed_shapes import CHANGED_SHAPE

_OPTIONAL = re.compile(r"^None\b|\| None$|^Any$|^object$")


@dataclass(frozen=True, kw_only=True)
class _Changed(TypeProblem):
    code = CHANGED_SHAPE
    name: str = "result"
    severity: Severity = WARNING
    method: Symbol


@dataclass(frozen=True, kw_only=True)
class WrongResult(_Changed):
    own: Value
    own_length: int | None
    wanted: Value
    wanted_length: int

    def message(self) -> str:
        ours = f"{self.own_length} values" if self.own_length else describe(self.own)
        theirs = describe(self.wanted)
        if isinstance(self.wanted, Builtin):
            theirs = f"{self.wanted_length} values"
        return f"{label(self.method)}() returns {ours}, but vLLM's returns {theirs}."


@dataclass(frozen=True, kw_only=True)
class NoResult(_Changed):
    wanted: str

    def message(self) -> str:
        return f"{label(self.method)}() returns nothing, but vLLM's returns {self.wanted}."


class UnbuiltResult(_Changed):
    """Its `name` is the class."""

    def message(self) -> str:
        unbuilt = f"{self.name}, which has become a class that the backend never builds"
        return f"{label(self.method)}() has to return {unbuilt}."

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        return changes.of_form(symbol, releases, self.name, only_it=False)


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in overrides_in(project, module):
        is_void = each.entry.is_void and each.entry.returns in (None, "None")
        ask = _void if is_void else _returned
        yield Question([each.place], partial(ask, project, each), only_drift=True)
        if not each.entry.is_void and not each.entry.is_stub:
            yield Question([each.place], partial(_unbuilt, project, each))


def _void(project: Project, override: Override) -> Iterator[Problem | None]:
    base = overridden(project, override.cls, override.method.last_name)
    if base is None or "abstractmethod" in override.entry.decorators:
        yield None
    elif (wanted := project.api.facts.returns(base)) and not _OPTIONAL.search(wanted):
        yield NoResult(symbol=base, method=override.method, wanted=wanted)


def _returned(project: Project, override: Override) -> Iterator[Problem | None]:
    cls, method, entry, _ = override
    own: Value | None = None
    if entry.tuple_length:
        own = tuple_of(entry.tuple_length)
    elif entry.returns:
        own = project.types.value(Annotated(method.module, entry.returns))
    if own is None or own is ELLIPSIS or method.last_name in project.backend.called:
        yield None
        return
    base = overridden(project, cls, method.last_name)
    wanted = project.types.result_of(base) if base else None
    if wanted is None:
        yield None
        return
    length, own_length = length_of(project, wanted), length_of(project, own)
    is_scalar = own is NONE or (isinstance(own, Builtin) and own_length == 0)
    if length and (is_scalar or (own_length and own_length != length)):
        yield WrongResult(
            symbol=base,
            method=method,
            own=own,
            own_length=own_length,
            wanted=wanted,
            wanted_length=length,
        )


def _unbuilt(project: Project, override: Override) -> Iterator[Problem]:
    """A name in the result's type was an alias, as of a tuple, and is now a record."""
    api, base = project.api, overridden(project, override.cls, override.method.last_name)
    if base is None or calls_its_base(project, override.method):
        return
    for name in re.findall(r"\b[A-Z]\w+", api.facts.returns(base) or ""):
        cls = api.names.lookup(base.module, name)
        if cls is None or not is_vllm(cls.module) or name in project.backend.called:
            continue
        if api.classes.record_kind(cls) in ("dataclass", "struct"):
            as_an_alias = project.reader.where(partial(_is_a_variable, project, cls))
            if project.has_gone(as_an_alias):
                yield UnbuiltResult(name=name, symbol=cls, method=override.method)


def _is_a_variable(project: Project, symbol: Symbol) -> bool:
    return project.api.facts.kind(symbol) == "var"


RULE = Rule([CHANGED_SHAPE], questions)
