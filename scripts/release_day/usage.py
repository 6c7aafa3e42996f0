"""Which of vLLM's names some of this repository's code uses, as far as its text shows."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from vllm_compat._tools.index.model.symbols import Symbol, is_vllm

_ADDRESS = re.compile(r"vllm(\.\w+)*(:[\w.]+)?")


@dataclass
class Usage:
    """Each value names the files that have the use."""

    addresses: dict[Symbol, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Written as text, and so taken to be followed through the table of moves."""
    imports: dict[Symbol, list[str]] = field(default_factory=lambda: defaultdict(list))
    attributes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Of any object but `self`, with each string that could be one."""


def usage_in(folder: Path) -> Usage:
    trees = {path: ast.parse(path.read_bytes()) for path in sorted(folder.rglob("*.py"))}
    shared: dict[str, str] = {}
    for tree in trees.values():
        shared |= _constants(tree, {})
    usage = Usage()
    for path, tree in trees.items():
        name, constants = path.relative_to(folder).as_posix(), _constants(tree, shared)
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and not node.level and is_vllm(node.module or ""):
                for alias in node.names:
                    usage.imports[Symbol(node.module or "", alias.name)].append(name)
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
                usage.attributes[node.attr].append(name)
            elif text := _text(node, constants):
                if _ADDRESS.fullmatch(text):
                    usage.addresses[Symbol.parse(text)].append(name)
                elif text.isidentifier():
                    usage.attributes[text].append(name)
    return usage


def _constants(tree: ast.Module, imported: Mapping[str, str]) -> dict[str, str]:
    constants = dict(imported)
    for name, value in _assignments(tree):
        if text := _text(value, constants):
            constants[name] = text
    return constants


def _assignments(tree: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                yield name, value


def _text(node: ast.AST, constants: Mapping[str, str]) -> str | None:
    """A string, or an f-string that holds only constants."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.FormattedValue(ast.Name(name)):
            return constants.get(name)
        case ast.JoinedStr(values):
            parts = [_text(each, constants) for each in values]
            return None if None in parts else "".join(filter(None, parts))
    return None
