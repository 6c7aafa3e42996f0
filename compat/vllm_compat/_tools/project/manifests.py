"""Each list of requirements in a project's folder, and what it is for."""

import configparser
import contextlib
import enum
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from ..._core.errors import UsageError
from .requirements import DISTRIBUTIONS, Listing, read_text
from .setup_script import SetupScript

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

UNREADABLE = (OSError, ValueError, AttributeError, TypeError, configparser.Error)
_FOR_DEVELOPERS = re.compile(
    r"(dev|develop|development|tests?|testing|lint|docs?|ci|typing)([-_].*)?"
)


class Role(enum.IntEnum):
    """In order of rank."""

    REQUIRED = enum.auto()
    EXTRA = enum.auto()
    METADATA = enum.auto()
    UNCOMPILED = enum.auto()
    REQUIREMENTS = enum.auto()
    DEVELOPMENT = enum.auto()
    OTHER_FILE = enum.auto()
    MENTION = enum.auto()


class Entry(NamedTuple):
    role: Role
    manifest: Path
    listing: Listing


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def read_ini(path: Path) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string("\n".join(read_text(path).splitlines()), path.name)
    return parser


def entries_in(folder: Path, checked: Path) -> Iterator[Entry]:
    """`checked` is at or below the folder."""
    others = sorted([*folder.glob("requirements*.txt"), *folder.glob("requirements/*.txt")])
    readers: list[tuple[Path, Callable[[Path], Iterator[tuple[Role, Listing]]]]] = [
        (folder / "pyproject.toml", _of_pyproject),
        (folder / "setup.py", _of_setup_script),
        (folder / "setup.cfg", _of_setup_settings),
        *((path, _of_metadata) for path in _metadata_files(folder, checked)),
        *((path, _of_requirements) for path in (folder / "requirements.in", *others)),
    ]
    for path, read in readers:
        try:
            if os.path.isfile(path):
                yield from (Entry(role, path, listing) for role, listing in read(path))
        except UNREADABLE as error:
            raise UsageError(f"Can't read {path}: {_cause(error)}") from None


def files_read_in(folder: Path) -> set[str]:
    """The real path of each file that bears on the folder's range."""
    manifests = (folder / name for name in ("pyproject.toml", "setup.py", "setup.cfg"))
    included = (path for each in entries_in(folder, folder) for path in each.listing.files)
    return {*map(os.path.realpath, manifests), *included}


def _cause(error: Exception) -> str:
    """configparser quotes the line, which may hold a password."""
    if isinstance(error, configparser.ParsingError):
        line = getattr(error, "lineno", None) or error.errors[0][0]
        return f"line {line} is neither a section nor a setting in one."
    return str(error)


def _extra(name: str) -> Role:
    return Role.DEVELOPMENT if _FOR_DEVELOPERS.fullmatch(name.lower()) else Role.EXTRA


def _of_requirements(path: Path) -> Iterator[tuple[Role, Listing]]:
    roles = {"requirements.in": Role.UNCOMPILED, "requirements.txt": Role.REQUIREMENTS}
    is_other = path.parent.name == "requirements" or path.name not in roles
    yield Role.OTHER_FILE if is_other else roles[path.name], Listing.in_files([path])


def _of_pyproject(path: Path) -> Iterator[tuple[Role, Listing]]:
    document = read_toml(path)
    project, tools = document.get("project", {}), document.get("tool", {})

    def listed(lines: list[str]) -> Listing:
        if not isinstance(lines, list):
            raise TypeError("requirements must be a list of strings.")
        return Listing.of(lines, path)

    def in_files(names: str | list[str]) -> Listing:
        names = [names] if isinstance(names, str) else names
        return Listing.in_files(path.parent / each for each in names)

    yield Role.REQUIRED, (required := listed(project.get("dependencies", [])))
    for name, lines in project.get("optional-dependencies", {}).items():
        yield _extra(name), listed(lines)

    dynamic = tools.get("setuptools", {}).get("dynamic", {})
    yield Role.REQUIRED, in_files(dynamic.get("dependencies", {}).get("file", []))
    for name, table in dynamic.get("optional-dependencies", {}).items():
        yield _extra(name), in_files(table.get("file", []))
    hook = tools.get("hatch", {}).get("metadata", {}).get("hooks", {}).get("requirements_txt", {})
    yield Role.REQUIRED, in_files(hook.get("files", hook.get("filename", [])))
    for name, names in hook.get("optional-dependencies", {}).items():
        yield _extra(name), in_files(names)

    for group in document.get("dependency-groups", {}).values():
        yield Role.DEVELOPMENT, listed([line for line in group if isinstance(line, str)])

    poetry = tools.get("poetry", {})
    # Beside the standard table, Poetry's own only steers its lock file.
    role = Role.DEVELOPMENT if required.lines else Role.REQUIRED
    yield from ((role, each) for each in _of_poetry(poetry.get("dependencies", {}), path))
    groups = [each.get("dependencies", {}) for each in poetry.get("group", {}).values()]
    for table in (*groups, poetry.get("dev-dependencies", {})):
        yield from ((Role.DEVELOPMENT, each) for each in _of_poetry(table, path))


