"""What `--vllm-source` and `--since` add to the index."""

import re
from dataclasses import dataclass

from packaging.version import Version

from ...._core.errors import UsageError
from ...base.feedback import Feedback
from ...index.fetch.checkout import Checkout, Commit
from ...index.fetch.revisions import is_a_release, required_checkout, with_commit
from ...index.fetch.trees import versions_of, with_tree
from ...index.model.releases import NO_RELEASES, Releases
from ...index.storage.index import Index
from .options import CheckOptions

_REVISION = re.compile(r"([0-9a-f]{7,64}|HEAD|(\w+/)?main)([~^]\d*)*")


@dataclass(frozen=True)
class WithSource:
    index: Index
    tree: Releases
    """Empty without a source tree."""
    since: Releases
    versions: list[Version]
    """What version checks see at each position."""
    since_commit: Commit | None = None
    """If `--since` is a revision."""


def since_release(options: CheckOptions) -> str | None:
    """`--since`, if it names a release or a build."""
    is_revision = options.vllm_source and not is_a_release(options.since or "")
    if not is_revision and options.since and _REVISION.fullmatch(options.since):
        raise UsageError(
            f"--since {options.since} is no release, so give a git checkout of vLLM as "
            "--vllm-source."
        )
    return None if is_revision else options.since


def with_source(index: Index, options: CheckOptions, feedback: Feedback) -> WithSource:
    source, since, commit = options.vllm_source, since_release(options), None
    if options.by_commit and not (source and options.since is not None):
        raise UsageError("--by-commit needs --since, and a git checkout as --vllm-source.")
    if since is not None:
        since = index.releases[index.position(since)]
    elif source and options.since is not None:
        checkout = required_checkout(source, f"--since {options.since!r} is no release")
        commit = _ancestor(checkout, options.since)
        index, place = with_commit(index, checkout, commit, feedback.progress)
        since = index.releases[place]
    tree = NO_RELEASES
    if source:
        if options.by_commit:
            required_checkout(source, "--by-commit needs commits")
        index, position = with_tree(index, source, feedback.progress, fetch=options.fetch)
        if commit and position < (place := index.releases.index(str(since))):
            index, position = _moved_behind(index, position, place), place
        tree = Releases.only(position)
    versions = versions_of(index, source)
    old = NO_RELEASES if since is None else Releases.only(index.releases.index(since))
    if commit and old.last + 1 == tree.last:  # both go with one release
        versions[tree.last] = versions[old.last]
    return WithSource(index, tree, old, versions, commit)


def _ancestor(checkout: Checkout, revision: str) -> Commit:
    commit, head = checkout.commit(revision), checkout.commit("HEAD")
    shared = checkout.merge_base(commit, head)
    if shared == commit:
        return commit
    advice = f" The last commit that they share is {shared.short}." if shared else ""
    raise UsageError(f"--since {revision} is no ancestor of the checkout's HEAD.{advice}")


def _moved_behind(index: Index, position: int, other: int) -> Index:
    """A tree stands after the commit that it descends from, whichever release it is closest to."""
    stored = list(index.stored)
    stored.insert(other, stored.pop(position))
    return Index(stored)
