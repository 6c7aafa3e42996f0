"""Find a backend's Python files, and read them."""

import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import UsageError
from .ignores import Ignore, is_ignored
from .layout import Layout
from .walk import UNCHECKED_SUFFIXES, Walk

LARGEST_FILE_BYTES = 2_000_000
_OF_A_TEST = re.compile(r"(^|/)((tests?|testing)/|(conftest|test_\w*|\w*_test)\.py$)")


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
    is_test: bool = False
    package: Path | None = None
    """The folder of its top-level package."""


@dataclass(frozen=True)
class Files:
    sources: list[SourceFile]
    others: list[Path]
    """The notebooks and stubs among them, which aren't checked."""
    repositories: list[Path]
    """The nested ones, which aren't entered."""


def find_files(paths: list[Path], excluded: Ignore) -> Files:
    layout = Layout()
    files: dict[str, SourceFile] = {}
    others, repositories = [], []

    def add(path: Path, *, is_reported: bool) -> None:
        if path.suffix in UNCHECKED_SUFFIXES:
            if is_reported:
                others.append(path)
        elif (real := os.path.realpath(path)) not in files:
            absolute = Path(os.path.abspath(path))
            module, home = layout.module(absolute), layout.home(absolute.parent)
            within = absolute.relative_to(layout.project_of(absolute.parent) or home.folder.parent)
            is_test = bool(_OF_A_TEST.search(within.as_posix()))
            package = home.folder if home.name else None
            files[real] = SourceFile(path, module, is_reported, is_test, package)

    for path in paths:
        walk = Walk(path, excluded)
        for file in _named_by(path, walk, excluded):
            add(file, is_reported=True)
        repositories += walk.repositories
    walked = [Path(os.path.abspath(path)) for path in paths if path.is_dir()]
    for package in dict.fromkeys(each.package for each in files.values()):
        if package and not any(map(package.is_relative_to, walked)):
            for file in Walk(package, excluded):
                add(file, is_reported=False)
    return Files(list(files.values()), [*dict.fromkeys(others)], [*dict.fromkeys(repositories)])


def module_of(folder: Path) -> str:
    """The name by which a folder is imported, or will be once it is a package."""
    absolute, layout = Path(os.path.abspath(folder)), Layout()
    if layout.home(absolute.parent).name:
        return layout.module(absolute.parent / f"{absolute.name}.py")
    return layout.module(absolute / "__init__.py") if layout.home(absolute).name else absolute.name


def _named_by(path: Path, walk: Walk, excluded: Ignore) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path} doesn't exist.")
    if not path.is_dir():
        if path.suffix != ".py":
            raise UsageError(f"{path} is neither a folder nor a Python file.")
        return [] if is_ignored(path, (excluded,)) else [path]
    found = list(walk)
    if all(each.suffix in UNCHECKED_SUFFIXES for each in found):
        problem = f"There is no Python file in {path}, other than ignored ones."
        if walk.repositories:
            problem += f" To check a nested repository, such as {walk.repositories[0]}, name it."
        raise UsageError(problem)
    return found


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
