"""The commits from `--since` to a checkout's working tree, and what each does to the API."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ....base.feedback import Item, Progress
from ....index.derive.matching import move_tables
from ....index.fetch.checkout import Checkout, CheckoutError, Commit, Difference
from ....index.fetch.reading import TreeReader
from ....index.fetch.snapshots import Snapshot
from ....index.model.facts import MODULES, PROOFS, IndexDataError, Tables, bodies_table
from ....index.model.matches import Match, matches_in
from ....index.model.symbols import Symbol
from ...scan import storing
from ...scan.cache import Cache, key_for
from .records import UNCOMMITTED

MOST_COMMITS = 2000
_COMMITS_WORTH_A_BAR = 10
_PACKAGE = "vllm/__init__.py"


class Step(NamedTuple):
    """From one state whose files can all be parsed to the next. Addresses are text."""

    parent: Commit
    commits: tuple[Commit, ...]
    """One, unless those before the last have a file that can't be parsed."""
    matches: list[Match]
    """The moves that it shows by itself."""
    came_or_went: frozenset[str]
    """Modules, and top-level definitions."""
    old_bodies: dict[str, str | None]
    """The earlier hash of each function that it changes, adds or removes."""

    @property
    def cause(self) -> Commit | None:
        return self.commits[0] if len(self.commits) == 1 else None


class _Kept(NamedTuple):
    steps: list[Step]


class Walk:
    """It follows first parents, so a merge stands for all that it brings."""

    def __init__(
        self,
        checkout: Checkout,
        start: Commit,
        working_tree: Snapshot,
        cache: Cache | None,
        progress: Progress,
    ) -> None:
        self.checkout, self._cache, self._progress = checkout, cache, progress
        self.head = checkout.commit("HEAD")
        self.commits = checkout.first_parents(start, self.head)
        # If `start` came in by a merge, the first of them doesn't follow it.
        self.base = checkout.commit(f"{self.commits[0].hash}^") if self.commits else self.head
        committed = checkout.snapshot(self.head)
        self._working_tree = checkout.as_committed(working_tree, committed)
        self.is_committed = self._working_tree.hashes == committed.hashes
        if not self.is_committed:
            self.commits.append(UNCOMMITTED)

    def snapshot(self, commit: Commit) -> Snapshot:
        return self._working_tree if commit == UNCOMMITTED else self.checkout.snapshot(commit)

    def parent(self, commit: Commit) -> Commit:
        return [self.base, *self.commits][self.commits.index(commit)]

    def after(self, revision: str) -> list[Commit]:
        """The commits that it lacks."""
        lacked = {
            *self.checkout.first_parents(self.checkout.commit(revision), self.head),
            UNCOMMITTED,
        }
        return [each for each in self.commits if each in lacked]

    def changes_after(self, commit: Commit) -> dict[Commit, Difference]:
        """Of the later commits, those that change a module."""
        later = self.commits[[self.base, *self.commits].index(commit) :]
        found = self.checkout.differences([each for each in later if each != UNCOMMITTED])
        if not self.is_committed:
            found[UNCOMMITTED] = Difference.between(self.snapshot(self.head), self._working_tree)
        return found

    @cached_property
    def steps(self) -> list[Step]:
        key = key_for(["steps", self.base.hash])
        kept = self._cache.load(key, _Kept) if self._cache else None
        commits = set(self.commits)
        steps = [each for each in kept.steps if each.commits[-1] in commits] if kept else []
        changes = self.changes_after(steps[-1].commits[-1] if steps else self.base)
        if len(steps) + len(changes) > MOST_COMMITS:
            raise CheckoutError(
                f"{len(steps) + len(changes)} commits change vLLM's modules, and at most "
                f"{MOST_COMMITS} are read. Give a later --since."
            )
        steps += self._read(changes)
        if self._cache and changes.keys() - {UNCOMMITTED}:
            lasting = [each for each in steps if UNCOMMITTED not in each.commits]
            self._cache.save(key, storing.dumps(_Kept(lasting)))
        return steps

    def _read(self, changes: dict[Commit, Difference]) -> Iterator[Step]:
        reader, pending = TreeReader(), list[Commit]()
        for commit in with_a_bar(self._progress, list(changes), "Reading"):
            pending.append(commit)
            parent, difference = self.parent(pending[0]), changes[commit]
            if len(pending) > 1:
                difference = Difference.between(self.snapshot(parent), self.snapshot(commit))
            try:
                before, after = (reader.tables(_as_a_package(each)) for each in difference)
            except IndexDataError:  # a file can't be parsed, until a later commit mends it
                continue
            matches = matches_in(move_tables(before, after).get(PROOFS, {}))
            came_or_went = frozenset(_defined(before) ^ _defined(after))
            old, new = _bodies(before), _bodies(after)
            changed = {each: old.get(each) for each in old | new if old.get(each) != new.get(each)}
            yield Step(parent, tuple(pending), matches, came_or_went, changed)
            pending = []


def with_a_bar(progress: Progress, commits: Sequence[Item], label: str) -> Iterable[Item]:
    is_long = len(commits) >= _COMMITS_WORTH_A_BAR
    return progress(commits, len(commits), label, "commits") if is_long else commits


def _as_a_package(part: Snapshot) -> Snapshot:
    """Only the files that a commit changes are read, and the reader wants this one among them."""
    if _PACKAGE in part.hashes:
        return part
    empty = Snapshot.of({_PACKAGE: b""})
    return Snapshot(
        {**part.hashes, **empty.hashes},
        lambda paths: {
            **part.read([each for each in paths if each != _PACKAGE]),
            **empty.read([each for each in paths if each == _PACKAGE]),
        },
    )


def _defined(tables: Tables) -> set[str]:
    return set(tables[MODULES]) | {
        str(Symbol(module, name))
        for module in tables[MODULES]
        for name, entry in tables.get(module, {}).items()
        if name.isidentifier() and entry["k"] != "import"
    }


def _bodies(tables: Tables) -> dict[str, str]:
    return {
        str(Symbol(module, name)): body
        for module in tables[MODULES]
        for name, body in tables.get(bodies_table(module), {}).items()
    }
