"""One release's source, searched by name. A file is parsed only when it is needed."""

import ast
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from vllm_compat._tools.index.extract.functions import Function
from vllm_compat._tools.index.fetch.files import Files

_DEFINITION = re.compile(rb"(?:def|class) (\w+)")
_ATTRIBUTE = re.compile(rb'(?:\.|attr\([^"]{1,80}")([a-z_]\w*)')


@dataclass(frozen=True)
class Definition:
    path: str
    name: str
    """Such as `Scheduler.schedule`."""
    node: Function | ast.ClassDef


class Codebase:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._parsed: dict[str, list[Definition]] = {}

    def in_file(self, path: str) -> list[Definition]:
        if path not in self._parsed:
            tree = ast.parse(self._files.get(path, b""))
            self._parsed[path] = list(_definitions(path, tree, ""))
        return self._parsed[path]

    def at(self, module: str, name: str) -> list[Definition]:
        stem = module.replace(".", "/")
        path = f"{stem}.py" if f"{stem}.py" in self._files else f"{stem}/__init__.py"
        return [each for each in self.in_file(path) if each.name == name]

    def files_defining(self, name: str) -> list[str]:
        return self._defining.get(name, [])

    def files_with_attribute(self, name: str) -> list[str]:
        return self._reading.get(name, [])

    def values_given(self, keyword: str) -> Iterator[ast.expr]:
        """Each expression that a function passes under this keyword."""
        written = f"{keyword}=".encode()
        for path in (path for path, source in self._files.items() if written in source):
            for definition in self.in_file(path):
                nodes = (n for n in ast.walk(definition.node) if isinstance(n, ast.keyword))
                yield from (each.value for each in nodes if each.arg == keyword)

    def called(self, name: str) -> list[Definition]:
        """Every function, method and class of this name."""
        found = (each for path in self.files_defining(name) for each in self.in_file(path))
        return [each for each in found if each.node.name == name]

    def counterpart(self, other: Definition) -> Definition | None:
        """Another release's definition: in the same file, or else the only one of its name."""
        for paths in ([other.path], self.files_defining(other.name.partition(".")[0])):
            found = [e for path in paths for e in self.in_file(path) if e.name == other.name]
            if found:
                return found[0] if len(found) == 1 else None
        return None

    @functools.cached_property
    def _defining(self) -> dict[str, list[str]]:
        return self._paths_by(_DEFINITION)

    @functools.cached_property
    def _reading(self) -> dict[str, list[str]]:
        return self._paths_by(_ATTRIBUTE)

    def _paths_by(self, pattern: re.Pattern[bytes]) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, source in self._files.items():
            for word in set(pattern.findall(source)):
                paths[word.decode()].append(path)
        return paths


def _definitions(path: str, scope: ast.AST, prefix: str) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Function | ast.ClassDef):
            yield Definition(path, prefix + node.name, node)
        if isinstance(node, ast.ClassDef):
            yield from _definitions(path, node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.If | ast.Try):
            yield from _definitions(path, node, prefix)
