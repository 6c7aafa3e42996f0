"""The backend's overrides, patches and copies whose original has changed between two releases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..ask.bases import UnusableBaseError
from ..ask.marked import addresses_of, marks_on, origin_of, reviewed_up_to
from ..ask.originals import Derived, Relation, derived_in, names_in
from ..ask.outlines import Original, original_at
from ..ask.project import Project
from ..model.marks import CopyMark, Mark
from ..model.uses import ScannedModule
from ..types.values import label
from .overlap import ONE_NAME, Overlap

SILENCED_AS = "review"


class ToReview(NamedTuple):
    path: str
    line: int
    column: int
    message: str
    original: Symbol
    """In the newer release."""
    weight: float = 0
    """How much of the change touches what the backend copied or calls."""
    is_folded: bool = False
    """Whether it rests on resemblance alone, so that it is counted, and listed only on request."""
    base: str = ""
    """That of its mark, if the change counts from there and not from `--since`."""
    is_copy: bool = False
    """Whether it has most of its original's names."""
    class_weight: float = 0
    """That of the heaviest entry of its class, if it is to stand with that one."""


def heaviest_first(entry: ToReview) -> tuple[bool, float, str, float, ToReview]:
    """The list's order. Folded entries come last."""
    return entry.is_folded, -max(entry.weight, entry.class_weight), entry.path, -entry.weight, entry


class _Start(NamedTuple):
    """The state of an original from which its change counts."""

    original: Original
    base: str = ""
    remark: str = ""


def to_review(
    project: Project, module: ScannedModule, path: str, old: int, new: int
) -> Iterator[ToReview]:
    """A class's methods share its state, so those that a change touches are read together."""
    by_class: dict[Symbol, list[ToReview]] = defaultdict(list)
    for own, entry in _entries(project, module, path, old, new):
        cls = own.name.rpartition(".")[0]
        if cls and entry.weight >= ONE_NAME:
            by_class[Symbol(own.module, cls)].append(entry)
        else:
            yield entry
    for entries in by_class.values():
        heaviest = max(each.weight for each in entries)
        yield from (each._replace(class_weight=heaviest) for each in entries)


def _entries(
    project: Project, module: ScannedModule, path: str, old: int, new: int
) -> Iterator[tuple[Symbol, ToReview]]:
    at, api = project.reader.at, project.api
    for each in at(old, lambda: _each_pair_once(derived_in(project, module))):
        if _is_silenced(module, each) or new not in project.reach.of(each.place.site).possible:
            continue
        then = at(old, partial(original_at, api, each.original))
        now = at(new, partial(_successor, project, each.original))
        if then is None or now is None:
            continue
        if _has_a_known_origin(project, module, each.own):
            continue  # the rule about stale copies tells of it
        start = _start(project, reviewed_up_to(_marks(module, each)), then, now, old, new)
        if start is None or not _has_another_body(start.original, now):
            continue
        if entry := _entry(project, each, path, start, now):
            yield each.own, entry


def _has_another_body(before: Original, after: Original) -> bool:
    """False if the index doesn't say."""
    return bool(before.body and after.body and before.body != after.body)


def _each_pair_once(derived: Iterable[Derived]) -> Iterable[Derived]:
    """An override may be patched in as well, and a function at several addresses."""
    first: dict[tuple[Symbol, Symbol], Derived] = {}
    for each in derived:
        first.setdefault((each.own, each.original), each)
    return first.values()


def _is_silenced(module: ScannedModule, derived: Derived) -> bool:
    codes = dict(module.silencers).get(derived.place.span.line)
    return codes is not None and (not codes or SILENCED_AS in codes)


def _successor(project: Project, original: Symbol) -> Original | None:
    found = project.api.names.find(original) or project.types.followed(original)
    return original_at(project.api, found)


def _marks(module: ScannedModule, derived: Derived) -> list[Mark]:
    line = derived.place.statement_line
    loose = [each for each in module.marks if each.definition is None]
    by_its_patch = [each.mark for each in loose if each.place.statement_line == line]
    return [*by_its_patch, *marks_on(module, derived.own)]


def _has_a_known_origin(project: Project, module: ScannedModule, own: Symbol) -> bool:
    home = project.backend.modules.get(own.module)
    copies = [each for each in marks_on(home, own) if isinstance(each, CopyMark)] if home else []
    # A base is looked up only for the file that names it, whose stored result has its stamp.
    return any(own.module != module.name or _is_usable(project, each) for each in copies)


def _is_usable(project: Project, mark: CopyMark) -> bool:
    try:
        return origin_of(project, mark).original.is_whole
    except UnusableBaseError:
        return False


def _start(
    project: Project, up_to: str | None, then: Original, now: Original, old: int, new: int
) -> _Start | None:
    """The later of `old` and the base up to which it is accepted. None if that is all of it."""
    if up_to is None:
        return _Start(then)
    at, bases = project.reader.at, project.bases
    addresses = addresses_of(project, now.symbol, then.symbol)
    try:
        base = bases.named(up_to)
        if not at(new, partial(bases.has_moved_on, base, addresses, now)):
            return None
        accepted = bases.original(base.state, addresses)
        if accepted is None or at(old, partial(bases.has_moved_on, base, addresses, then)):
            return _Start(then)
    except UnusableBaseError as error:
        return _Start(then, remark=f" Its `reviewed up to` has no effect: {error.cause}.")
    return _Start(accepted, up_to)


def _entry(
    project: Project, derived: Derived, path: str, start: _Start, now: Original
) -> ToReview | None:
    """None if the change is unlikely to concern the backend."""
    before, after = start.original.mentions, now.mentions
    is_known = before is not None and after is not None
    overlap = Overlap(names_in(project, derived.own), before or (), after or ())
    change = overlap.change() if is_known else "has changed"
    if change is None:
        return None
    line, column, _, _ = derived.place.span
    relation = f"{label(derived.own)}() {derived.relation.value} {derived.original.name}()"
    return ToReview(
        path,
        line,
        column,
        f"{relation}, which {change}.{start.remark}",
        now.symbol,
        weight=round(overlap.weight, 2) if is_known else 0,
        is_folded=derived.relation is Relation.COPY and is_known and overlap.is_slight,
        base=start.base,
        is_copy=overlap.is_a_copy,
    )
