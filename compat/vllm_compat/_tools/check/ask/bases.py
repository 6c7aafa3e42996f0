"""The states of vLLM that marks name: what each holds, and which releases come after it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from packaging.version import Version

from ...._core.errors import CompatError
from ...index.fetch.checkout import Checkout, CheckoutError, Commit
from ...index.fetch.reading import TreeReader
from ...index.fetch.snapshots import Snapshot
from ...index.fetch.trees import INSTALLED
from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.symbols import Symbol
from ...index.query.api import Api
from ...index.storage import store
from ...index.storage.index import Index
from ..model.marks import is_commit
from ..model.memo import once
from .outlines import Original, original_at, outline_of

_ROOT = "vllm/__init__.py"
_NO_TAG = "the checkout lacks the tag that tells whether a release comes after its base"
_NO_HISTORY = "the checkout lacks the commits that tell what comes after its base"
_FETCH = "Run `git fetch --tags` there, with --unshallow if it is shallow."

State = int | Commit
"""A release's position in the index, or a commit of the checkout."""


class UnusableBaseError(Exception):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


@dataclass
class Base:
    """Each checked release is in at most one of its fields, and in none if it is no later."""

    state: State
    later: Releases = NO_RELEASES
    forks: dict[Commit, Releases] = field(default_factory=dict)
    """Those on another branch, by the last commit that they have in common with it."""
    unplaced: dict[str, Releases] = field(default_factory=dict)
    """Those of which there is no telling, by the reason."""


class _Failure(NamedTuple):
    cause: str
    remedy: str = ""


