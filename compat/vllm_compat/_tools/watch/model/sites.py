"""The places in a file that are watched. Their keys are made of names, so they outlast an edit."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

Definition = ast.FunctionDef | ast.AsyncFunctionDef
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ALL_ERRORS = {"Exception", "BaseException"}


@dataclass(frozen=True)
class Function:
    key: str
    """Such as `plugin/worker.py:Worker.load_model`."""
    node: Definition | ast.Lambda


@dataclass(frozen=True)
class Guard:
    """A `try`, or a `with suppress(...)`, that would catch an `ImportError`."""

    key: str
    """Such as `plugin/layers.py:find_layers:Attention,MLAAttention:1`. The number counts twins."""
    node: ast.Try | ast.With
    block: list[ast.stmt]
    """The statements that it is one of."""
    imports: Sequence[ast.Import | ast.ImportFrom]


def sites_in(tree: ast.Module, file: str) -> list[Function | Guard]:
    return list(_Walk(file).below(tree, ""))


def imported_name(statement: ast.Import | ast.ImportFrom) -> str:
    """Without its module, which a port may change."""
    return statement.names[0].name


class _Walk:
    def __init__(self, file: str) -> None:
        self._file = file
        self._twins: Counter[str] = Counter()

    def below(self, node: ast.AST, scope: str) -> Iterator[Function | Guard]:
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "returns"):  # which Python may keep as text
                continue
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from self._at(child, value, scope)

    def _at(self, node: ast.AST, block: list[ast.stmt], scope: str) -> Iterator[Function | Guard]:
        if isinstance(node, Definition | ast.ClassDef | ast.Lambda):
            name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
            scope = f"{scope}.{name}" if scope else name
            if not isinstance(node, ast.ClassDef):
                yield Function(f"{self._file}:{scope}", node)
        elif isinstance(node, ast.Try | ast.With):
            caught, imports = _caught_by(node), list(_imports_in(node.body))
            if caught & _IMPORT_ERRORS or (imports and caught & _ALL_ERRORS):
                names = ",".join(sorted({a.name for each in imports for a in each.names}))
                key = f"{self._file}:{scope}:{names}"
                self._twins[key] += 1
                yield Guard(f"{key}:{self._twins[key]}", node, block, imports)
        yield from self.below(node, scope)


def _caught_by(node: ast.Try | ast.With) -> set[str]:
    if isinstance(node, ast.Try):
        kinds = [each.type or ast.Name("BaseException") for each in node.handlers]
    else:
        calls = [e.context_expr for e in node.items if isinstance(e.context_expr, ast.Call)]
        kinds = [kind for call in calls if last_name(call.func) == "suppress" for kind in call.args]
    return {last_name(each) for kind in kinds for each in ast.walk(kind)}


def last_name(node: ast.AST) -> str:
    """Of a variable or an attribute. Empty for any other expression."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _imports_in(nodes: Sequence[ast.AST]) -> Iterator[ast.Import | ast.ImportFrom]:
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        elif not isinstance(node, Definition | ast.expr):
            yield from _imports_in(list(ast.iter_child_nodes(node)))
