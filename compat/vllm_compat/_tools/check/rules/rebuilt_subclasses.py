"""Subclasses whose constructor an inherited method calls, as by `self.__class__(...)`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    Changes,
    Doubt,
    Place,
    Problem,
    Project,
    Question,
    Releases,
    Rule,
    ScannedModule,
    Signature,
    Symbol,
    label,
    once,
    signature,
)
from ..model.uses import ClassDefinition
from .override_mismatches import OVERRIDE_MISMATCH


@dataclass(frozen=True, kw_only=True)
class _Rebuilt(Problem):
    code = OVERRIDE_MISMATCH
    is_listed = True
    symbol: Symbol
    """The inherited method."""
    cls: Symbol

    def _subject(self) -> str:
        return f"The inherited {label(self.symbol)}() builds {label(self.cls)}()"

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        return changes.arrival(symbol, releases)

    def general_remedy(self) -> str:
        return f"Override {self.symbol.last_name}(), or make the constructor fit that call."


class BuiltWithout(_Rebuilt):
    def message(self) -> str:
        return f"{self._subject()} without {self.names}, which its constructor requires."


class BuiltWith(_Rebuilt):
    def message(self) -> str:
        return f"{self._subject()} with {self.names}, which its constructor can't take."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in module.classes.values():
        bases = sorted(project.hierarchy.possible_vllm_bases(each.symbol))
        if methods := [method for base in bases for method in _builders(project, base)]:
            ask = partial(_rebuilt, project, each.symbol, methods)
            yield Question([_place_of(module, each)], ask)


@once
def _builders(project: Project, base: Symbol) -> list[Symbol]:
    """Its methods that build the object's own class, on any release."""
    calls_in = project.api.conduct.own_class_calls
    methods = map(base.child, project.api.facts.members(base))
    return [each for each in methods if project.reader.where(partial(calls_in, each))]


def _place_of(module: ScannedModule, cls: ClassDefinition) -> Place:
    methods = module.methods.get(cls.symbol.name, ())
    places = [each.place for each in methods if each.symbol.last_name == "__init__"]
    return places[-1] if places else cls.place


def _rebuilt(project: Project, cls: Symbol, methods: list[Symbol]) -> Iterator[Problem]:
    taken = _own_constructor(project, cls)
    if taken is None:
        return
    for method in methods:
        if project.api.names.member(cls, method.last_name) != method:
            continue
        for call in project.api.conduct.own_class_calls(method) or ():
            misfits = taken.misfits(call.num_positional, call.keywords, is_partial=call.is_partial)
            for kind, name in misfits:
                kind_of_problem = BuiltWithout if kind == "missing" else BuiltWith
                name = name or f"{call.num_positional} positional arguments"
                problem = kind_of_problem(name=name, symbol=method, cls=cls)
                is_called = _is_called(project, method.last_name)
                yield problem if is_called else problem.doubted(Doubt.UNUSED)


def _own_constructor(project: Project, cls: Symbol) -> Signature | None:
    """None if it is inherited, or if a subclass has another, and may be all that is built."""
    api, init = project.api, cls.child("__init__")
    if api.facts.has(init):
        is_readable = project.callees.signature_of(init, is_bound=True) is not None
    else:
        is_readable = api.classes.record_kind(cls) is not None
    params = api.classes.constructor(cls) if is_readable else None
    heirs = project.hierarchy.subclasses(cls)
    if params is None or any(api.classes.constructor(each) != params for each in heirs):
        return None
    return signature(params, skip_first=True)


def _is_called(project: Project, name: str) -> bool:
    return project.api.usage.is_used(name) or name in project.backend.called


RULE = Rule([OVERRIDE_MISMATCH], questions)
