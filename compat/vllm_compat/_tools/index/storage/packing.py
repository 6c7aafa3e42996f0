"""A file's tables as separately compressed blocks, so that a query unpacks only what it reads."""

import functools
import lzma
from collections.abc import Iterable, Iterator, Mapping

# A table is in the block with the longest of these that starts its name. Files list their own.
_PREFIXES = (
    "",
    "@bodies/",
    "@calls/",
    "@heirs",
    "@homes",
    "@mentions/",
    "@mentions/vllm.distributed",
    "@mentions/vllm.model_executor",
    "@mentions/vllm.model_executor.models.",
    "@mentions/vllm.v1",
    "@moves",
    "vllm.",
    "vllm.benchmarks",
    "vllm.compilation",
    "vllm.distributed",
    "vllm.distributed.kv_transfer",
    "vllm.entrypoints",
    "vllm.model_executor.kernels",
    "vllm.model_executor.layers",
    "vllm.model_executor.models.",
    "vllm.models",
    "vllm.third_party",
    "vllm.tool_parsers",
    "vllm.transformers_utils",
    "vllm.v1",
    "vllm.v1.attention",
    "vllm.v1.worker",
    "vllm.vllm_flash_attn",
)
_FILTER = {"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 4, "pb": 0, "nice_len": 273}  # suits text


def compress(text: bytes) -> bytes:
    return lzma.compress(text, filters=[_FILTER])


def pack(lines: Mapping[str, bytes]) -> dict[str, bytes]:
    """Each prefix's block: an xz stream, or nothing if it has no table."""
    rows: dict[str, list[bytes]] = {prefix: [] for prefix in _PREFIXES}
    for name in sorted(lines):
        rows[_prefix_of(name, _PREFIXES)].append(name.encode() + b"\t" + lines[name] + b"\n")
    return {prefix: compress(b"".join(each)) if each else b"" for prefix, each in rows.items()}


def split_rows(text: bytes) -> dict[str, bytes]:
    pairs = (row.split(b"\t", 1) for row in text.split(b"\n") if row)
    return {name.decode(): line for name, line in pairs}


class PackedLines(Mapping[str, bytes]):
    """Each table's line by its name, unpacked on first use."""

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
