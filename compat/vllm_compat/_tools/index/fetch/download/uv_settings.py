"""uv's default index, and how it may be reached. uv has no command or library that tells it."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...model.facts import IndexDataError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_NAMED_URL = re.compile(r"([\w.-]+)=(.*)")
TRUE = ("1", "true", "t", "yes", "y", "on")
_SYSTEM_FOLDER = "/etc"

Table = dict[str, Any]


@dataclass(frozen=True)
class UvIndex:
    url: str = field(repr=False)
    origin: str
    name: str | None = None
    """It selects the variables that hold the credentials."""


def index_in_environment() -> UvIndex | None:
    if value := os.getenv("UV_DEFAULT_INDEX"):
        if named := _NAMED_URL.fullmatch(value):
            return UvIndex(named[2], "UV_DEFAULT_INDEX", name=named[1])
        return UvIndex(value, "UV_DEFAULT_INDEX")
    if value := os.getenv("UV_INDEX_URL"):
        return UvIndex(value, "UV_INDEX_URL")
    return None


def index_in_files() -> UvIndex | None:
    """As for `uv pip install`: an `index` marked as the default in any file, else `index-url`."""
    try:
        files = list(_files())
        for path, settings in files:
            for index in settings.get("index", []):
                if index.get("default"):
                    return UvIndex(_located(index["url"], path), str(path), index.get("name"))
        for path, settings in _with_pip_sections(files):
            if "index-url" in settings:
                return UvIndex(_located(settings["index-url"], path), str(path))
    except (AttributeError, KeyError, TypeError):
        raise IndexDataError("Can't read uv's settings: an index is malformed.") from None
    return None


def no_index_by() -> str | None:
    """The file that turns `no-index` on. uv has no variable for it."""
    return _turned_on_by("no-index", _with_pip_sections(list(_files())))


def offline_by() -> str | None:
    if value := os.getenv("UV_OFFLINE"):
        return "UV_OFFLINE" if value.lower() in TRUE else None
    path = _turned_on_by("offline", list(_files()))
    return path and f"`offline` in {path}"


def insecure_hosts() -> list[str]:
    """As `host` or `host:port`. uv also takes a URL."""
    hosts = os.getenv("UV_INSECURE_HOST", "").split()
    for path, settings in _files():
        listed = settings.get("allow-insecure-host", [])
        if not isinstance(listed, list):
            raise IndexDataError(f"Can't read {path}: `allow-insecure-host` is not a list.")
        hosts += map(str, listed)
    return [each.lower().removeprefix("https://").partition("/")[0] for each in hosts]


def _turned_on_by(key: str, files: list[tuple[Path, Table]]) -> str | None:
    for path, settings in files:
        if key in settings:
            return str(path) if settings[key] is True else None
    return None


def _with_pip_sections(files: list[tuple[Path, Table]]) -> list[tuple[Path, Table]]:
    """For `uv pip`, any file's `[pip]` comes before the top of every file."""
    sections = [(path, settings.get("pip")) for path, settings in files]
    return [(path, table) for path, table in [*sections, *files] if isinstance(table, dict)]


def _located(url: object, file: Path) -> str:
    """A relative path starts from the file that gives it."""
    folder = file.parent / str(url)
    return str(folder) if os.path.isdir(folder) else str(url)


def _files() -> Iterator[tuple[Path, Table]]:
    """The project's, the user's and the system's settings, in that order."""
    if named := os.getenv("UV_CONFIG_FILE"):
        yield Path(named), _read(Path(named))
        return
    if os.getenv("UV_NO_CONFIG", "").lower() in TRUE:
        return
    if project := _project_file():
        yield project
    user = [os.getenv("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")]
    system = [*(os.getenv("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), _SYSTEM_FOLDER]
    for folders in (user, system):
        paths = (Path(folder, "uv/uv.toml") for folder in folders)
        if path := next(filter(os.path.isfile, paths), None):
            yield path, _read(path)


def _project_file() -> tuple[Path, Table] | None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if os.path.isfile(path := folder / "uv.toml"):
            return path, _read(path)
        path = folder / "pyproject.toml"
        with contextlib.suppress(IndexDataError, KeyError):  # absent, broken or not about uv
            return path, _read(path)["tool"]["uv"]
    return None


def _read(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except OSError as error:
        raise IndexDataError(f"Can't read {path}: {error.strerror}.") from None
    except ValueError:  # its text may quote the file
        raise IndexDataError(f"Can't read {path}: it is not valid TOML.") from None
