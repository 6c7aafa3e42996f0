"""The Python files below a folder, less what is ignored or someone else's."""

import os
from collections.abc import Iterator
from pathlib import Path

from .ignores import Ignore, gitignore, ignored_by_git, ignores_above, is_ignored, repository_of

UNCHECKED_SUFFIXES = (".ipynb", ".pyi")
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")


class Walk:
    def __init__(self, root: Path, excluded: Ignore) -> None:
        self._root, self._excluded = root, excluded
        self.repositories: list[Path] = []
        """The nested ones that it has passed by."""

    def __iter__(self) -> Iterator[Path]:
        by_git = ignored_by_git(self._root)
        # Patterns stand in for git where it can't answer: outside a repository, and behind a link.
        pending = [(self._root, ignores_above(self._root) if by_git is None else None)]
        seen = set()
        while pending:
            folder, ignores = pending.pop()
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            if ignores is not None:
                ignores += gitignore(folder)
            try:
                children = sorted(folder.iterdir())
            except OSError:
                yield folder  # so that it is reported as unreadable
                continue
            for path in children:
                is_folder = os.path.isdir(path)
                if not is_folder and path.suffix not in (".py", *UNCHECKED_SUFFIXES):
                    continue
                if path.name.startswith(".") or path in (by_git or ()):
                    continue
                if is_ignored(path, (*(ignores or ()), self._excluded)):
                    continue
                if is_folder and _is_foreign(path):
                    continue
                if self._is_in_nested_repository(path):
                    self.repositories.append(path)
                elif not is_folder:
                    yield path
                elif path.is_symlink():
                    pending.insert(0, (path, ignores_above(path) if ignores is None else ignores))
                else:
                    pending.append((path, ignores))

    def _is_in_nested_repository(self, path: Path) -> bool:
        if not path.is_symlink():
            return os.path.exists(path / ".git")
        root = Path(os.path.realpath(self._root))
        own, other = repository_of(root), repository_of(Path(os.path.realpath(path)))
        return other is not None and other != own and other.is_relative_to(own or root)


def is_project_root(folder: Path) -> bool:
    marks = [mark for mark in _PROJECT_MARKS if os.path.exists(folder / mark)]
    is_only_a_module = marks == ["setup.py"] and os.path.exists(folder / "__init__.py")
    return bool(marks) and not is_only_a_module


def _is_foreign(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return is_environment or folder.name in _SKIPPED_FOLDERS or _is_vllm(folder)


def _is_vllm(folder: Path) -> bool:
    """A backend may have a `vllm/envs.py` of its own, inside a package or a namespace."""
    if folder.name != "vllm" or not os.path.exists(folder / "envs.py"):
        return False
    parent = Path(os.path.abspath(folder)).parent
    if os.path.exists(parent / "__init__.py"):
        return False
    is_in_a_namespace = not is_project_root(parent) and any(map(is_project_root, parent.parents))
    return not is_in_a_namespace or os.path.exists(folder / "sampling_params.py")
