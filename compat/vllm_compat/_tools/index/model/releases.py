"""A set of releases, each known by its position in `Index.releases`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


class Releases(int):
    """One bit for each release. It is an int, so that hashing and comparing cost no call."""

    __slots__ = ()

    @classmethod
    def only(cls, position: int) -> Releases:
        return cls(1 << position)

    @classmethod
    def of(cls, positions: Iterable[int]) -> Releases:
        return cls.union(1 << position for position in positions)

    @classmethod
    def union(cls, sets: Iterable[int]) -> Releases:
        bits = 0
        for each in sets:
            bits |= each
        return cls(bits)

    def __and__(self, other: int) -> Releases:
        return Releases(int.__and__(self, other))

    def __or__(self, other: int) -> Releases:
        return Releases(int.__or__(self, other))

    def without(self, other: Releases) -> Releases:
        return self & ~other

    def is_within(self, other: Releases) -> bool:
        return not int.__and__(self, ~other)

    def __contains__(self, position: int) -> bool:
        return bool(self >> position & 1)

    def __iter__(self) -> Iterator[int]:
        """The positions, oldest first."""
        bits = int(self)
        while bits:
            lowest = bits & -bits
            yield lowest.bit_length() - 1
            bits ^= lowest

    def __len__(self) -> int:
        return self.bit_count()

    def __repr__(self) -> str:
        return f"Releases.of({list(self)})"

    @property
    def first(self) -> int:
        """The position of the oldest."""
        return (self & -self).last

    @property
    def last(self) -> int:
        """The position of the newest."""
        if not self:
            raise ValueError("The set of releases is empty.")
        return self.bit_length() - 1

    def since(self, position: int) -> Releases:
        """Those from this one on."""
        return Releases(self >> position << position)

    def after(self, position: int) -> Releases:
        return self.since(position + 1)

    def before(self, position: int) -> Releases:
        return self & ((1 << position) - 1)

    def until(self, position: int) -> Releases:
        """Those up to and including this one."""
        return self.before(position + 1)

    def runs(self) -> list[range]:
        """Each unbroken stretch of positions."""
        runs: list[range] = []
        for position in self:
            if runs and runs[-1].stop == position:
                runs[-1] = range(runs[-1].start, position + 1)
            else:
                runs.append(range(position, position + 1))
        return runs


NO_RELEASES = Releases(0)
