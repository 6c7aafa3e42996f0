"""uv's default index. uv has no command or library that tells it."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..facts import IndexDataError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_NAMED_URL = re.compile(r"([\w.-]+)=(.*)")
_TRUE = ("1", "true", "t", "yes", "y", "on")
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
                    return UvIndex(str(index["url"]), str(path), index.get("name"))
        pip_sections = [(path, settings.get("pip", {})) for path, settings in files]
        for path, settings in [*pip_sections, *files]:
            if "index-url" in settings:
                return UvIndex(str(settings["index-url"]), str(path))
    except (AttributeError, KeyError, TypeError):
        raise IndexDataError("Can't read uv's settings: an index is malformed.") from None
    return None


def _files() -> Iterator[tuple[Path, Table]]:
    """The project's, the user's and the system's settings, in that order."""
    if named := os.getenv("UV_CONFIG_FILE"):
        yield Path(named), _read(Path(named))
        return
    if os.getenv("UV_NO_CONFIG", "").lower() in _TRUE:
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
