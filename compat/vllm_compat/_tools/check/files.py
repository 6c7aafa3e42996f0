"""Find a backend's Python files, and read them."""

import contextlib
import functools
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import UsageError
from .ignores import Ignore, gitignore, ignores_above, is_ignored

LARGEST_FILE_BYTES = 2_000_000
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_PROJECT_MARKS = ("pyproject.toml", "setup.py", ".git")
_UNCHECKED_SUFFIXES = (".ipynb", ".pyi")
_MOST_NAMESPACES = 3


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


@dataclass(frozen=True)
class Files:
    sources: list[SourceFile]
    others: list[Path]
    """The notebooks and stubs among them, which aren't checked."""


def find_files(paths: list[Path], excluded: Ignore) -> Files:
    top_package, real_folder = functools.cache(_top_package), functools.cache(os.path.realpath)
    import_root = functools.cache(_import_root)
    files: dict[str, SourceFile] = {}
    others = []

    def add(path: Path, *, is_reported: bool) -> None:
        folder, name = os.path.split(os.path.abspath(path))
        real = os.path.join(real_folder(os.path.dirname(path)), name)
        real = os.path.realpath(real) if os.path.islink(real) else real
        if path.suffix in _UNCHECKED_SUFFIXES:
            if is_reported:
                others.append(path)
        elif real not in files:
            package = top_package(folder)
            module = _module_name(folder, name, import_root(package) if package else folder)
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
    return Files(list(files.values()), list(dict.fromkeys(others)))


def module_of(folder: Path) -> str:
    """The name by which a folder is imported, or will be once it is a package."""
    absolute = os.path.abspath(folder)
    package = _top_package(os.path.dirname(absolute)) or absolute
    return _module_name(absolute, "__init__.py", _import_root(package))


def _named_by(path: Path, excluded: Ignore) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path} doesn't exist.")
    if not path.is_dir():
        if path.suffix != ".py":
            raise UsageError(f"{path} is neither a folder nor a Python file.")
        return [] if is_ignored(path, (excluded,)) else [path]
    found = list(_walk(path, excluded))
    if all(each.suffix in _UNCHECKED_SUFFIXES for each in found):
        raise UsageError(f"There is no Python file in {path}, other than ignored ones.")
    return found


def _walk(root: Path, excluded: Ignore) -> Iterator[Path]:
    pending, seen = [(root, ignores_above(root))], set()
    while pending:
        folder, ignores = pending.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        ignores += gitignore(folder)
        try:
            children = sorted(folder.iterdir())
        except OSError:
            yield folder  # so that it is reported as unreadable
            continue
        for path in children:
            if path.name.startswith(".") or is_ignored(path, (*ignores, excluded)):
                continue
            if path.is_dir():
                if not _is_foreign(path):
                    pending.insert(0 if path.is_symlink() else len(pending), (path, ignores))
            elif path.suffix in (".py", *_UNCHECKED_SUFFIXES):
                yield path


def _is_foreign(folder: Path) -> bool:
    is_vllm = folder.name == "vllm" and (folder / "envs.py").exists()
    is_vllm &= not folder.with_name("__init__.py").exists()  # or it is the backend's own
    is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return is_vllm or is_environment or folder.name in _SKIPPED_FOLDERS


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


def _import_root(package: str) -> str:
    """The folder that imports start from. Only the imports tell of a namespace package."""
    roots, spellings = [], []
    for folder in Path(package).parents[:_MOST_NAMESPACES]:
        is_a_project = any((folder / mark).exists() for mark in _PROJECT_MARKS)
        if is_a_project or folder.name == "src" or not folder.name.isidentifier():
            break
        roots.append(folder.parent)
        spellings.append(".".join(Path(package).relative_to(folder.parent).parts))
    if spellings:
        wanted = re.compile(
            os.fsencode(rf"(?:from|import) +({'|'.join(map(re.escape, spellings))})\b")
        )
        for path in sorted(Path(package).rglob("*.py")):
            with contextlib.suppress(UnreadableError):
                if found := wanted.search(read_source(path)):
                    return str(roots[spellings.index(os.fsdecode(found[1]))])
    return os.path.dirname(package)


def _module_name(folder: str, file: str, root: str) -> str:
    stem, packages = os.path.splitext(file)[0], Path(folder).relative_to(root).parts
    return ".".join(packages if stem == "__init__" and packages else [*packages, stem])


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
