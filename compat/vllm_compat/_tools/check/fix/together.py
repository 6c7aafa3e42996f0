"""The reads and the writes of one field are mended together, or not at all."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..ask.reads import Read, reads_of
from ..calls.fields import Present, Write
from ..model.terms import Attr, Self, Term
from ..model.uses import Place, Store
from ..types.values import Owner
from .assignments import mend_assignment
from .fields import live_field, mend_read


class _Use(NamedTuple):
    place: Place
    what: Read | Store


def with_its_counterparts(occasion: Occasion, remedy: Remedy, field: Attr) -> Remedy:
    uses = [each for each in _uses(occasion, field) if _is_stale(occasion, each)]
    if {type(each.what) for each in uses} != {Read, Store}:
        if _may_be_set_unseen(occasion, field.name):
            caution = f"Code of yours that the checker can't follow may still set {field.name}."
            return remedy._replace(caution=remedy.caution or caution)
        return remedy
    remedies = [_remedy(occasion, each) for each in uses]
    edits = sorted({edit for each in remedies if each for edit in each.edits})
    is_apart = all(one.end <= other.start for one, other in itertools.pairwise(edits))
    if not is_apart or not all(each and each.edits for each in remedies):
        return Remedy(f"{remedy.text}  # and change every read and write of {field.name} with it")
    caution = f"The reads and writes of {field.name} change together, and there may be others."
    return remedy._replace(edits=tuple(edits), caution=caution)


def _uses(occasion: Occasion, field: Attr) -> Iterator[_Use]:
    project = occasion.project
    for store in project.backend.stores(field.name):
        if _may_be_one(occasion, field.owner, store.owner):
            yield _Use(store.place, store)
    for read in reads_of(project, field.name):
        if _may_be_one(occasion, field.owner, read.owner):
            yield from (_Use(place, read) for place in read.places)


def _may_be_one(occasion: Occasion, one: Term, other: Term) -> bool:
    types = occasion.project.types

    def are_related() -> bool:
        first, second = types.value(one), types.value(other)
        if not isinstance(first, Owner) or not isinstance(second, Owner):
            return False
        return first.symbol in types.classes_of(second) or second.symbol in types.classes_of(first)

    return bool(occasion.where(are_related))


def _at(occasion: Occasion, use: _Use) -> Occasion:
    running = occasion.project.reach.of(use.place.site).possible
    return dataclasses.replace(occasion, place=use.place, releases=occasion.releases & running)


def _is_stale(occasion: Occasion, use: _Use) -> bool:
    """False for one that reaches the live field wherever it runs, as in a version branch."""
    there, owner, name = _at(occasion, use), use.what.owner, use.what.name

    def is_live() -> bool:
        is_plain = occasion.project.fields.write(owner, name) is Write.PLAIN
        return is_plain and live_field(there.project, owner, name) == Present(Attr(owner, name))

    return bool(there.releases) and not there.always(is_live)


def _remedy(occasion: Occasion, use: _Use) -> Remedy | None:
    """Another file's edits couldn't be sure to land with this one's."""
    place = use.place
    if place.site.unit.module != occasion.module.name:
        return None
    if place != occasion.place and occasion.is_silenced(place.span.line, place.statement_line):
        return None
    if isinstance(use.what, Store):
        return mend_assignment(use.what, _at(occasion, use))
    remedy = mend_read(use.what, _at(occasion, use))
    return remedy if remedy and remedy.field else None


def _may_be_set_unseen(occasion: Occasion, name: str) -> bool:
    owners = (each.owner for each in occasion.project.backend.stores(name))
    possible = occasion.project.types.possible
    return any(not isinstance(each, Self) and not any(possible(each)) for each in owners)
