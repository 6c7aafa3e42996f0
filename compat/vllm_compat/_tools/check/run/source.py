"""What `--vllm-source` and `--since` add to the index."""

from typing import NamedTuple

from packaging.version import Version

from ...base.feedback import Feedback
from ...index.fetch.trees import versions_of, with_tree
from ...index.model.releases import NO_RELEASES, Releases
from ...index.storage.index import Index
from .options import CheckOptions


class WithSource(NamedTuple):
    index: Index
    tree: Releases
    """Empty without a source tree."""
    since: Releases
    versions: list[Version]
    """What version checks see at each position."""


def since_release(options: CheckOptions) -> str | None:
    """`--since`, if it names a release or a build."""
    return options.since


def with_source(index: Index, options: CheckOptions, feedback: Feedback) -> WithSource:
    tree = since = NO_RELEASES
    if options.vllm_source:
        index, position = with_tree(index, options.vllm_source, feedback.progress)
        tree = Releases.only(position)
    if options.since is not None:
        since = Releases.only(index.position(options.since))
    return WithSource(index, tree, since, versions_of(index, options.vllm_source))
