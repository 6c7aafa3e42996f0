"""Calls whose result has become a tuple, and that is still taken whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    NONE,
    UNREAD,
    WARNING,
    Attr,
    Builtin,
    Call,
    Choice,
    Problem,
    Project,
    Question,
    Rule,
    ScannedModule,
    Severity,
    Super,
    Symbol,
    Term,
    TypeProblem,
    Value,
    describe,
    label,
    position_of,
    with_article,
)
from .changed_meanings import CHANGED_MEANING


@dataclass(frozen=True, kw_only=True)
class NowATuple(TypeProblem):
    code = CHANGED_MEANING
    needs_both_sides = True
    name: str = "result"
    severity: Severity = WARNING
    symbol: Symbol
    length: int
    former: Value

    def message(self) -> str:
        former = with_article(describe(self.former))
        return f"{label(self.symbol)}() gives {self.length} values, and used to give {former}."

    def general_remedy(self) -> str:
        return "Unpack the result on the releases where it is a tuple."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    if len(project.checked) < 2:
        return
    for function, calls in project.callees.in_module(module):
        results = [each for each in project.types.possible(Call(function, (), UNREAD)) if each]
        if (
            len(results) > 1
            and any(map(_length, results))
            and not _is_taken_apart(module, function)
        ):
            # One that is handed on may well be what the caller's own caller now wants.
            kept = [
                e.place for e in calls if not _is_returned(project, e.place.site.unit, function)
            ]
            yield Question(kept, partial(_called, project, function))


def _length(value: Value | None) -> int:
    return len(value.items) if isinstance(value, Builtin) and value.is_fixed_tuple else 0


def _is_taken_apart(module: ScannedModule, function: Term) -> bool:
    """Then the module knows of the tuple, or that use is reported."""
    if any(_comes_from(each.value, function) for each in module.unpackings):
        return True
    indexed = (
        use for owner, uses in module.indexings if _comes_from(owner, function) for use in uses
    )
    return any(position_of(each.key) is not None for each in indexed)


def _is_returned(project: Project, unit: Symbol, function: Term) -> bool:
    callers = [unit]
    # The methods of a class within a function belong to that function's unit.
    if isinstance(function, Attr) and isinstance(function.owner, Super):
        callers.append(function.owner.cls.child(function.name))
    return any(_comes_from(project.backend.term_of(each), function) for each in callers)


def _comes_from(term: Term, function: Term) -> bool:
    if isinstance(term, Choice):
        return _comes_from(term.if_true, function) or _comes_from(term.if_false, function)
    return isinstance(term, Call) and term.function is function


def _called(project: Project, function: Term) -> Iterator[Problem]:
    callee, result = project.callees.of(function), Call(function, (), UNREAD)
    length = _length(project.types.value(result))
    if callee is None or not length:
        return
    ask = partial(project.types.value, result)
    for releases, former in project.reader.across(project.checked, ask):
        is_a_tuple = isinstance(former, Builtin) and former.name == "tuple"
        if former and former is not NONE and not is_a_tuple and project.has_gone(releases):
            yield NowATuple(symbol=callee.symbol, length=length, former=former)
            return


RULE = Rule([CHANGED_MEANING], questions)
