"""The entry points of vLLM's that the project in a folder declares."""

import json
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from ..._core.errors import UsageError
from ..installed.plugins import Plugin
from ..project.manifests import UNREADABLE, read_ini, read_toml


def declared_plugins(folder: Path) -> list[Plugin]:
    """By its own files, or else by what installing it has left, as for a `setup.py`."""
    folder = folder.resolve()
    try:
        for read in (_of_pyproject, _of_setup_settings, _of_installed):
            if found := {each for each in read(folder) if each.group.startswith("vllm.")}:
                return sorted(found)
    except UNREADABLE:
        raise UsageError(f"Can't read the entry points of the project in {folder}.") from None
    return []


def _of_pyproject(folder: Path) -> Iterator[Plugin]:
    if not (folder / "pyproject.toml").is_file():
        return
    document = read_toml(folder / "pyproject.toml")
    standard = document.get("project", {}).get("entry-points", {})
    poetrys = document.get("tool", {}).get("poetry", {}).get("plugins", {})
    for group, points in {**poetrys, **standard}.items():
        yield from (Plugin(group, name, str(target)) for name, target in points.items())


def _of_setup_settings(folder: Path) -> Iterator[Plugin]:
    if not (folder / "setup.cfg").is_file():
        return
    parser = read_ini(folder / "setup.cfg")
    if parser.has_section("options.entry_points"):
        for group, lines in parser.items("options.entry_points"):
            for name, equals, target in (line.partition("=") for line in lines.splitlines()):
                if equals:
                    yield Plugin(group, name.strip(), target.strip())


def _of_installed(folder: Path) -> Iterator[Plugin]:
    beside = metadata.distributions(path=[str(folder), str(folder / "src")])
    name = _project_name(folder)
    installed = (e for e in metadata.distributions() if _is_of(e, folder, name))
    has_manifest = any((folder / e).is_file() for e in ("pyproject.toml", "setup.py", "setup.cfg"))
    for distribution in (*beside, *installed) if has_manifest else ():
        yield from (Plugin(e.group, e.name, e.value) for e in distribution.entry_points)


def _project_name(folder: Path) -> str:
    if not (folder / "pyproject.toml").is_file():
        return ""
    return canonicalize_name(
        read_toml(folder / "pyproject.toml").get("project", {}).get("name", "")
    )


def _is_of(distribution: metadata.Distribution, folder: Path, name: str) -> bool:
    if not any(each.group.startswith("vllm.") for each in distribution.entry_points):
        return False
    if name and canonicalize_name(distribution.name) == name:
        return True
    origin = urlsplit(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
    return origin.scheme == "file" and Path(unquote(origin.path)).resolve() == folder
