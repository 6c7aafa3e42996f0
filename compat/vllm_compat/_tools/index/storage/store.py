"""The file that holds one release: a header, then one line for each table, compressed."""

import contextlib
import json
import lzma
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs

from ..model.facts import EXTRACTOR, HOMES, Fact, IndexDataError, Table, Tables
from ..model.symbols import is_vllm
from .packing import PackedLines, compress, pack, split_rows

FORMAT = 2
SUFFIX = ".api.xz"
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
    _parsed: dict[str, Table | None] = field(default_factory=dict)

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
    return [path for path in folder.glob(f"*{SUFFIX}") if _RELEASE.fullmatch(release_of(path))]


def release_of(path: Path) -> str:
    return path.name.removesuffix(SUFFIX)


def encode(header: Header, tables: Tables, previous: Tables | None = None) -> StoredRelease:
    """With `previous`, keep only the differences from it."""
    before = previous or {}
    lines = {}
    for name in sorted(tables.keys() | before.keys()):
        old, new = before.get(name, {}), tables.get(name)
        changes = None
        if new is not None:
            keys = sorted(new.keys() | old.keys())
            changes = {key: new.get(key) for key in keys if new.get(key) != old.get(key)}
        if changes != {}:
            lines[name] = _line(changes)
    lines[HOMES] = _line(_homes(sorted(tables.items()), before))
    return StoredRelease(header, lines)


def held(tables: Tables) -> StoredRelease:
    """Tables that are in memory, to be asked about as a release but never written."""
    header = Header(release="0", previous=None, is_delta=False)
    return StoredRelease(header, dict.fromkeys(tables, b""), dict(tables))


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
    """Replace the file in one step, so that no reader or other writer sees a part of it."""
    import tempfile  # slow to import, and most commands write nothing

    blocks = pack(stored.lines)
    packed = b"".join(blocks.values())
    header = {
        "format": FORMAT,
        **asdict(stored.header),
        "blocks": {prefix: len(block) for prefix, block in blocks.items()},
        "crc32": zlib.crc32(packed),
    }
    data = compress(json.dumps(header).encode() + b"\n") + packed
    temporary = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            temporary = Path(file.name)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.chmod(0o644)
        temporary.replace(path)
    except OSError as error:
        raise IndexDataError(f"Can't write {path}: {error.strerror}") from None
    finally:
        if temporary is not None:
            with contextlib.suppress(OSError):
                temporary.unlink()


def read(path: Path) -> StoredRelease:
    release = release_of(path)
    try:
        first_stream = lzma.LZMADecompressor()
        first_line, _, rows = first_stream.decompress(path.read_bytes()).partition(b"\n")
        if not first_stream.eof:
            raise ValueError("it is cut short")
        fields = dict(json.loads(first_line))
        found = fields.pop("format")
        if found == 1:
            return StoredRelease(Header(**fields, extractor=1, facts=()), split_rows(rows))
        if found != FORMAT:
            raise IndexDataError(
                f"{path} has format {found}, and this vllm-compat reads up to format {FORMAT}. "
                "Upgrade vllm-compat, or delete the file."
            )
        # Now, since the blocks are unpacked only in the middle of some question.
        if fields.pop("crc32") != zlib.crc32(first_stream.unused_data):
            raise ValueError("its checksum is wrong")
        lines = PackedLines(first_stream.unused_data, dict(fields.pop("blocks")).items())
        fields["facts"] = tuple(fields["facts"])
        return StoredRelease(Header(**fields), lines)
    except (OSError, lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise IndexDataError(
            f"{path} is damaged ({error}). Delete it, or run `vllm-compat index add {release}`."
        ) from None
