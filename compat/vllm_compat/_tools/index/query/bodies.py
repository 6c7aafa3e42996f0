"""What a function's body mentions, and whether it changed between two releases."""

import enum
import functools

from ..extract.areas import keeps_mentions
from ..model.facts import Fact, bodies_table, mentions_table
from ..model.mentions import Mention, decode_mentions
from ..model.releases import Releases
from ..model.symbols import Symbol
from ..model.timelines import Timeline
from ..storage.index import Index
from .reader import Reader


class Bodies:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._index = reader, reader.index
        self._known = self._index.knowing(Fact.MENTIONS)
        self._decode = functools.cache(decode_mentions)

    def is_known(self, module: str) -> bool:
        return keeps_mentions(module) and self._reader.is_among(self._known)

    def mentions(self, function: Symbol) -> tuple[Mention, ...]:
        """None at all if there is no such function, or unless `is_known`."""
        timeline = self._index.timeline(mentions_table(function.module), function.name)
        return self._decode(self._reader.pick(timeline) or "")

    def functions(self, module: str) -> list[Symbol]:
        """The module's functions and methods that mention something in any release."""
        return [Symbol(module, name) for name in sorted(self._index.keys(mentions_table(module)))]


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
