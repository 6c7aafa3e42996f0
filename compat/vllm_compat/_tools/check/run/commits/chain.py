"""An index that has each step of a walk as a release, stored as its changes to the one before."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from ....base.feedback import Progress
from ....index.derive.later_moves import all_matches
from ....index.fetch.reading import TreeReader
from ....index.fetch.revisions import with_commit
from ....index.model.facts import HOMES, MOVES, PROOFS
from ....index.model.matches import Proof, moves_among
from ....index.model.releases import Releases
from ....index.storage import store
from ....index.storage.index import Index
from ....index.storage.lines import Lines
from ...scan import storing
from ...scan.cache import Cache, key_for
from ..source import WithSource
from .records import UNCOMMITTED
from .walk import Step, Walk, with_a_bar


@dataclass(frozen=True)
class Chain:
    index: Index
    versions: list[Version]
    since: Releases
    states: Releases
    """That of the walk's base, and then the one after each step."""


class _Delta(NamedTuple):
    lines: Lines


def with_late_moves(steps: Sequence[Step], source: WithSource) -> list[Step]:
    """A move may take two commits, one to add and one to remove. It goes with the later one."""
    last = {address: place for place, step in enumerate(steps) for address in step.came_or_went}
    matches = [{each.old: each for each in step.matches} for step in steps]
    for position in source.index.everywhere.after(source.since.last).until(source.tree.last):
        for each in all_matches(source.index, position):
            if each.old in last and each.proof is not Proof.NONE:
                own = matches[max(last[each.old], last.get(each.new, 0))]
                if each.old not in own or own[each.old].proof is Proof.NONE:
                    own[each.old] = each
    return [
        step._replace(matches=list(own.values())) for step, own in zip(steps, matches, strict=True)
    ]


def chain_of(
    walk: Walk, steps: Sequence[Step], source: WithSource, cache: Cache | None, progress: Progress
) -> Chain:
    """The states stand where the tree did, and have its version."""
    tree = source.tree.last
    names = source.index.releases
    index = Index(each for place, each in enumerate(source.index.stored) if place != tree)
    base = source.since.last
    if walk.base != source.since_commit:
        index, base = with_commit(index, walk.checkout, walk.base, progress)

    previous, links = index.releases[base], []
    deltas = [_delta({}, {}), *_deltas(walk, steps, cache, progress)]
    for delta, step in zip(deltas, [None, *steps], strict=True):
        # The rules about marks know a state's commit by its label.
        label = (step.commits[-1] if step else walk.base).hash or "uncommitted"
        header = store.Header(release=label, previous=previous, is_delta=True, digest=label)
        links.append(store.StoredRelease(header, {**delta.lines, **_move_lines(header, step)}))
        previous = label
    place = max(base, index.releases.index(names[tree - 1])) + 1
    index = Index([*index.stored[:place], *links, *index.stored[place:]])
    versions = dict(zip(names, source.versions, strict=True))
    return Chain(
        index,
        [versions.get(name, source.versions[tree]) for name in index.releases],
        Releases.only(index.releases.index(names[source.since.last])),
        Releases.of(range(place, place + len(links))),
    )


def _move_lines(header: store.Header, step: Step | None) -> Lines:
    matches = step.matches if step else []
    proofs = {each.old: [each.new, each.proof.value] for each in matches}
    lines = store.encode(header, {MOVES: moves_among(matches), PROOFS: proofs}).lines
    return {name: lines[name] for name in (MOVES, PROOFS) if name in lines}


def _deltas(
    walk: Walk, steps: Sequence[Step], cache: Cache | None, progress: Progress
) -> Iterator[_Delta]:
    reader, before = TreeReader(progress), None
    for step in with_a_bar(progress, steps, "Comparing"):
        last = step.commits[-1]
        key = key_for(["delta", step.parent.hash, last.hash])
        keeper = None if last == UNCOMMITTED else cache
        delta = keeper.load(key, _Delta) if keeper else None
        if delta is None:
            before = before or reader.lines(walk.snapshot(step.parent))
            after = reader.lines(walk.snapshot(last))
            delta, before = _delta(before, after), after
            if keeper:
                keeper.save(key, storing.dumps(delta))
        else:
            before = None
        yield delta


def _delta(before: Lines, after: Lines) -> _Delta:
    changed = {name for name, _ in before.items() ^ after.items()} - {HOMES}
    old, new = (
        {name: json.loads(side[name]) for name in changed & side.keys()} for side in (before, after)
    )
    header = store.Header(release="after", previous="before", is_delta=True)
    return _Delta(dict(store.encode(header, new, old).lines))
