"""The versions of vLLM that a range admits, whether or not the index has them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ..._core.ranges import in_range, is_range, parse_range


@dataclass(frozen=True)
class Admitted:
    alternatives: tuple[SpecifierSet, ...]
    """A version is admitted if any one of them holds it."""

    @classmethod
    def parse(cls, text: str) -> Admitted:
        """A list of releases, or ranges with `or` between them."""
        listed = [] if is_range(text) else text.replace(",", " ").split()
        return cls(tuple(map(parse_range, listed or text.split(" or "))))

    def __contains__(self, version: Version) -> bool:
        return any(in_range(version, each) for each in self.alternatives)

    def __or__(self, other: Admitted) -> Admitted:
        return Admitted(tuple(dict.fromkeys(self.alternatives + other.alternatives)))

    def __and__(self, other: Admitted) -> Admitted:
        pairs = (own & each for own in self.alternatives for each in other.alternatives)
        return Admitted(tuple(dict.fromkeys(pairs)))

    @property
    def bounds(self) -> list[Version]:
        clauses = (clause for each in self.alternatives for clause in each)
        return sorted({Version(clause.version.removesuffix(".*")) for clause in clauses})

    def samples(self, more_bounds: Iterable[Version] = ()) -> list[Version]:
        """Admitted releases, real or not, from each stretch that its bounds and these mark off.

        So a comparison with one of those bounds that holds for all of them holds for the range.
        """
        return [each for each in around([*self.bounds, *more_bounds]) if each in self]

    def is_empty(self) -> bool:
        return not any(each in self for each in (*self.bounds, *around(self.bounds)))

    def is_same_as(self, other: Admitted) -> bool:
        return self.samples(other.bounds) == other.samples(self.bounds)


def around(bounds: Iterable[Version]) -> list[Version]:
    """Each bound, where a wildcard on it would end, and a version just after each of those."""
    edges: set[tuple[int, ...]] = {(0,)}
    for bound in bounds:
        parts = bound.release
        edges.add(parts)
        edges.update((*parts[:place], part + 1) for place, part in enumerate(parts))
    width = max(3, *map(len, edges))
    padded = [edge + (0,) * (width - len(edge)) for edge in edges]
    after = [(*edge, 1) for edge in padded]
    return sorted({Version(".".join(map(str, each))) for each in (*padded, *after)})
