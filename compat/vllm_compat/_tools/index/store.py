"""The file that holds one release: a header line, then one line for each table, compressed."""

import contextlib
import json
import lzma
import os
import re
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..._core.folders import user_cache
from .facts import IndexDataError, Table, Tables

FORMAT = 1
SUFFIX = ".api.xz"
BUNDLED = Path(__file__).with_name("data")
_FILTER = {"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 4, "pb": 0, "nice_len": 273}  # suits text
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


@dataclass
class StoredRelease:
    header: Header
    lines: dict[str, bytes]
    _parsed: dict[str, Table | None] = field(default_factory=dict)

    def table(self, name: str) -> Table | None:
        """None for a table that was dropped. In a delta, None as a value drops that key."""
        if name not in self._parsed:
            self._parsed[name] = json.loads(self.lines[name])
        return self._parsed[name]


def cache_folder() -> Path:
    return user_cache() / "index"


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
            lines[name] = json.dumps(changes, separators=(",", ":")).encode()
    return StoredRelease(header, lines)


def write(stored: StoredRelease, path: Path) -> None:
    """Replace the file in one step, so that no reader or other writer sees a part of it."""
    header = json.dumps({"format": FORMAT, **asdict(stored.header)}).encode()
    rows = [header, *(name.encode() + b"\t" + line for name, line in stored.lines.items())]
    data = lzma.compress(b"\n".join(rows), filters=[_FILTER])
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
        first, *rows = lzma.decompress(path.read_bytes()).split(b"\n")
        facts = dict(json.loads(first))
        if (found := facts.pop("format")) != FORMAT:
            raise IndexDataError(
                f"{path} has format {found}, and this vllm-compat reads format {FORMAT}. "
                "Upgrade vllm-compat, or delete the file."
            )
        pairs = (row.split(b"\t", 1) for row in rows)
        return StoredRelease(Header(**facts), {name.decode(): line for name, line in pairs})
    except (OSError, lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise IndexDataError(
            f"{path} is damaged ({error}). Delete it, or run `vllm-compat index add {release}`."
        ) from None