def _of_poetry(table: dict[str, Any], path: Path) -> Iterator[Listing]:
    """One for each alternative."""
    for name, value in table.items():
        if canonicalize_name(name) not in DISTRIBUTIONS:
            yield Listing.of([name], path)
            continue
        for each in value if isinstance(value, list) else [value]:
            yield from (Listing.of([name + rest], path) for rest in _poetry_specifiers(each))


def _poetry_specifiers(wanted: Any) -> list[str]:
    from poetry.core.constraints.version import parse_constraint  # slow to import

    if isinstance(wanted, dict):
        if "git" in wanted:
            return [f" @ git+https://host/vllm@{wanted.get('tag', wanted.get('rev', ''))}"]
        if location := wanted.get("url", wanted.get("path")):
            return [f" @ file:///{location}"]
        wanted = wanted.get("version", "*")
    with contextlib.suppress(ValueError):
        if texts := [str(each) for each in parse_constraint(str(wanted)).flatten()]:
            return [f"=={each}" if each[0].isdigit() else each.lstrip("*") for each in texts]
    return [f" {wanted}"]  # which is then named as a doubt


def _of_setup_script(path: Path) -> Iterator[tuple[Role, Listing]]:
    try:
        script = SetupScript(path)
        yield from ((Role.REQUIRED, each) for each in script.required())
        yield from ((_extra(name), each) for name, each in script.extras())
        yield from ((Role.MENTION, each) for each in script.mentioned())
    except (SyntaxError, ValueError, RecursionError):
        if "vllm" in read_text(path).lower():
            listing = Listing()
            listing.doubt(path, "it isn't valid Python")
            yield Role.REQUIRED, listing


def _of_setup_settings(path: Path) -> Iterator[tuple[Role, Listing]]:
    parser = read_ini(path)

    def listed(value: str) -> Listing:
        """As setuptools splits it."""
        if value.strip().startswith("file:"):
            names = value.strip().removeprefix("file:").split(",")
            return Listing.in_files(path.parent / each.strip() for each in names)
        return Listing.of(value.splitlines() if "\n" in value else value.split(";"), path)

    for key in ("install_requires", "install-requires"):
        yield Role.REQUIRED, listed(parser.get("options", key, fallback=""))
    for key in ("setup_requires", "tests_require"):
        yield Role.DEVELOPMENT, listed(parser.get("options", key, fallback=""))
    if parser.has_section("options.extras_require"):
        for name, value in parser.items("options.extras_require"):
            yield _extra(name), listed(value)


def _metadata_files(folder: Path, checked: Path) -> list[Path]:
    """An unpacked wheel's, or among many, that of the wheel that holds the checked package."""
    found = sorted(folder.glob("*.dist-info"))
    if len(found) > 1:
        start = "\n" + "".join(checked.relative_to(folder).parts[:1]) + "/"
        records = (each / "RECORD" for each in found if (each / "RECORD").is_file())
        found = [each.parent for each in records if start in "\n" + read_text(each)]
    return [*(each / "METADATA" for each in found), folder / "PKG-INFO"]


def _of_metadata(path: Path) -> Iterator[tuple[Role, Listing]]:
    import email  # slow to import

    lines = email.message_from_string(read_text(path)).get_all("Requires-Dist", [])
    roles = {
        line: _extra("".join(re.findall(r"extra *== *.([\w.-]+)", line)[:1])) for line in lines
    }
    yield Role.METADATA, Listing.of((e for e in lines if roles[e] is Role.EXTRA), path)
    yield Role.DEVELOPMENT, Listing.of((e for e in lines if roles[e] is not Role.EXTRA), path)


def package_folders(folder: Path) -> dict[Path, str]:
    """The package that setuptools' `package-dir` makes of a folder. Empty if it holds them."""
    named: dict[str, str] = {}
    with contextlib.suppress(*UNREADABLE, SyntaxError, RecursionError):
        if os.path.isfile(folder / "setup.py"):
            named |= SetupScript(folder / "setup.py").package_folders()
    with contextlib.suppress(*UNREADABLE):
        if os.path.isfile(folder / "setup.cfg"):
            text = read_ini(folder / "setup.cfg").get("options", "package_dir")
            pairs = (each.partition("=") for each in re.split("[\n,]", text) if "=" in each)
            named |= {name.strip(): path.strip() for name, _, path in pairs}
    with contextlib.suppress(*UNREADABLE, KeyError):
        if os.path.isfile(folder / "pyproject.toml"):
            named |= read_toml(folder / "pyproject.toml")["tool"]["setuptools"]["package-dir"]
    return {Path(os.path.normpath(folder / str(path))): str(name) for name, path in named.items()}
