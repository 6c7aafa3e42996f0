"""Which parts of an overlay an answer was worked out from.

Whatever hands out such a part notes its name on the trail. A memo folds what its computation
noted into one entry, and notes that again each time that it gives the answer. So the trail of a
question is the same whether or not its answers were known already.
"""

from __future__ import annotations

from collections.abc import Collection


class Reads:
    """Several reads as one. They may refer to each other in a cycle."""

    __slots__ = ("parts",)

    def __init__(self, parts: Collection[Read] = ()) -> None:
        self.parts = parts

    def names(self) -> frozenset[str]:
        if isinstance(self.parts, frozenset):  # as it was stored
            return self.parts
        seen, level = set[Read](), set(self.parts)
        while level:
            seen |= level
            level = set().union(*[each.parts for each in level if type(each) is Reads]) - seen
        return frozenset([each for each in seen if type(each) is str])

    def __reduce__(self) -> tuple[type[Reads], tuple[()], list[str]]:
        """Only the names are stored. Pickle holds them all to its end, and a list is small."""
        return Reads, (), list(self.names())

    def __setstate__(self, names: list[str]) -> None:
        self.parts = frozenset(names)


Read = str | Reads

TRAIL: list[Read] = []
"""A computation's own reads start at the length that this had when it began."""
note = TRAIL.append


def folded(start: int) -> Read | None:
    """The reads from `start` on, which stay on the trail as one entry. None if there are none."""
    if len(TRAIL) > start + 1:
        parts = tuple(set(TRAIL[start:]))
        TRAIL[start:] = [Reads(parts)] if len(parts) > 1 else parts
    return TRAIL[start] if len(TRAIL) > start else None


def taken(start: int) -> Reads:
    """The reads from `start` on, which leave the trail."""
    reads = Reads(tuple(set(TRAIL[start:])))
    del TRAIL[start:]
    return reads
