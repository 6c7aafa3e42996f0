"""Handlers that used to catch what vLLM raises, and no longer do."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    WARNING,
    Advice,
    Attempt,
    Attr,
    Changes,
    Code,
    Display,
    Known,
    Method,
    Place,
    Problem,
    Project,
    Question,
    Ref,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    Term,
    is_vllm,
    label,
    last_name_of,
    once,
)
from ..ask.attempts import attempts_around, names_caught
from ..ask.raising import Change, Lineage, changes_behind
from ..model.knowledge.python import CATCH_ALL
from ..model.uses import Handler

BYPASSED_HANDLER = Code(
    "bypassed-handler",
    meaning="A handler no longer catches what a call raises, because vLLM raises another class, "
    "or the class has other bases",
    remedy="Catch the new class too.",
)

_OF_OTHER_FAILURES = CATCH_ALL | {"ImportError", "ModuleNotFoundError", "AttributeError"}
_DEEPEST_HELPER = 2


@dataclass(frozen=True, kw_only=True)
class _Bypassed(Problem):
    """Its `name` is the exception's."""

    code = BYPASSED_HANDLER
    severity: Severity = WARNING
    exception: Symbol
    former: str

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        if not is_vllm(self.exception.module):
            return Advice("", Remedy(f"Catch {self.name} too."))
        return Advice("", Remedy(f"Catch {self.exception} too, on the releases that have it."))


@dataclass(frozen=True, kw_only=True)
class OtherBases(_Bypassed):
    called: str
    is_validated: bool

    def message(self) -> str:
        change = f"{self.called}() may raise {self.name}, which is no longer a {self.former}"
        if self.is_validated:
            return f"{change}, so pydantic doesn't wrap it and this handler doesn't catch it."
        return f"{change}, so this handler doesn't catch it."


@dataclass(frozen=True, kw_only=True)
class OtherClass(_Bypassed):
    needs_both_sides = True
    raiser: Symbol

    def message(self) -> str:
        change = f"{label(self.raiser)}() raises {self.name} in place of {self.former}"
        return f"{change}, so this handler doesn't catch it."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for attempt in module.attempts:
        for handler in attempt.handlers:
            if names_caught(handler) <= _OF_OTHER_FAILURES:
                continue
            for function, place in _calls_in(project, module, attempt):
                # It matters where the call runs, and is told where the handler stands.
                there = handler.place._replace(site=place.site)
                around = attempts_around(module, place)
                yield Question([there], partial(_bypassed, project, handler, around, function))


def _calls_in(
    project: Project, module: ScannedModule, attempt: Attempt
) -> Iterator[tuple[Term, Place]]:
    for function, calls in module.calls:
        for call in calls:
            if attempt.holds(call.place):
                behind = _into_vllm(project, function, _DEEPEST_HELPER)
                yield from ((each, call.place) for each in behind)


@once
def _into_vllm(project: Project, function: Term, depth: int) -> list[Term]:
    """What is called of vLLM's: the function itself, or what one of the backend's own calls."""
    possible, found = project.types.possible, list[Term]()
    values = possible(function)
    if isinstance(function, Attr) and not any(values):
        values = possible(function.owner)  # as for a method that a model has from pydantic
    for symbol in dict.fromkeys(e.symbol for e in values if isinstance(e, Ref | Method)):
        if is_vllm(symbol.module) or project.hierarchy.possible_vllm_bases(symbol):
            return [function]
        if depth and symbol.module in project.backend.modules:
            for inner in _unhandled_calls(project, symbol.module).get(symbol.name, ()):
                found += _into_vllm(project, inner, depth - 1)
    return list(dict.fromkeys(found))


@once
def _unhandled_calls(project: Project, module_name: str) -> dict[str, list[Term]]:
    """By the function or method that makes them, on every release and outside any `try`."""
    module, found = project.backend.modules[module_name], dict[str, list[Term]]()
    for function, calls in module.calls:
        for place in (each.place for each in calls):
            if place.site.unit.name and not attempts_around(module, place):
                found.setdefault(place.site.unit.name, []).append(function)
    return found


def _bypassed(
    project: Project, handler: Handler, around: list[Attempt], function: Term
) -> Iterator[Problem]:
    handlers = [each for attempt in around for each in attempt.handlers]
    for change in changes_behind(project, function):
        was_its = next((e for e in handlers if _catches(e, change.before)), None) == handler
        if was_its and not _is_provided_for(project, handlers, change):
            yield _problem(change, last_name_of(function))


def _catches(handler: Handler, lineage: Lineage) -> bool:
    return not lineage.isdisjoint(names_caught(handler))


def _is_provided_for(project: Project, handlers: list[Handler], change: Change) -> bool:
    """Some handler takes it on purpose, or the function tells it apart in a catch-all."""
    own_names = change.now - CATCH_ALL
    for handler in handlers:
        if _catches(handler, own_names) or not all(map(_is_a_class, handler.exceptions)):
            return True
    if _catches(next(e for e in handlers if _catches(e, change.before)), change.now):
        return True
    return not own_names.isdisjoint(_classes_tested(project, handlers[0].place.site.unit))


def _classes_tested(project: Project, unit: Symbol) -> Iterator[str]:
    for call in project.calls_of(project.backend.modules[unit.module], Known.ISINSTANCE):
        if call.positional and call.place.site.unit == unit:
            tested = call.positional[-1].value
            yield from map(last_name_of, tested.items if isinstance(tested, Display) else [tested])


def _is_a_class(term: Term) -> bool:
    """Otherwise it may be a tuple of any classes."""
    name = last_name_of(term)
    return name[:1].isupper() and not name.isupper()


def _problem(change: Change, called: str) -> Problem:
    exception, former = change.exception, change.former
    if change.raiser:
        raiser = change.raiser
        return OtherClass(name=exception.name, exception=exception, former=former, raiser=raiser)
    return OtherBases(
        name=exception.name,
        exception=exception,
        former=former,
        called=called,
        is_validated=change.is_validated,
    )


RULE = Rule([BYPASSED_HANDLER], questions)
