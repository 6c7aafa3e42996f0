"""How many of a module's uses of vLLM were followed, and where a trail from vLLM was lost."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.symbols import is_vllm
from ..ask.project import Project
from ..model.memo import once
from ..model.terms import Attr, Call, Choice, Item, Subscript, Term, last_name_of
from ..model.uses import CallUses, Place, ScannedModule
from ..types.values import Method, Owner, Ref, Value, label
from .outcomes import Outcomes


class Unfollowed(NamedTuple):
    path: str
    line: int
    column: int
    message: str


class _Use(NamedTuple):
    place: Place
    obstacle: str | None
    """Why it isn't followed."""


def coverage_of(
    project: Project,
    module: ScannedModule,
    path: str,
    checked: Releases = NO_RELEASES,
    outcomes: Outcomes | None = None,
) -> tuple[int, list[Unfollowed]]:
    """A use is an import, the read of an attribute, a call, or a class derived from vLLM's."""
    num_followed, unfollowed = sum(is_vllm(each.address.module) for each in module.imports), []
    for attribute, places in module.attributes:
        if _is_vllms(project, attribute.owner):
            num_followed += len(places)
        elif source := _lost_at(project, attribute.owner):
            message = f"The type of {source} isn't known, so its {attribute.name} isn't checked."
            unfollowed += [_at(path, place, message) for place in places]
    calls = (use for each in module.calls for use in _calls(project, each))
    for place, obstacle in (*calls, *_classes(project, module)):
        if obstacle is None:
            num_followed += 1
        else:
            unfollowed.append(_at(path, place, obstacle))
    return num_followed, unfollowed


def _at(path: str, place: Place, message: str) -> Unfollowed:
    return Unfollowed(path, place.span.line, place.span.column, message)


def _is_vllms(project: Project, term: Term) -> bool:
    return any(_has_vllms_members(project, each) for each in project.types.possible(term) if each)


@once
def _has_vllms_members(project: Project, value: Value) -> bool:
    if not isinstance(value, Owner):
        return False
    is_own_class = project.backend.definition(value.symbol) is not None
    if is_own_class:
        return bool(project.hierarchy.possible_vllm_bases(value.symbol))
    return is_vllm(value.symbol.module)


def _lost_at(project: Project, term: Term) -> str | None:
    """The name of what vLLM gives, if the term is that or an item of it, and has no known type."""
    if any(project.types.possible(term)):
        return None
    match term:
        case Subscript(inner) | Item(inner):
            return _lost_at(project, inner)
        case Choice(_, first, second):
            return _lost_at(project, first) or _lost_at(project, second)
        case Call(function) if _vllm_function(project, function):
            return f"{last_name_of(function)}()"
        case Attr(owner, name):
            for each in filter(None, project.types.possible(owner)):
                if _has_vllms_members(project, each) and (
                    is_vllm(each.symbol.module)
                    or name in project.hierarchy.inheritable(each.symbol)
                ):
                    return name
    return None


def _vllm_function(project: Project, function: Term) -> Value | None:
    callables = (
        each for each in project.types.possible(function) if isinstance(each, Ref | Method)
    )
    return next((each for each in callables if is_vllm(each.symbol.module)), None)


def _calls(project: Project, uses: CallUses) -> Iterator[_Use]:
    if callees := project.callees.possible(uses.function):
        name = label(next(iter(callees)).symbol)
        for call in uses.calls:
            unpacks = f"The arguments that are unpacked into {name}() aren't known."
            yield _Use(call.place, unpacks if call.is_partial else None)
    elif function := _vllm_function(project, uses.function):
        for call in uses.calls:
            yield _Use(call.place, f"The parameters of {label(function.symbol)}() aren't known.")


def _classes(project: Project, module: ScannedModule) -> Iterator[_Use]:
    names = project.api.names
    for cls, place, bases in module.classes.values():
        if project.hierarchy.possible_vllm_bases(cls):
            possible = ([each for each in project.types.possible(base) if each] for base in bases)
            is_known = all(each and not names.may_override(each[0].symbol) for each in possible)
            obstacle = f"A base of {label(cls)} is unknown, so what it inherits isn't checked."
            yield _Use(place, None if is_known else obstacle)
