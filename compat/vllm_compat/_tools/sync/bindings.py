"""How the code around a definition binds each name."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..check.ask.document import Function
from ..check.fix.syntax import bound_name
from ..index.extract.blocks import Path, assignments, statements, typing_side
from ..index.extract.imports import import_entries
from ..index.model.symbols import Symbol
from .definitions import Definition, Node

ImportStatement = ast.Import | ast.ImportFrom


class Binding(NamedTuple):
    statement: ast.stmt
    branches: Path
    source: Symbol | None = None
    """What an import gives."""

    @property
    def is_for_typing(self) -> bool:
        return any(typing_side(each) for each in self.branches)

    @property
    def is_conditional(self) -> bool:
        return any(typing_side(each) is None for each in self.branches)


Bindings = Mapping[str, Sequence[Binding]]
"""A star import binds `*`."""


def bindings_around(definition: Definition, package: str) -> Bindings:
    """Those of its module, and of the functions that it is nested in."""
    found = _in_block(definition.document.tree.body, package)
    for function in reversed(list(_functions_around(definition))):
        parameters = map(bound_name, ast.iter_child_nodes(function.args))
        found |= {name: [Binding(function, ())] for name in parameters if name}
        found |= _in_block(function.body, package)
    return found


def rebound_names(tree: ast.AST) -> set[str]:
    """The module's variables that a function sets, so that an import of one would go stale."""
    return {name for each in ast.walk(tree) if isinstance(each, ast.Global) for name in each.names}


def postpones_annotations(bindings: Bindings) -> bool:
    wanted = Symbol("__future__", "annotations")
    return any(each.source == wanted for each in bindings.get("annotations", ()))


def _functions_around(definition: Definition) -> Iterator[Function]:
    outer = definition.outer
    while outer:
        if isinstance(outer.node, Function):
            yield outer.node
        outer = outer.outer


def _in_block(body: list[ast.stmt], package: str) -> dict[str, list[Binding]]:
    found = defaultdict(list)
    for statement, branches in statements(body):
        if isinstance(statement, ImportStatement):
            for name, entry in import_entries(statement, package):
                found[name].append(Binding(statement, branches, entry.source))
        elif isinstance(statement, Node):
            found[statement.name].append(Binding(statement, branches))
        for target, _, _ in assignments(statement):
            if isinstance(target, ast.Name):
                found[target.id].append(Binding(statement, branches))
    return dict(found)
