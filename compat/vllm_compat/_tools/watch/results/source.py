"""The watched code as it is today, which may have been edited since a record was made."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..model.roots import Roots, root_of
from ..model.sites import Function, Guard, sites_in
from .reads import Read, reads_in


@dataclass(frozen=True)
class File:
    path: Path
    tree: ast.Module
    sites: list[Function | Guard]


class Source:
    def __init__(self, roots: Roots) -> None:
        self._files = dict(_parsed(roots))
        self._functions: dict[str, list[Function]] = {}
        self.guards: dict[str, Guard] = {}
        for file in self._files.values():
            for site in file.sites:
                if isinstance(site, Guard):
                    self.guards[site.key] = site
                elif not isinstance(site.node, ast.Lambda):  # which has no name to go by
                    self._functions.setdefault(site.key, []).append(site)

    def path_of(self, key: str) -> Path:
        return self._files[key.partition(":")[0]].path

    def function(self, key: str) -> Function | None:
        """Also if it has moved to another file. Of several definitions, the last."""
        if key in self._functions:
            return self._functions[key][-1]
        name = key.partition(":")[2]
        keys = [e for e in self._functions if e.endswith(f":{name}") and root_of(e) == root_of(key)]
        return self._functions[keys[0]][-1] if len(keys) == 1 else None

    def guard(self, key: str) -> Guard | None:
        """Also if it has gained or lost some imports, or moved to another file."""
        if key in self.guards:
            return self.guards[key]
        file, scope, names = _parts(key)
        alike = [
            guard
            for other, guard in self.guards.items()
            if root_of(other) == root_of(key)
            and _parts(other)[1] == scope
            and _parts(other)[2] & names
        ]
        alike = [each for each in alike if _parts(each.key)[0] == file] or alike
        return alike[0] if len(alike) == 1 else None

    def reads(self) -> Iterator[tuple[str, Read]]:
        """Each with its file's name."""
        for name, file in self._files.items():
            yield from ((name, each) for each in sorted(reads_in(file.tree), key=lambda e: e.line))

    def function_at(self, file: str, line: int) -> str | None:
        """The key of the innermost one."""
        around = [
            each
            for key, definitions in self._functions.items()
            if key.startswith(f"{file}:")
            for each in definitions
            if each.node.lineno <= line <= (each.node.end_lineno or 0)
        ]
        return max(around, key=lambda each: each.node.lineno).key if around else None


def _parts(key: str) -> tuple[str, str, set[str]]:
    file, _, rest = key.partition(":")
    scope, _, rest = rest.partition(":")
    return file, scope, set(rest.partition(":")[0].split(","))


def _parsed(roots: Roots) -> Iterator[tuple[str, File]]:
    for name, path in roots.files().items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(path.read_bytes())
            sites = sites_in(tree, name)
        except (OSError, SyntaxError, ValueError, RecursionError):  # nor was it watched
            continue
        yield name, File(path, tree, sites)
