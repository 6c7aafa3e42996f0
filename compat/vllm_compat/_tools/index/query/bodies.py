"""Whether a function's body changed between two releases."""

import enum

from ..facts import Fact, bodies_table
from ..index import Index
from ..releases import Releases
from ..symbols import Symbol
from ..timelines import Timeline


class Changed(enum.Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


def body_hash(index: Index, function: Symbol, position: int) -> str | None:
    """None if the release defines no function there, or if its file doesn't hold the hash."""
    if position not in index.knowing(Fact.BODIES):
        return None
    timeline: Timeline[str | None] = index.timeline(bodies_table(function.module), function.name)
    return next(text for bits, text in timeline if position in Releases(bits))


def body_changed(
    index: Index, function: Symbol, old: int, new: int, *, moved_to: Symbol | None = None
) -> Changed:
    """`function` is the definition in `old`, and `moved_to` the one in `new` if it is elsewhere."""
    before, after = body_hash(index, function, old), body_hash(index, moved_to or function, new)
    if before is None or after is None:
        return Changed.UNKNOWN
    return Changed.NO if before == after else Changed.YES