class Bases:
    """What it takes from git is in `stamp`, which is stored with the findings that rest on it."""

    def __init__(self, api: Api, checked: Releases, source: str | None) -> None:
        self._api, self._checked, self.source = api, checked, source

    @cached_property
    def checkout(self) -> Checkout | None:
        return Checkout.at(self.source) if self.source and self.source != INSTALLED else None

    def named(self, text: str) -> Base:
        found = self._looked_up(text)
        if isinstance(found, _Failure):
            raise UnusableBaseError(*found)
        return found

    def stamp(self, texts: Iterable[str]) -> tuple[str, ...]:
        found = map(self._looked_up, sorted(set(texts)))
        return tuple(repr([self.source, self.checkout, each]) for each in found)

    def original(self, state: State, addresses: Sequence[Symbol]) -> Original | None:
        """The first of these that is there."""
        for address in addresses:
            api = self._module_of(state, address.module) if isinstance(state, Commit) else self._api
            position = 0 if isinstance(state, Commit) else state
            if found := _original_in(api, position, address):
                return found
        return None

    def has_moved_on(self, base: Base, addresses: Sequence[Symbol], now: Original | None) -> bool:
        """Whether `now`, which the release being asked about has, holds a change after the base."""
        reader = self._api.reader
        if outline_of(now) == outline_of(self.original(base.state, addresses)):
            return False
        for fork, releases in base.forks.items():
            if reader.is_among(releases):
                return outline_of(now) != outline_of(self.original(fork, addresses))
        for cause, releases in base.unplaced.items():
            if reader.is_among(releases):
                raise UnusableBaseError(cause, _FETCH)
        return reader.is_among(base.later)

    def sync_options(self, base: str, position: int) -> list[str] | None:
        """What takes a copy from its base to a checked release. None if `sync` can't read that."""
        is_a_release = position in self._numbered
        to = ["--to", self._api.index.releases[position] if is_a_release else "HEAD"]
        if is_a_release and not is_commit(base):
            return to
        return [*to, "--vllm-source", self.source] if self.source and self.checkout else None

    @cached_property
    def _numbered(self) -> dict[int, Version]:
        """By position, the releases that are no source trees."""
        return {position: version for version, position in self._api.index.versions().items()}

    @once
    def _looked_up(self, text: str) -> Base | _Failure:
        try:
            return self._of_commit(text) if is_commit(text) else self._of_release(text)
        except CompatError as error:
            return _Failure(f"{text} can't be looked up", str(error))

    def _of_release(self, text: str) -> Base | _Failure:
        try:
            position = self._api.index.position(text)
        except CompatError:
            remedy = f"If it exists, run `vllm-compat index add {Version(text)}`."
            return _Failure(f"vLLM {text} is not in the index", remedy)
        base = Base(position, self._checked.after(position))
        trees = self._checked.without(Releases.of(self._numbered))
        # A tree's place among the releases is only an estimate, so git knows better.
        if trees and self.checkout and (tag := self._tag(self.checkout, position)):
            base.later = base.later.without(trees)
            self._place(self.checkout, base, tag, trees)
        return base

    def _of_commit(self, text: str) -> Base | _Failure:
        if self.checkout is None:
            remedy = "Give a git checkout of vLLM with --vllm-source."
            return _Failure(f"the commit {text} can't be looked up", remedy)
        commit = self.checkout.commit(text)
        base = Base(commit)
        self._place(self.checkout, base, commit, self._checked)
        return base

    def _place(self, checkout: Checkout, base: Base, start: Commit, releases: Releases) -> None:
        """Put each of these into the base's field for it."""
        for commit, own in self._by_commit(checkout, start, releases).items():
            if commit is None:
                base.unplaced[_NO_TAG] = own
                continue
            try:
                fork = checkout.merge_base(start, commit)
            except CheckoutError:
                fork = None
            if fork is None:
                base.unplaced[_NO_HISTORY] = own | base.unplaced.get(_NO_HISTORY, NO_RELEASES)
            elif fork == start:
                base.later |= own
            elif fork != commit:
                base.forks[fork] = own | base.forks.get(fork, NO_RELEASES)

    def _by_commit(
        self, checkout: Checkout, start: Commit, releases: Releases
    ) -> dict[Commit | None, Releases]:
        """By a commit that stands to `start` as they do. None is for a release with no tag."""
        found: dict[Commit | None, Releases] = {}
        head = checkout.commit("HEAD")
        for position in releases:
            label = self._api.index.releases[position]
            if position in self._numbered:
                commit = self._tag(checkout, position)
            elif not is_commit(label):
                commit = head
            elif len(label) < len(head.hash):
                commit = checkout.commit(label)
            elif label in self._beyond(checkout, start, head):
                # A whole hash labels one of the many steps to HEAD, too many to ask git of each.
                commit = head
            else:
                continue
            found[commit] = found.get(commit, NO_RELEASES) | Releases.only(position)
        return found

    @once
    def _beyond(self, checkout: Checkout, start: Commit, head: Commit) -> set[str]:
        return {each.hash for each in checkout.first_parents(start, head)}

    @once
    def _tag(self, checkout: Checkout, position: int) -> Commit | None:
        return checkout.find(f"refs/tags/v{self._numbered[position]}")

    @once
    def _module_of(self, commit: Commit, module: str) -> Api:
        """An index with just that module, since a whole commit is slow to read."""
        stem = module.replace(".", "/")
        try:
            whole = self._snapshot(commit)
            paths = whole.hashes.keys() & {_ROOT, f"{stem}.py", f"{stem}/__init__.py"}
            part = Snapshot({path: whole.hashes[path] for path in paths}, whole.read)
            return Api(Index([store.held(TreeReader().tables(part))]))
        except CompatError as error:
            raise UnusableBaseError(f"{commit.short} can't be read", str(error)) from None

    @once
    def _snapshot(self, commit: Commit) -> Snapshot:
        assert self.checkout, "only a checkout gives commits"
        return self.checkout.snapshot(commit)


def _original_in(api: Api, position: int, address: Symbol) -> Original | None:
    return api.reader.at(position, lambda: original_at(api, api.names.find(address)))
