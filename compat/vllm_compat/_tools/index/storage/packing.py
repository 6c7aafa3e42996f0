"""A file's tables as separately compressed blocks, so that a query unpacks only what it reads.

A row is a table's name, and then each release that changes it: its number in the file, and its
line. All have tabs between them. A table's versions are alike, so they compress well side by side.
"""

import bisect
import itertools
import lzma
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

# Before compression. Larger blocks give a smaller file, but make a query unpack more.
_BLOCK_BYTES, _LARGE_BLOCK_BYTES = 1_000_000, 4_200_000
# The parts that gain most from large blocks. Files list their own blocks, so these may change.
_REPETITIVE = (
    "@calls/",
    "vllm.distributed.kv_transfer",
    "vllm.entrypoints",
    "vllm.model_executor.models.",
    "vllm.models",
    "vllm.v1.worker",
)
_FILTER = {"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 4, "pb": 0, "nice_len": 273}  # suits text

Row = dict[int, bytes]
"""A table's lines, by the number of the release."""


def compress(text: bytes) -> bytes:
    return lzma.compress(text, filters=[_FILTER])


def pack(releases: Sequence[Mapping[str, bytes]]) -> dict[str, bytes]:
    """Each block as an xz stream, by the name of its first table."""
    cells: dict[str, list[bytes]] = defaultdict(list)
    for number, lines in enumerate(releases):
        for name, line in lines.items():
            cells[name] += [b"%d" % number, line]
    blocks: dict[str, bytearray] = {}
    for is_repetitive, names in itertools.groupby(sorted(cells, key=_order), _is_repetitive):
        block, limit = None, _LARGE_BLOCK_BYTES if is_repetitive else _BLOCK_BYTES
        for name in names:
            row = b"\t".join([name.encode(), *cells[name]]) + b"\n"
            if block is None or len(block) + len(row) > limit:
                block = blocks[name] = bytearray()
            block.extend(row)
    return {first: compress(bytes(text)) for first, text in blocks.items()}


def _is_repetitive(name: str) -> bool:
    return any(each.startswith(_REPETITIVE) for each in (name, name.partition("/")[2]))


def _order(name: str) -> list[str]:
    """It puts `@bodies/MODULE` and `@mentions/MODULE` after `MODULE`, whose words they repeat."""
    return name.split("/")[::-1]


class Blocks:
    """The rows of a file. A block is unpacked on first use."""

    def __init__(self, data: bytes, sizes: Mapping[str, int]) -> None:
        self._starts = list(map(_order, sizes))
        self._packed: list[memoryview] = []
        start = 0
        for size in sizes.values():
            self._packed.append(memoryview(data)[start : start + size])
            start += size
        self._unpacked: set[int] = set()
        self._rows: dict[str, Row] = {}

    def row(self, name: str) -> Row:
        """It is empty if no release has the table."""
        if name not in self._rows:
            if after := bisect.bisect(self._starts, _order(name)):
                self._unpack(after - 1)
            self._rows.setdefault(name, {})
        return self._rows[name]

    def names(self) -> list[str]:
        for place in range(len(self._packed)):
            self._unpack(place)
        return sorted(self._rows)

    def _unpack(self, place: int) -> None:
        if place in self._unpacked:
            return
        for text in lzma.decompress(self._packed[place]).split(b"\n")[:-1]:
            name, *cells = text.split(b"\t")
            self._rows[name.decode()] = dict(zip(map(int, cells[::2]), cells[1::2], strict=True))
        self._unpacked.add(place)


class ReleaseLines(Mapping[str, bytes]):
    """One release's line of each table, by the table's name."""

    def __init__(self, blocks: Blocks, number: int) -> None:
        self._blocks, self._number = blocks, number

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._number in self._blocks.row(name)

    def __getitem__(self, name: str) -> bytes:
        return self._blocks.row(name)[self._number]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._blocks.names() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
