"""How many of a module's uses of vLLM end in a verdict, and why each of the others doesn't."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.symbols import is_vllm
from ..ask.overrides import overrides_in
from ..ask.patches import replacements_in
from ..ask.project import Project
from ..model.knowledge.calls import Known
from ..model.terms import Self, text_of
from ..model.uses import Place, ScannedModule, Store
from . import obstacles
from .outcomes import Outcomes
from .trails import source_of


class Unfollowed(NamedTuple):
    path: str
    line: int
    column: int
    message: str


class _Use(NamedTuple):
    places: Sequence[Place]
    obstacle: Callable[[], str | None]
    """Why it isn't followed, on the release being asked about."""


def coverage_of(
    project: Project, module: ScannedModule, path: str, checked: Releases, outcomes: Outcomes
) -> tuple[int, list[Unfollowed]]:
    """A use is followed if, wherever it may run, it is borne out or has a problem."""
    reasons: dict[Place, str | None] = {}
    for places, obstacle in _uses(project, module):
        found = [(on, text) for on, text in project.reader.across(checked, obstacle) if text]
        if not found:
            reasons.update((place, None) for place in places if place not in reasons)
            continue
        # Working out where code runs is slow, and matters only if the releases differ.
        differs = project.reader.where(obstacle) != project.index.everywhere
        for place in places:
            open_on = checked.without(outcomes.broken.get(place, NO_RELEASES))
            if differs and open_on:
                open_on &= project.reach.of(place.site).possible
            texts = (text for releases, text in found if releases & open_on)
            reasons[place] = reasons.get(place) or next(texts, None)
    for place, dropped in outcomes.dropped.items():
        open_on = checked.without(outcomes.broken.get(place, NO_RELEASES))
        for releases, problem in dropped:
            if releases & open_on:
                reasons[place] = f"This is too uncertain to report: {problem.message()}"

    unfollowed = [
        Unfollowed(path, place.span.line, place.span.column, reason)
        for place, reason in reasons.items()
        if reason
    ]
    return len(reasons) - len(unfollowed), unfollowed


def _uses(project: Project, module: ScannedModule) -> Iterator[_Use]:
    for address, place in module.imports:
        if is_vllm(address.module):
            yield _Use([place], partial(obstacles.to_an_import, project, address))
    for read, places in module.attributes:
        if source_of(project, read.owner):
            yield _Use(places, partial(obstacles.to_an_attribute, project, read.owner, read.name))
    for function, calls in module.calls:
        if project.callees.possible(function) or source_of(project, function):
            for call in calls:
                yield _Use([call.place], partial(obstacles.to_a_call, project, call))
    for cls in module.classes.values():
        if any(source_of(project, base) for base in cls.bases):
            yield _Use([cls.place], partial(obstacles.to_a_class, project, cls))
    for override in overrides_in(project, module):
        yield _Use([override.place], partial(obstacles.to_an_override, project, override))
    yield from _patches(project, module)
    yield from _by_name(project, module)


def _patches(project: Project, module: ScannedModule) -> Iterator[_Use]:
    known = set[Place]()
    for each in replacements_in(project, module):
        known.add(each.place)
        yield _Use([each.place], partial(obstacles.to_a_replacement, project, each))
    for name, stores in module.stores.items():
        for store in stores:
            if not store.is_augmented and _may_be_a_patch(project, store):
                places = [store.place]
                yield _Use(places, partial(obstacles.to_a_store, project, store.owner, name))
                if store.place not in known:
                    yield _Use(places, partial(obstacles.to_an_unknown_replacement, project, store))


def _may_be_a_patch(project: Project, store: Store) -> bool:
    if isinstance(store.owner, Self):
        return store.name in project.hierarchy.inheritable(store.owner.cls)
    return source_of(project, store.owner) is not None


def _by_name(project: Project, module: ScannedModule) -> Iterator[_Use]:
    """The calls that take an attribute's name, other than those that a scan has as plain uses."""
    for known in (Known.GETATTR, Known.HASATTR, Known.SETATTR):
        for call in project.calls_of(module, known):
            given = [each.value for each in call.positional]
            source = source_of(project, given[0]) if len(given) > 1 else None
            if source is None:
                continue
            name = text_of(given[1])
            if name is None:
                computed = f"The name that is looked up on {source} is computed."
                yield _Use([call.place], partial(str, computed))
            elif known is Known.HASATTR or (known is Known.GETATTR and len(given) > 2):
                yield _Use([call.place], partial(obstacles.to_a_probe, project, given[0], name))
