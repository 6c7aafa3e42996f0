"""Find a backend's Python files, and read them."""

import functools
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..._core.errors import UsageError

LARGEST_FILE_BYTES = 2_000_000
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")

Ignores = tuple[tuple[Path, GitIgnoreSpec], ...]


class UnreadableError(Exception):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class SourceFile:
    path: Path
    module: str
    is_reported: bool
    """False for the rest of a package of which only some files were named."""


def find_files(paths: list[Path], excluded: Ignores) -> list[SourceFile]:
    excluded = tuple((base, spec) for base, spec in excluded if len(spec))
    top_package, real_folder = functools.cache(_top_package), functools.cache(os.path.realpath)
    files: dict[str, SourceFile] = {}

    def add(path: Path, *, is_reported: bool) -> None:
        folder, name = os.path.split(os.path.abspath(path))
        real = os.path.join(real_folder(os.path.dirname(path)), name)
        real = os.path.realpath(real) if os.path.islink(real) else real
        if real not in files:
            module = _module_name(folder, name, top_package(folder))
            files[real] = SourceFile(path, module, is_reported)

    packages = []
    for path in paths:
        for file in _named_by(path, excluded):
            add(file, is_reported=True)
        folder = os.path.abspath(path if path.is_dir() else path.parent)
        if not path.is_dir() or top_package(folder) != folder:
            packages.append(top_package(folder))
    for package in dict.fromkeys(filter(None, packages)):
        for file in _walk(Path(package), excluded):
            add(file, is_reported=False)
    return list(files.values())


def _named_by(path: Path, excluded: Ignores) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path} doesn't exist.")
    if not path.is_dir():
        if path.suffix != ".py":
            raise UsageError(f"{path} is neither a folder nor a Python file.")
        return [] if _is_ignored(path, excluded) else [path]
    found = list(_walk(path, excluded))
    if not found:
        raise UsageError(f"There is no Python file in {path}, other than ignored ones.")
    return found


def _walk(root: Path, excluded: Ignores) -> Iterator[Path]:
    absolute = Path(os.path.abspath(root))
    repository = next((each for each in absolute.parents if (each / ".git").exists()), None)
    above = absolute.parents[: absolute.parents.index(repository) + 1] if repository else ()
    inherited = tuple(each for folder in above for each in _gitignore(folder))
    if _is_ignored(absolute, inherited):  # the user named it all the same
        inherited = ()
    pending, seen = [(root, excluded + inherited)], set()
    while pending:
        folder, ignores = pending.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        ignores += _gitignore(Path(os.path.abspath(folder)))
        try:
            children = sorted(folder.iterdir())
        except OSError:
            yield folder  # so that it is reported as unreadable
            continue
        for path in children:
            if path.name.startswith(".") or _is_ignored(path, ignores):
                continue
            if path.is_dir():
                if not _is_foreign(path):
                    pending.insert(0 if path.is_symlink() else len(pending), (path, ignores))
            elif path.suffix == ".py":
                yield path


def _is_foreign(folder: Path) -> bool:
    is_vllm = folder.name == "vllm" and (folder / "envs.py").exists()
    is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return is_vllm or is_environment or folder.name in _SKIPPED_FOLDERS


def _gitignore(folder: Path) -> Ignores:
    if not os.path.isfile(folder / ".gitignore"):
        return ()
    try:
        lines = (folder / ".gitignore").read_text("utf-8-sig", "surrogateescape").splitlines()
        return ((folder, GitIgnoreSpec.from_lines(lines)),)
    except (OSError, ValueError) as error:
        raise UsageError(f"Can't read {folder / '.gitignore'}: {error}") from None


def _is_ignored(path: Path, ignores: Ignores) -> bool:
    if not ignores:
        return False
    absolute, suffix = Path(os.path.abspath(path)), "/" if path.is_dir() else ""
    return any(
        absolute.is_relative_to(base) and spec.match_file(f"{absolute.relative_to(base)}{suffix}")
        for base, spec in ignores
    )


def _top_package(folder: str) -> str | None:
    """The outermost package around a folder. Backends often leave out an `__init__.py` or two."""
    top, gap = None, 0
    for each in (Path(folder), *Path(folder).parents):
        gap = 0 if os.path.isfile(each / "__init__.py") else gap + 1
        if (
            gap > 2
            or not each.name.isidentifier()
            or (gap and os.path.exists(each / "pyproject.toml"))
        ):
            break
        top = top if gap else str(each)
    return top


def _module_name(folder: str, file: str, top_package: str | None) -> str:
    stem = os.path.splitext(file)[0]
    if top_package is None:
        return stem
    parts = folder.removeprefix(os.path.dirname(top_package)).strip(os.sep).split(os.sep)
    return ".".join(parts if stem == "__init__" else [*parts, stem])


def read_source(path: Path) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            os.listdir(path)  # which raises the reason that it couldn't be walked
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("it isn't a regular file")
        if status.st_size > LARGEST_FILE_BYTES:
            raise UnreadableError(f"it is larger than the limit of {LARGEST_FILE_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(str(error.strerror).lower()) from None
