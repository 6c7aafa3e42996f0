"""The tables in files of formats 1 and 2, which users still have in their caches."""

import functools
import lzma
from collections.abc import Iterable, Iterator, Mapping


def split_rows(text: bytes) -> dict[str, bytes]:
    pairs = (row.split(b"\t", 1) for row in text.split(b"\n") if row)
    return {name.decode(): line for name, line in pairs}


class PrefixedLines(Mapping[str, bytes]):
    """Format 2: a table is in the block with the longest prefix that starts its name."""

    def __init__(self, data: bytes, sizes: Iterable[tuple[str, int]]) -> None:
        self._packed: dict[str, bytes] = {}
        start = 0
        for prefix, size in sizes:
            self._packed[prefix] = data[start : start + size]
            start += size
        self._prefixes = tuple(self._packed)
        self._unpacked: dict[str, dict[str, bytes]] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._block(_prefix_of(name, self._prefixes))

    def __getitem__(self, name: str) -> bytes:
        return self._block(_prefix_of(name, self._prefixes))[name]

    def __iter__(self) -> Iterator[str]:
        for prefix in self._prefixes:
            yield from self._block(prefix)

    def __len__(self) -> int:
        return sum(len(self._block(prefix)) for prefix in self._prefixes)

    def _block(self, prefix: str) -> dict[str, bytes]:
        if prefix not in self._unpacked:
            packed = self._packed[prefix]
            self._unpacked[prefix] = split_rows(lzma.decompress(packed)) if packed else {}
        return self._unpacked[prefix]


@functools.cache
def _prefix_of(name: str, prefixes: tuple[str, ...]) -> str:
    return max(filter(name.startswith, prefixes), key=len)
