"""The name by which each of a project's files is imported."""

import codecs
import contextlib
import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..._core.errors import UsageError
from .ignores import from_settings
from .manifests import package_folders
from .walk import Walk, is_project_root

_MOST_NAMESPACES = 3
_MOST_BYTES = 2_000_000
# At the start of a statement, so that one quoted within a line doesn't count.
_IMPORT = re.compile(
    rb"(?:^|[\r\n;:])[ \t]*(?:from +([\w.]+) +)?import[ (][ (\r\n]*([\w.*][\w., ]*)"
)


class Home(NamedTuple):
    """The outermost folder of a file's package."""

    folder: Path
    name: str
    """Empty if it is no package, so that its files are imported by their own names."""


class Imports(NamedTuple):
    names: frozenset[str]
    """Each absolute name that is imported, and each package on the way to it."""
    relative_in: frozenset[Path]
    """The folders that have a relative import, and those at which one starts."""


def imports_in(paths: Iterable[Path]) -> Imports:
    """By their look alone, since a file can't be scanned until its name is known."""
    names, relative_in = set[str](), set[Path]()
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(OSError), path.open("rb") as file:
            text = file.read(_MOST_BYTES).removeprefix(codecs.BOM_UTF8)
            for source, listed in set(_IMPORT.findall(text)):
                if source.startswith(b"."):
                    level = len(source) - len(source.lstrip(b"."))
                    relative_in.update(path.parents[:level])
                    continue
                for name in re.findall(rb"(?:^|, *)([\w.*]+)", listed):
                    parts = (source + b"." + name).decode().strip(".").split(".")
                    names.update(".".join(parts[: end + 1]) for end in range(len(parts)))
    return Imports(frozenset(names), frozenset(relative_in))


class Layout:
    """Only the imports tell of a namespace package, so it reads them where there may be one."""

    def __init__(self) -> None:
        self.home = functools.cache(self._home)
        self._imports_below = functools.cache(_imports_below)
        self._package_folders = functools.cache(package_folders)
        self._is_root = functools.cache(is_project_root)

    def module(self, path: Path) -> str:
        """`path` is absolute."""
        folder, name = self.home(path.parent)
        packages = [*filter(None, [name]), *path.parent.relative_to(folder).parts]
        return ".".join(
            packages if path.stem == "__init__" and packages else [*packages, path.stem]
        )

    def project_of(self, folder: Path) -> Path | None:
        return next(filter(self._is_root, (folder, *folder.parents)), None)

    def _home(self, folder: Path) -> Home:
        project = self.project_of(folder)
        mapped = self._package_folders(project) if project else {}
        for each in (folder, *folder.parents):
            if mapped.get(each):
                return Home(each, mapped[each])
        package = self._top_package(folder, mapped)
        inner = package or folder
        candidates = self._candidates(inner, mapped)
        if package and len(candidates) < 2:
            return Home(package, package.name)
        if not candidates:
            return Home(folder, "")
        if project and inner.is_relative_to(project):
            imports = self._imports_below(project)
        else:
            imports = self._imports_below(package) if package else imports_in(folder.glob("*.py"))
        if package:
            named = (each for each in candidates if _dotted(package, each) in imports.names)
            top = next(named, package)
            return Home(top, top.name)
        return self._of_plain_folder(folder, candidates, imports, is_in_a_project=bool(project))

    def _of_plain_folder(
        self, folder: Path, candidates: list[Path], imports: Imports, *, is_in_a_project: bool
    ) -> Home:
        """One without `__init__.py` is a package, or holds scripts that import their neighbours."""
        as_scripts = 0 if folder in imports.relative_in else _num_imported(folder, "", imports)
        counts = {top: _num_imported(folder, _dotted(folder, top), imports) for top in candidates}
        commonest = max(counts, key=counts.__getitem__)
        if counts[commonest] >= max(as_scripts, 1):
            return Home(commonest, commonest.name)
        # A relative import in a folder beside this one says nothing of this one.
        kin = (e for e in imports.relative_in if e in folder.parents or folder in (e, *e.parents))
        plain = (each for each in kin if not os.path.isfile(each / "__init__.py"))
        if as_scripts or not any(each.is_relative_to(candidates[0]) for each in plain):
            return Home(folder, "")
        named = (each for each in candidates if _num_imported(each, each.name, imports))
        top = next(named, candidates[0] if is_in_a_project else folder)
        return Home(top, top.name)

    def _candidates(self, inner: Path, mapped: dict[Path, str]) -> list[Path]:
        """The folders that may be its top-level package, the outermost first."""
        found: list[Path] = []
        for each in (inner, *inner.parents[:_MOST_NAMESPACES]):
            is_a_root = self._is_root(each) or each.name == "src" or each in mapped
            if is_a_root or not each.name.isidentifier():
                break
            found.insert(0, each)
        return found

    def _top_package(self, folder: Path, mapped: dict[Path, str]) -> Path | None:
        """The outermost package around a folder. Backends often lack an `__init__.py` or two."""
        top, gap = None, 0
        for each in (folder, *folder.parents):
            gap = 0 if os.path.isfile(each / "__init__.py") else gap + 1
            if gap > 2 or not each.name.isidentifier() or each in mapped:
                break
            if gap and os.path.exists(each / "pyproject.toml"):
                break
            if not gap and (self._is_root(each) or each.name == "src") and self._is_stray(each):
                break
            top = top if gap else each
        return top

    def _is_stray(self, root: Path) -> bool:
        """Whether imports start from a folder, though it has an `__init__.py`."""
        imports = self._imports_below(root)
        return _num_imported(root, "", imports) > _num_imported(root, root.name, imports)


def _imports_below(folder: Path) -> Imports:
    with contextlib.suppress(UsageError):  # an ignore file above what was named
        return imports_in(Walk(folder, from_settings(folder, [], "exclude")))
    return imports_in([])


def _dotted(folder: Path, top: Path) -> str:
    return ".".join(folder.relative_to(top.parent).parts)


def _num_imported(folder: Path, name: str, imports: Imports) -> int:
    """How many of the folder's entries are imported as if it had this name."""
    children = {each.stem for each in folder.glob("*") if each.suffix in ("", ".py")}
    children -= {"vllm"} if not name else set()
    return sum(f"{name}.{each}".lstrip(".") in imports.names for each in children)
