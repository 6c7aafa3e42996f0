"""Why a file isn't to be edited, or can't import this library."""

import ast
import os
import stat
from pathlib import Path

from ..ask.document import Document
from ..model.knowledge.calls import LIBRARY
from . import syntax

_SIGNS_OF_A_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", ".git")


def obstacle_to_editing(path: Path, document: Document) -> str:
    """Empty if there is none."""
    if not document.is_lossless:
        return "its encoding would change other bytes"
    if not path.exists():
        return ""  # a copy that `vendor` has yet to write
    if _leads_out(Path(os.path.abspath(path))):
        return "a link leads to it, out of the project"
    status = path.stat()
    if not status.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
        return "it is read-only"
    if not os.access(path.resolve().parent, os.W_OK):
        return "its folder is read-only"
    return "it has another hard link" if status.st_nlink > 1 else ""


def _leads_out(path: Path) -> bool:
    for link in filter(Path.is_symlink, [path, *path.parents]):
        home = _project_around(link)
        if home is not None and not path.resolve().is_relative_to(home.resolve()):
            return True
    return False


def _project_around(path: Path) -> Path | None:
    for folder in path.parents:
        if any((folder / name).exists() for name in _SIGNS_OF_A_PROJECT):
            return folder
    return Path.cwd() if path.is_relative_to(Path.cwd()) else None


def obstacle_to_the_library(top_package: Path, document: Document) -> str:
    """`top_package` is the folder of the file's outermost package, or else the file's."""
    if has_its_own_namesake(document):
        return f"this file has another {LIBRARY}"
    folder = Path(os.path.abspath(top_package))
    on_the_path = folder.parent if (folder / "__init__.py").exists() else folder
    for each in filter(None, [on_the_path, _project_around(folder / "__init__.py")]):
        for file in (each / f"{LIBRARY}.py", each / LIBRARY / "__init__.py"):
            is_the_library = (each / LIBRARY / "_exports.py").exists()
            if file.exists() and not is_the_library:
                return f"{os.path.relpath(file)} hides the library"
    return ""


def has_its_own_namesake(document: Document) -> bool:
    """Whether it binds the library's name other than by importing the library."""
    if LIBRARY not in document.text:
        return False
    nodes = list(ast.walk(document.tree))
    plain = [
        a for each in nodes if isinstance(each, ast.Import) for a in each.names if not a.asname
    ]
    return any(syntax.bound_name(each) == LIBRARY and each not in plain for each in nodes)
