"""The backend's overrides, patches and copies whose original has changed between two releases."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...index.model.mentions import Action
from ...index.model.symbols import Symbol
from ...index.query.bodies import Changed, body_changed
from ..ask.originals import Derived, derived_in, is_a_copy, names_in
from ..ask.project import Project
from ..model.uses import ScannedModule
from ..types.values import label

SILENCED_AS = "review"
_VERBS = {Action.CALL: "calls", Action.READ: "reads", Action.SET: "sets"}
_MOST_NAMES = 8


class ToReview(NamedTuple):
    path: str
    line: int
    column: int
    message: str
    original: Symbol
    """In the newer release."""
    weight: float = 0
    """How much of the change touches what the backend copied or calls. The heaviest comes first."""
    is_folded: bool = False
    """Whether it rests on resemblance alone, so that it is counted, and listed only on request."""


def to_review(
    project: Project, module: ScannedModule, path: str, old: int, new: int
) -> Iterator[ToReview]:
    at, silencers = project.reader.at, dict(module.silencers)
    for each in dict.fromkeys(at(old, lambda: list(derived_in(project, module)))):
        line, column, _, _ = each.place.span
        codes = silencers.get(line)
        is_silenced = codes is not None and (not codes or SILENCED_AS in codes)
        now = at(new, partial(_successor, project, each.original))
        if now is None or is_silenced or new not in project.reach.of(each.place.site).possible:
            continue
        if body_changed(project.index, each.original, old, new, moved_to=now) is Changed.YES:
            change = _change(project, each, now, old, new)
            if change is not None:
                relation = f"{label(each.own)}() {each.relation.value} {each.original.name}()"
                yield ToReview(path, line, column, f"{relation}, which {change}.", now)


def _successor(project: Project, original: Symbol) -> Symbol | None:
    return project.api.names.find(original) or project.types.followed(original)


def _change(project: Project, derived: Derived, now: Symbol, old: int, new: int) -> str | None:
    """None if it is unlikely to concern the backend."""
    at, bodies = project.reader.at, project.api.bodies
    if not all(at(each, partial(bodies.is_known, now.module)) for each in (old, new)):
        return "has changed"
    before = at(old, partial(bodies.mentions, derived.original))
    after = at(new, partial(bodies.mentions, now))
    own = names_in(project, derived.own)
    had = {(each.action, each.name) for each in before}
    added = [each for each in after if (each.action, each.name) not in had and each.name not in own]
    parts = []
    for action, verb in _VERBS.items():
        if names := sorted({each.name for each in added if each.action is action}):
            parts.append(f"{verb} {_listed(names)}")
    if parts:
        return f"now {'; '.join(parts)}"
    # With nothing new in it, only a copy has something to follow.
    if not at(old, partial(is_a_copy, project, derived.own, derived.original)):
        return None
    dropped = sorted(own & {each.name for each in before} - {each.name for each in after})
    return f"no longer uses {_listed(dropped)}" if dropped else "has changed, with no new name"


def _listed(names: list[str]) -> str:
    listed, num_more = ", ".join(names[:_MOST_NAMES]), len(names) - _MOST_NAMES
    return f"{listed} and {num_more} more" if num_more > 0 else listed
