"""The two sides of `diff`, each a release, a source tree or a revision of a checkout."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from ...._core.errors import UsageError
from ...base.feedback import Feedback
from ..compare.diff import Difference, diff
from .at_hand import index_for
from .files import Files
from .installed import is_installed
from .revisions import is_a_release, required_checkout, with_commit
from .snapshots import Snapshot
from .source_diff import Sides, sides_of, source_diff
from .sources import release_sources
from .trees import INSTALLED, tree_sources, with_tree

_RELEASE = re.compile(r"\s*v?\d[\w.+]*\s*")


@dataclass(frozen=True, kw_only=True)
class DiffOptions:
    """Each field is the command's argument of that name."""

    old: str
    new: str
    prefix: str = "vllm"
    additions: bool = False
    fetch: bool = False
    vllm_source: str | None = None


class ChangedText(NamedTuple):
    sides: Sides
    lines: list[str]


class Comparison:
    """`old` and `new` are the index's names for the sides."""

    def __init__(self, options: DiffOptions, feedback: Feedback) -> None:
        self._options, self._progress = options, feedback.progress
        given, names = (options.old, options.new), []
        self._commits: dict[str, Snapshot] = {}
        numbers = filter(_RELEASE.fullmatch, given)
        releases = [side for side in numbers if not self._is_a_revision(side)]
        index = index_for(*releases, fetch=options.fetch, feedback=feedback)
        for side in given:
            if side in releases:
                position = index.position(side)
            elif self._is_a_revision(side):
                checkout = required_checkout(str(options.vllm_source), f"{side!r} is no release")
                commit = checkout.commit(side)
                self._commits[side] = checkout.snapshot(commit)
                index, position = with_commit(index, checkout, commit, feedback.progress)
            else:
                index, position = with_tree(index, side, feedback.progress, fetch=options.fetch)
            names.append(index.releases[position])
        self.old, self.new = names
        self._index = index
        self._positions = index.releases.index(self.old), index.releases.index(self.new)

    def differences(self) -> list[Difference]:
        options = self._options
        return diff(self._index, *self._positions, options.prefix, additions=options.additions)

    def changed_text(self) -> ChangedText:
        options = self._options
        if options.prefix == "vllm":
            raise UsageError("--source needs the name of a function, a class or a module.")
        sides = sides_of(self._index, options.prefix, *self._positions)
        files = self._files(options.old, self.old), self._files(options.new, self.new)
        return ChangedText(sides, source_diff(sides, (self.old, self.new), files))

    def _is_a_revision(self, side: str) -> bool:
        source = self._options.vllm_source
        is_a_tree = side in (source, INSTALLED) or os.path.isfile(f"{side}/vllm/__init__.py")
        return bool(source) and not is_a_tree and not is_a_release(side)

    def _files(self, given: str, release: str) -> Files:
        if snapshot := self._commits.get(given):
            return snapshot.read(snapshot.hashes)
        if not _RELEASE.fullmatch(given):
            return tree_sources(given)
        if is_installed(self._index.stored[self._index.releases.index(release)]):
            return tree_sources(INSTALLED)
        return release_sources(Version(release), self._progress)
