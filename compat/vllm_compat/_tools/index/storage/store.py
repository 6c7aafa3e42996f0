"""The files that hold releases: a header, then the tables in compressed blocks.

The package has one sealed file of many releases. Any other file holds one, and is named after it.
"""

import functools
import json
import lzma
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from ...base.writing import write_atomically
from ..model.facts import EXTRACTOR, HOMES, Fact, IndexDataError, Table, Tables
from ..model.symbols import is_vllm
from .old_formats import PrefixedLines, split_rows
from .packing import Blocks, ReleaseLines, compress, pack

FORMAT = 3
SUFFIX = ".api.xz"
SEALED = f"sealed{SUFFIX}"
BUNDLED = Path(__file__).parents[1] / "data"
_RELEASE = re.compile(r"\d+(\.\d+)*")


@dataclass(frozen=True, kw_only=True)
class Header:
    release: str
    previous: str | None
    """The release that this one's moves are relative to."""
    is_delta: bool
    """Whether the tables hold only what differs from `previous`."""
    uploaded: str | None = None
    requires_python: str | None = None
    digest: str | None = None
    """Of a source tree's files, to tell whether it has changed."""
    extractor: int = EXTRACTOR
    facts: tuple[str, ...] = tuple(fact.value for fact in Fact)
    """The kinds of `Fact` that the extractor wrote."""


@dataclass
class StoredRelease:
    header: Header
    lines: Mapping[str, bytes]
    path: Path | None = None
    """The file that it was read from."""
    checksum: int = 0
    """Of that file, or else of its lines."""
    _parsed: dict[str, Table | None] = field(default_factory=dict)

    @property
    def is_added(self) -> bool:
        """Whether it is a release, a build or a source tree that only this user has."""
        is_cached = self.path is not None and self.path.parent != BUNDLED
        return is_cached or self.header.digest is not None

    def table(self, name: str) -> Table | None:
        """None for a table that was dropped. In a delta, None as a value drops that key."""
        if name not in self._parsed:
            self._parsed[name] = json.loads(self.lines[name])
        return self._parsed[name]

    def homes(self) -> dict[str, list[str]]:
        """The modules in which the file starts to define each top-level name."""
        if HOMES not in self._parsed and HOMES not in self.lines:  # format 1 has no such table
            tables = ((name, json.loads(line) or {}) for name, line in self.lines.items())
            self._parsed[HOMES] = _homes(tables, {})
        return self.table(HOMES) or {}


def cache_folder() -> Path:
    return platformdirs.user_cache_path("vllm-compat") / "index"


def release_files(folder: Path) -> list[Path]:
    """Those that hold one plain release each."""
    return [path for path in folder.glob(f"*{SUFFIX}") if _RELEASE.fullmatch(release_of(path))]


def release_of(path: Path) -> str:
    return path.name.removesuffix(SUFFIX)


def encode(header: Header, tables: Tables, previous: Tables | None = None) -> StoredRelease:
    """With `previous`, keep only the differences from it."""
    before = previous or {}
    lines = {}
    for name in sorted(tables.keys() | before.keys()):
        old, new = before.get(name, {}), tables.get(name)
        if new is old:
            continue
        changes = None
        if new is not None:
            keys = sorted(new.keys() | old.keys())
            changes = {key: new.get(key) for key in keys if new.get(key) != old.get(key)}
        if changes != {}:
            lines[name] = _line(changes)
    changed = ((name, tables[name]) for name in lines if name in tables)
    lines[HOMES] = _line(_homes(changed, before))
    return StoredRelease(header, lines, checksum=zlib.crc32(b"".join(lines.values())))


def held(tables: Tables) -> StoredRelease:
    """Tables that are in memory, to be asked about as a release but never written."""
    header = Header(release="0", previous=None, is_delta=False)
    return StoredRelease(header, dict.fromkeys(tables, b""), _parsed=dict(tables))


def _line(table: Table | None) -> bytes:
    return json.dumps(table, separators=(",", ":")).encode()


def _homes(tables: Iterable[tuple[str, Table]], before: Tables) -> dict[str, list[str]]:
    def defines(table: Table, name: str) -> bool:
        return table.get(name) is not None and table[name]["k"] != "import"

    homes = defaultdict(list)
    for module, table in tables:
        if is_vllm(module):
            for name in sorted(filter(str.isidentifier, table)):
                if defines(table, name) and not defines(before.get(module, {}), name):
                    homes[name].append(module)
    return dict(homes)


def write(stored: StoredRelease, path: Path) -> None:
    _write([stored], path)


def seal(releases: Sequence[StoredRelease], folder: Path) -> None:
    """Pack the releases into the folder's sealed file, in place of their own files."""
    _write(releases, folder / SEALED)
    for each in releases:
        (folder / f"{each.header.release}{SUFFIX}").unlink(missing_ok=True)


def _write(releases: Sequence[StoredRelease], path: Path) -> None:
    blocks = pack([each.lines for each in releases])
    packed = b"".join(blocks.values())
    header = {
        "format": FORMAT,
        "releases": [asdict(each.header) for each in releases],
        "blocks": {first: len(block) for first, block in blocks.items()},
        "crc32": zlib.crc32(packed),
    }
    data = compress(json.dumps(header).encode() + b"\n") + packed
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    except OSError as error:
        raise IndexDataError(f"Can't write {path}: {error.strerror}") from None


def read(path: Path) -> StoredRelease:
    """The release in a file that holds one."""
    return read_all(path)[0]


def read_all(path: Path) -> list[StoredRelease]:
    try:
        data, first_stream = path.read_bytes(), lzma.LZMADecompressor()
        stored = functools.partial(StoredRelease, path=path, checksum=zlib.crc32(data))
        first_line, _, rows = first_stream.decompress(data).partition(b"\n")
        if not first_stream.eof:
            raise ValueError("it is cut short")
        fields = dict(json.loads(first_line))
        found = fields.pop("format")
        if found == 1:
            return [stored(Header(**fields, extractor=1, facts=()), split_rows(rows))]
        if found not in (2, FORMAT):
            raise IndexDataError(
                f"{path} has format {found}, and this vllm-compat reads up to format {FORMAT}. "
                "Upgrade vllm-compat, or delete the file."
            )
        packed, sizes = first_stream.unused_data, dict(fields.pop("blocks"))
        # Now, since the blocks are unpacked only in the middle of some question.
        if fields.pop("crc32") != zlib.crc32(packed):
            raise ValueError("its checksum is wrong")
        if found == 2:
            return [stored(_header(fields), PrefixedLines(packed, sizes.items()))]
        if not fields["releases"]:
            raise ValueError("it holds no release")
        blocks = Blocks(packed, sizes)
        return [
            stored(_header(each), ReleaseLines(blocks, number))
            for number, each in enumerate(fields["releases"])
        ]
    except (OSError, lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        remedy = f"Delete it, or run `vllm-compat index add {release_of(path)}`."
        if path.name == SEALED:
            remedy = "Install vllm-compat again."
        raise IndexDataError(f"{path} is damaged ({error}). {remedy}") from None


def _header(fields: dict[str, Any]) -> Header:
    return Header(**{**fields, "facts": tuple(fields["facts"])})
