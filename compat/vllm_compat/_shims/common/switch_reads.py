"""Find the switches of `vllm.envs` that a piece of vLLM's source reads, without importing it."""

import ast
from collections.abc import Callable, Iterable

from ..._core.detection import package_directory

SourceOf = Callable[[str], bytes]
"""The file at a path such as `vllm/utils.py`, or nothing if there is none."""

_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def installed_source(path: str) -> bytes:
    package = package_directory()
    if package is None or not (package.parent / path).is_file():
        return b""
    return (package.parent / path).read_bytes()


def module_source(address: str, source_of: SourceOf) -> bytes:
    path = address.partition(":")[0].replace(".", "/")
    return source_of(f"{path}.py") or source_of(f"{path}/__init__.py")


def code_at(address: str, source_of: SourceOf) -> ast.AST | None:
    source = module_source(address, source_of)
    if not source:
        return None
    code: ast.AST = ast.parse(source)
    for name in filter(None, address.partition(":")[2].split(".")):
        inner = [n for n in ast.walk(code) if isinstance(n, _DEFINITIONS) and n.name == name]
        if not inner:
            return None
        code = inner[0]
    return code


def switches_read(addresses: Iterable[str], source_of: SourceOf) -> set[str]:
    names = set()
    for code in filter(None, (code_at(address, source_of) for address in addresses)):
        for node in ast.walk(code):
            match node:
                case ast.Attribute(ast.Name("envs") | ast.Attribute(attr="envs"), name):
                    names.add(name)
                case ast.ImportFrom(module="vllm.envs"):
                    names.update(alias.name for alias in node.names)
    return set(filter(str.isupper, names))
