"""What a name in the project's code is certain to stand for.

The checker's own inference takes the likeliest meaning. This gives none unless there is only one.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import resolve_name

from ..ask.document import Document, Function
from . import syntax

_SETTERS = ("setattr", "delattr", "setitem", "object", "multiple", "update", "dict")
_NAMESPACES = ("globals", "exec")


@dataclass(frozen=True, eq=False)
class File:
    module: str
    package: str
    document: Document

    @cached_property
    def bindings(self) -> dict[str, list[ast.AST]]:
        """In any of its scopes."""
        return _bindings_in(self.document.tree)

    @cached_property
    def replaced(self) -> set[str]:
        """The attributes that it may set or mock, on any object."""
        return {name for node in ast.walk(self.document.tree) for name in _replaced_by(node)}

    @cached_property
    def rewritten(self) -> set[str]:
        """The last names of the modules in which it may set any name."""
        found = set()
        for node in ast.walk(self.document.tree):
            match node:
                case ast.Call(ast.Name(name)) if name in _NAMESPACES:
                    found.add(_last(self.module))
                case ast.Call(ast.Name("setattr"), [_, ast.Constant(), _]):
                    pass
                case ast.Call(ast.Name("setattr" | "vars"), [owner, *_]) | ast.Attribute(
                    owner, "__dict__"
                ):
                    found.update(self._last_names(owner))
        return found

    def _last_names(self, owner: ast.expr) -> Iterator[str]:
        match owner:
            case ast.Subscript(slice=ast.Name("__name__")):
                yield _last(self.module)
            case ast.Subscript(slice=ast.Constant(str(address))) | ast.Attribute(attr=address):
                yield _last(address)
            case ast.Name(name):
                aliases = self.bindings.get(name, [])
                yield from (_last(each.name) for each in aliases if isinstance(each, ast.alias))


@dataclass(frozen=True)
class Definition:
    """The project's only binding of a name: a function, or the value that is assigned."""

    file: File
    node: ast.FunctionDef | ast.expr


Meaning = Definition | str | None
"""A string is the dotted address of a module, or of something outside the project."""


class Bindings:
    def __init__(self, files: dict[str, File]) -> None:
        self.files = files
        self._holding: dict[str, list[File]] = {}

    def of(self, file: File, node: ast.expr) -> Meaning:
        """For a name, or a chain of attributes."""
        if isinstance(node, ast.Attribute):
            owner = self.of(file, node.value)
            return self._member(owner, node.attr, ()) if isinstance(owner, str) else None
        if not isinstance(node, ast.Name):
            return None
        for scope in file.document.ancestors(node):
            if isinstance(scope, Function) and (own := _bindings_in(scope).get(node.id)):
                earlier = [each for each in scope.body if each.lineno < node.lineno]
                return self._bound(file, own, earlier, ())
        return self._global(file, node.id, ())

    def is_replaced(self, module: str, name: str) -> bool:
        """Whether the project, or one of its tests, may put something else in a module's name."""
        last = _last(module)
        writers = [*self.holding(last), *filter(None, [self.files.get(module)])]
        return any(name in each.replaced for each in self.holding(name)) or any(
            last in each.rewritten for each in writers
        )

    def holding(self, word: str) -> list[File]:
        """So that a large project isn't parsed for a few names."""
        if word not in self._holding:
            self._holding[word] = [f for f in self.files.values() if word in f.document.text]
        return self._holding[word]

    def _global(self, file: File, name: str, seen: tuple[str, ...]) -> Meaning:
        own, body = file.bindings.get(name), file.document.tree.body
        if not own or self.is_replaced(file.module, name):
            return None
        first = min(getattr(each, "lineno", 0) for each in own)
        if any(getattr(star, "lineno", 0) >= first for star in file.bindings.get("*", [])):
            return None
        return self._bound(file, own, body, seen)

    def _bound(
        self, file: File, own: list[ast.AST], block: list[ast.stmt], seen: tuple[str, ...]
    ) -> Meaning:
        """One of the bindings has to be directly in the block, and so under no `if` or `try`."""
        statements = [file.document.parent(each) for each in own]
        match own, statements:
            case [ast.FunctionDef() as function], _ if function in file.document.tree.body:
                return Definition(file, function)
            case [ast.Name()], [
                ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) as statement
            ] if statement in block:
                return Definition(file, value)
        addresses = {_imported(file, each) for each in own}
        address = addresses.pop()
        if addresses or address is None or not any(each in block for each in statements):
            return None
        module, _, name = address.rpartition(".")
        return self._member(module, name, seen) if module else address

    def _member(self, owner: str, name: str, seen: tuple[str, ...]) -> Meaning:
        address, file = f"{owner}.{name}", self.files.get(owner)
        has_namesake = f"{owner}_" in self.files  # as two conftest.py have
        if address in seen or has_namesake or self.is_replaced(owner, name):
            return None
        if file and name in file.bindings:
            return self._global(file, name, (*seen, address))
        return address if file is None or address in self.files else None


def _bindings_in(scope: ast.AST) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = defaultdict(list)
    for node in ast.walk(scope):
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                for each in names:
                    found[each].append(node)
            case ast.MatchMapping(rest=str(rest)):
                found[rest].append(node)
            case _ if node is not scope and (name := syntax.bound_name(node)):
                found[name].append(node)
    return dict(found)


def _imported(file: File, node: ast.AST) -> str | None:
    match node, file.document.parent(node):
        case ast.alias(name, asname), ast.Import():
            return name if asname else name.partition(".")[0]
        case ast.alias(name), ast.ImportFrom(module, _, level):
            try:
                return f"{resolve_name('.' * level + (module or ''), file.package)}.{name}"
            except ImportError:  # it leads out of the package
                return None
    return None


def _replaced_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(attr=name, ctx=ast.Store() | ast.Del()):
            yield name
        case ast.Subscript(slice=ast.Constant(str(name)), ctx=ast.Store() | ast.Del()):
            yield name
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), arguments, keywords):
            if called == "patch" or called in _SETTERS:
                parts = (part for each in arguments[:2] for part in ast.walk(each))
                texts = (each.value for each in parts if isinstance(each, ast.Constant))
                yield from (_last(each) for each in texts if isinstance(each, str))
                yield from (each.arg for each in keywords if each.arg)


def _last(address: str) -> str:
    return address.rpartition(".")[2]
