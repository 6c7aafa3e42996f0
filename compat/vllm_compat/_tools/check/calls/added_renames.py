"""The renames in an added release or a source tree.

Run time's tables lack them. So no adapter follows one unless it is written into the code.
"""

from typing import NamedTuple

from ...index.model.facts import RENAMES
from ...index.model.releases import Releases
from ...index.model.symbols import Symbol
from ...index.storage.index import Index


class AddedRename(NamedTuple):
    old: str
    new: str
    position: int
    """Of the release that makes it."""


def added_renames(index: Index, subject: Symbol) -> list[AddedRename]:
    """Of a function's parameters, or of a class's members."""
    return [
        AddedRename(old, new, Releases(releases).first)
        for releases, pairs in index.timeline(RENAMES, str(subject))
        for old, new in (pairs or {}).items()
    ]
