"""A snapshot as one more release of the index, worked out from the last one that was there."""

import json
from typing import NamedTuple

from ...base.feedback import Progress
from ..derive.matching import move_tables
from ..model.facts import HOMES, MODULES, Table
from ..storage import store
from ..storage.index import Index
from ..storage.lines import Lines, line_of, lines_of
from . import kept
from .reading import Reading, TreeReader
from .snapshots import Snapshot

# vLLM's build writes or downloads these, so a checkout lacks them.
_BUILT = ("vllm._version", "vllm.vllm_flash_attn", "vllm.third_party")


class _Memo(NamedTuple):
    header: store.Header
    lines: Lines
    reading: Reading


def with_snapshot(
    index: Index, snapshot: Snapshot, label: str, progress: Progress, *, place: str = ""
) -> tuple[Index, int]:
    """The index with the snapshot as a release of that label, and that release's position.

    `place` tells where it is from, such as a folder. Each place has one memo, or one for each
    tree in the index, so that following vLLM's main doesn't fill the cache.
    """
    while label in index.releases:
        label += "'"
    digest = kept.key_for(label, index.digest(), json.dumps(dict(snapshot.hashes), sort_keys=True))
    trees_before = len(index.releases) - len(index.versions())
    cache, key = kept.open_cache(), kept.key_for("tree", place, str(trees_before))
    memo = kept.from_bytes(cache.read(key), _Memo)
    if memo is None or memo.header.digest != digest:
        reader = TreeReader(progress, memo.reading if memo else None)
        lines = reader.lines(snapshot)
        modules = reader.table(MODULES)
        closest = _closest(index, modules)
        lines.update(_borrowed(index, closest, modules, lines))
        tables = {name: json.loads(line) for name, line in lines.items() if name != HOMES}
        lines.update(lines_of(move_tables(index.tables(closest), tables)))
        header = store.Header(
            release=label, previous=index.releases[closest], is_delta=False, digest=digest
        )
        memo = _Memo(header, lines, reader.reading)
        cache.save(key, kept.as_bytes(memo))
        cache.trim()
    index = index.including(store.StoredRelease(memo.header, memo.lines))
    return index, index.releases.index(label)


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
