"""From the releases and revisions that the options and the marks name to vLLM's source there."""

from collections.abc import Sequence
from functools import partial

from packaging.version import Version

from ..._core.errors import UsageError
from ..base.feedback import Feedback
from ..check.model.marks import is_commit
from ..index.fetch.at_hand import index_for
from ..index.fetch.checkout import Checkout, Commit
from ..index.fetch.installed import is_installed
from ..index.fetch.revisions import is_a_release, required_checkout, with_commit
from ..index.fetch.snapshots import Snapshot
from ..index.fetch.sources import checked_sources, release_sources
from ..index.fetch.trees import INSTALLED, tree_sources, versions_of
from .options import SyncOptions
from .upstream import Upstream

_DIGITS_IN_A_MARK = 12  # as Linux cites a commit, since fewer stop being unambiguous


class Sides:
    def __init__(self, options: SyncOptions, ranges: Sequence[str], feedback: Feedback) -> None:
        """The installed vLLM joins the index if a side names it, or one of `ranges` holds it."""
        self._options, self._progress = options, feedback.progress
        source = options.vllm_source
        self._checkout = required_checkout(source, "sync reads commits") if source else None
        self._upstreams: dict[str, Upstream] = {}
        self._in_the_index: dict[Upstream, str] = {}
        named = [options.new] if options.old is None else [options.new, options.old]
        releases = filter(self._is_release, named)
        self.index = index_for(*ranges, *releases, fetch=options.fetch, feedback=feedback)
        # A commit is put right after its nearest release, so the older one must come second.
        self.new = self._side(options.new, is_to_run=True)
        self.old = None if options.old is None else self._side(options.old, is_to_run=False)
        self.versions = versions_of(self.index, source)

    def position(self, side: Upstream) -> int:
        """Of the old or the new side."""
        return self.index.releases.index(self._in_the_index[side])

    def at(self, base: str) -> Upstream:
        """What a mark names, which the index needn't have."""
        if base not in self._upstreams:
            if is_commit(base):
                checkout = self._required_checkout(f"Its base {base} is a commit")
                snapshot = partial(checkout.snapshot, checkout.commit(base))
                self._upstreams[base] = Upstream(base, snapshot)
            else:
                self._upstreams[base] = Upstream(base, partial(self._release, base, False))
        return self._upstreams[base]

    def is_past_the_new(self, base: str) -> bool:
        """Then a merge would take changes out, which is done only where `--from` asks for it."""
        new = self.new.label
        if self.old and base == self.old.label:
            return False
        if not is_commit(base) and not is_commit(new):
            return Version(base) > Version(new)
        ours, target = self._commit_of(base), self._commit_of(new)
        if not (self._checkout and ours and target):
            return False
        return ours != target and self._checkout.is_ancestor(target, ours)

    def _commit_of(self, base: str) -> Commit | None:
        revision = base if is_commit(base) else f"refs/tags/v{base}"
        return self._checkout.find(revision) if self._checkout else None

    def _is_release(self, text: str) -> bool:
        """A tag such as v0.20.0 is the checkout's, if that has it, which saves a download."""
        if not is_a_release(text):
            return False
        return not (text.startswith("v") and self._checkout and self._checkout.find(text))

    def _side(self, text: str, *, is_to_run: bool) -> Upstream:
        if self._is_release(text):
            label = self.index.releases[self.index.position(text)]
            if label not in self._upstreams:
                self._upstreams[label] = Upstream(label, partial(self._release, label, is_to_run))
                self._in_the_index[self._upstreams[label]] = label
            return self._upstreams[label]
        shown = "A side" if "://" in text else repr(text)  # a URL may hold a credential
        checkout = self._required_checkout(f"{shown} is no release")
        commit = checkout.commit(text)
        side = self.at(commit.hash[:_DIGITS_IN_A_MARK])
        if side not in self._in_the_index:
            self.index, position = with_commit(self.index, checkout, commit, self._progress)
            self._in_the_index[side] = self.index.releases[position]
        return side

    def _release(self, release: str, is_to_run: bool) -> Snapshot:
        position = self.index.versions().get(Version(release))
        if position is not None and is_installed(self.index.stored[position]):
            files = tree_sources(INSTALLED)  # a nightly or a fork has no wheel to download
        elif is_to_run:
            files = checked_sources(Version(release), self._options.sha256, self._progress)
        else:
            files = release_sources(Version(release), self._progress)
        return Snapshot.of(files)

    def _required_checkout(self, why: str) -> Checkout:
        if self._checkout is None:
            raise UsageError(f"{why}, so give a git checkout of vLLM as --vllm-source.")
        return self._checkout
