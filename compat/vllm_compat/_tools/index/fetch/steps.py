"""The moves, renames and successors of a release or a tree, with the source that is to be had."""

from collections.abc import Callable

from packaging.version import Version

from ...base.feedback import Progress
from ..derive.answers import Answers
from ..derive.steps import Sources, Step, derived_tables
from ..model.facts import Tables
from ..storage.index import Index
from .files import Files
from .sources import has_sources, kept_sources, release_sources


def has_source(index: Index, position: int) -> bool:
    """Whether the cache has that release's files."""
    header = index.stored[position].header
    return header.digest is None and has_sources(Version(header.release))


def step_tables(
    index: Index,
    previous: int,
    before: Tables,
    after: Tables,
    read_all: Callable[[], Files],
    *,
    progress: Progress,
    fetch: bool,
    release: str = "source",
    answers: Answers | None = None,
) -> Tables:
    """`before` is the release at `previous`, whose files are downloaded only with `fetch`."""
    files = _source_of(index, previous, progress, fetch=fetch)
    step = Step(
        earlier=index.releases[: previous + 1],
        release=release,
        before=before,
        after=after,
        sources=Sources(files, read_all()) if files else None,
        answers=answers or Answers(),
    )
    return derived_tables(step)


def _source_of(index: Index, position: int, progress: Progress, *, fetch: bool) -> Files | None:
    header = index.stored[position].header
    if header.digest is not None:
        return None
    version = Version(header.release)
    if fetch and version.local is None:
        return release_sources(version, progress)
    return kept_sources(version)
