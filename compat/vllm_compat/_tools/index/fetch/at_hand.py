"""The index that a command works on: with what it fetches, and with the installed vLLM."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from ...._core.errors import UnknownVersionError
from ...base.feedback import Feedback
from ..model.facts import IndexDataError
from ..storage.index import Index
from .builds import is_build
from .choosing import is_in_a_range, named_versions, ranges_among, with_named_builds
from .installed import as_named, find_installed, with_installed

EVERY_RELEASE = ">=0"


@dataclass(frozen=True)
class AtHand:
    index: Index
    passed_over: Version | None = None
    """The installed vLLM, if the index lacks it and nothing asked for it."""
    failure: str = ""
    """Why the installed vLLM, which may have been asked for, isn't in the index."""


def index_for(*texts: str | None, fetch: bool, feedback: Feedback, installed: bool = True) -> Index:
    """Each text is a release, a list or a range. The installed vLLM is added if one holds it."""
    given = [text for text in texts if text]
    found = at_hand(given, given if fetch else [], feedback, installed=installed)
    if found.failure:
        feedback.tell(f"The installed vLLM is left out. {found.failure}")
    return found.index


def at_hand(
    texts: Sequence[str], to_fetch: Sequence[str], feedback: Feedback, *, installed: bool = True
) -> AtHand:
    """Nothing is downloaded unless `to_fetch` has a text."""
    named, ranges = named_versions(texts), ranges_among(texts)
    own, failure = None, ""
    try:
        own = find_installed() if installed else None
    except UnknownVersionError as error:
        failure = str(error) if ranges else ""
    if own:
        own = as_named(own, named)
    builds = [own.name] if own and is_build(own.name) else []
    if to_fetch:
        from .lacking import fetch_lacking

        fetch_lacking(to_fetch, builds, feedback)

    index = Index.load()
    if own is None or own.name in index.versions():
        return AtHand(with_named_builds(index, named, feedback.tell), failure=failure)
    if own.name not in named and not is_in_a_range(own.name, ranges):
        return AtHand(with_named_builds(index, named, feedback.tell), passed_over=own.name)
    try:
        index = with_installed(index, own, feedback, fetch=bool(to_fetch))
    except IndexDataError as error:
        if own.name in named:
            raise
        failure = str(error)
    return AtHand(with_named_builds(index, named, feedback.tell), failure=failure)
