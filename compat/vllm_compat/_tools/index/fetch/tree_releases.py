"""A snapshot as one more release of the index, worked out from the last one that was there."""

import json
from typing import NamedTuple

from ...base.feedback import Progress
from ..derive.answers import Answers
from ..derive.steps import STEP_TABLES
from ..model.facts import HOMES, MODULES, Table, Tables
from ..storage import store
from ..storage.index import Index
from ..storage.lines import Lines, line_of, lines_of
from . import kept
from .reading import Reading, TreeReader
from .snapshots import Snapshot
from .steps import has_source, step_tables

# vLLM's build writes or downloads these, so a checkout lacks them.
_BUILT = ("vllm._version", "vllm.vllm_flash_attn", "vllm.third_party")


class _Basis(NamedTuple):
    """What a tree's moves are sought from."""

    index_digest: str
    closest: int
    has_source: bool


class _Memo(NamedTuple):
    basis: _Basis
    files_digest: str
    lines: Lines
    """All of the release's. They add to those of the reading."""
    reading: Reading
    answers: bytes
    """What the files said of the moves. Packed, since an unchanged tree has no use for them."""


def with_snapshot(
    index: Index,
    snapshot: Snapshot,
    label: str,
    progress: Progress,
    *,
    place: str = "",
    fetch: bool = False,
) -> tuple[Index, int]:
    """The index with the snapshot as a release of that label, and that release's position.

    `place` tells where it is from, such as a folder. Each place has one memo, or one for each
    tree in the index, so that following vLLM's main doesn't fill the cache. With `fetch`, the
    closest release's source is downloaded, which proves more moves.
    """
    while label in index.releases:
        label += "'"
    trees_before = len(index.releases) - len(index.versions())
    cache, key = kept.open_cache(), kept.key_for("tree", place, str(trees_before))
    memo = kept.from_bytes(cache.read(key), _Memo)
    tree = _Tree(index, snapshot, progress, fetch)
    if memo is None or not tree.is_as_in(memo):
        memo = tree.read(memo)
        cache.save(key, kept.as_bytes(memo))
        cache.trim()
    steps = [memo.lines.get(name, b"").decode() for name in STEP_TABLES]
    header = store.Header(
        release=label,
        previous=index.releases[memo.basis.closest],
        is_delta=False,
        digest=kept.key_for(memo.basis.index_digest, memo.files_digest, *steps),
    )
    index = index.including(store.StoredRelease(header, memo.lines))
    return index, index.releases.index(label)


class _Tree:
    def __init__(self, index: Index, snapshot: Snapshot, progress: Progress, fetch: bool) -> None:
        self._index, self._snapshot, self._progress, self._fetch = index, snapshot, progress, fetch
        self._index_digest = kept.key_for(index.digest())
        self._files_digest = kept.key_for(ascii(sorted(snapshot.hashes.items())))

    def is_as_in(self, memo: _Memo) -> bool:
        return (
            memo.files_digest == self._files_digest
            and memo.basis.index_digest == self._index_digest
            and memo.basis == self._basis(memo.basis.closest)
        )

    def read(self, last: _Memo | None) -> _Memo:
        reader = TreeReader(self._progress, last.reading if last else None)
        lines = reader.lines(self._snapshot)
        modules = reader.table(MODULES)
        basis = self._basis(_closest(self._index, modules))
        lines.update(_borrowed(self._index, basis.closest, modules, lines))
        answers = Answers(kept.from_bytes(last.answers, dict) if last else None)
        lines |= lines_of(self._steps(basis.closest, lines, answers))
        return _Memo(basis, self._files_digest, lines, reader.reading, kept.as_bytes(answers.used))

    def _basis(self, closest: int) -> _Basis:
        return _Basis(self._index_digest, closest, self._fetch or has_source(self._index, closest))

    def _steps(self, closest: int, lines: Lines, answers: Answers) -> Tables:
        """Afresh for each state of the tree, since a change to any file may bear on a proof."""
        return step_tables(
            self._index,
            closest,
            self._tables_of(closest),
            {name: json.loads(line) for name, line in lines.items() if name != HOMES},
            lambda: self._snapshot.read(self._snapshot.hashes.keys()),
            progress=self._progress,
            fetch=self._fetch,
            answers=answers,
        )

    def _tables_of(self, position: int) -> Tables:
        """Kept, since putting a release together from its deltas takes five times as long."""
        cache, key = kept.open_cache(), kept.key_for("release", self._index_digest, str(position))
        tables: Tables | None = kept.from_bytes(cache.read(key), dict)
        if tables is None:
            tables = self._index.tables(position)
            cache.save(key, kept.as_bytes(tables))
        return tables


def _closest(index: Index, modules: Table) -> int:
    """By its modules, since a checkout's version number lags its API or is missing."""
    return min(
        reversed(range(len(index.releases))),
        key=lambda position: len(modules.keys() ^ index.table(position, MODULES).keys()),
    )


def _borrowed(index: Index, closest: int, modules: Table, lines: Lines) -> Lines:
    """What only a build has, for a tree that wasn't built."""
    if any(info.get("compiled") for info in modules.values()):
        return {}
    built = {
        module: info
        for module, info in index.table(closest, MODULES).items()
        if info.get("compiled") or module.startswith(_BUILT)
    }
    tables = {module: index.table(closest, module) for module in built if module not in lines}
    return {**lines_of(tables), MODULES: line_of({**built, **modules})}
