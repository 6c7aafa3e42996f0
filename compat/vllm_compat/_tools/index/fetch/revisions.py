"""A revision of the checkout that `--vllm-source` names, as one more release of the index."""

import re

from ...._core.detection import package_directory
from ...._core.errors import UsageError
from ...base.feedback import Progress
from ..storage.index import Index
from .checkout import Checkout, Commit
from .tree_releases import with_snapshot
from .trees import INSTALLED

_RELEASE = re.compile(r"\s*v?\d+\.\d[\w.+]*\s*")


def is_a_release(text: str) -> bool:
    """Beside revisions, a release's number needs a dot, since a hash may be all digits."""
    return _RELEASE.fullmatch(text) is not None


def checkout_of(source: str) -> Checkout | None:
    folder = package_directory() if source == INSTALLED else source
    return Checkout.at(folder) if folder else None


def required_checkout(source: str, need: str) -> Checkout:
    """`need` starts the error's sentence."""
    if checkout := checkout_of(source):
        return checkout
    if "://" in source + need:  # it isn't repeated, since it may hold a credential
        raise UsageError("Give a folder and one of its revisions, not a URL. Clone it first.")
    raise UsageError(f"{need}, and {source} is no git checkout of vLLM.")


def with_commit(
    index: Index, checkout: Checkout, commit: Commit, progress: Progress
) -> tuple[Index, int]:
    snapshot, place = checkout.snapshot(commit), f"a commit of {checkout.root}"
    return with_snapshot(index, snapshot, commit.short, progress, place=place)
