"""The edits of benchmarks/merging.py, and the oracle that finds their places in a newer method."""

import ast
import copy
import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

# One node, or a run of statements.
Place = Sequence[Any]
MARK = "plugins_own"


def _tree(text: str) -> Any:
    return ast.parse(f"class Copy:\n{text}").body[0].body[0]  # type: ignore[attr-defined]


def _dump(tree: ast.AST) -> str:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(node):
            # The formatter indents docstrings.
            node.body[0] = ast.Expr(ast.Constant(" ".join(str(ast.get_docstring(node)).split())))
    return ast.dump(tree)


def syntax(text: str) -> str:
    return _dump(_tree(text))


class Method:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = ["", *text.split("\n")]
        self.tree = _tree(text)

    @cached_property
    def blocks(self) -> list[list[ast.stmt]]:
        """Each block's statements, without a docstring. An `elif` is no statement of its own."""
        found = []
        for node in ast.walk(self.tree):
            for name in ("body", "orelse", "finalbody"):
                block = getattr(node, name, None)
                if isinstance(block, list) and block and not self._is_elif(block[0]):
                    skips = isinstance(node, ast.FunctionDef) and ast.get_docstring(node)
                    found.append(block[1:] if skips else block)
        return found

    def _is_elif(self, node: ast.stmt) -> bool:
        return self.lines[node.lineno - 1].lstrip().startswith("elif ")

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return sorted((each for block in self.blocks for each in block), key=lambda e: e.lineno)

    @cached_property
    def expressions(self) -> list[ast.expr]:
        """Those of the body, apart from annotations and the insides of f-strings."""
        found, todo = [], list[ast.AST](self.blocks[0])
        while todo:
            node = todo.pop()
            if isinstance(node, ast.expr):
                found.append(node)
            if not isinstance(node, ast.JoinedStr):
                skipped = getattr(node, "annotation", None)
                todo += [each for each in ast.iter_child_nodes(node) if each is not skipped]
        return sorted(found, key=lambda each: (each.lineno, each.col_offset))

    def statement_of(self, node: ast.expr) -> ast.stmt:
        return [each for each in self.statements if node in ast.walk(each)][-1]

    def offset(self, line: int, column: int) -> int:
        before = self.lines[line - 1].encode()[:column].decode()
        return sum(len(each) + 1 for each in self.lines[1 : line - 1]) + len(before)

    def span(self, node: Any) -> tuple[int, int]:
        return (
            self.offset(node.lineno, node.col_offset),
            self.offset(node.end_lineno, node.end_col_offset),
        )

    def around(self, run: Place) -> tuple[str, str, str]:
        """The text before the statements' lines, those lines, and the text after them."""
        first = min(each.lineno for each in [run[0], *getattr(run[0], "decorator_list", [])])
        start, end = self.offset(first, 0), self.offset(run[-1].end_lineno + 1, 0)
        return self.text[:start], self.text[start:end], self.text[end:]


def _same(node: Any, old: Place, new: Place, spelling: Callable[[Any], str]) -> Any:
    """The node with the same spelling. Of several, that of the same rank, if as many remain."""
    wanted = spelling(node)
    before, after = ([e for e in nodes if spelling(e) == wanted] for nodes in (old, new))
    return after[before.index(node)] if len(before) == len(after) else None


def _first_line(node: ast.stmt) -> str:
    return ast.unparse(node).partition("\n")[0]


def _opening(node: ast.stmt) -> str:
    """What a statement assigns or calls."""
    return _first_line(node).partition(" = ")[0].partition("(")[0]


def _statement(node: ast.stmt, old: Method, new: Method) -> Any:
    for spelling in (ast.unparse, _first_line, _opening):
        if found := _same(node, old.statements, new.statements, spelling):
            return found
    return None


class Edit:
    name: str

    def places(self, method: Method) -> list[Place]:
        return [[each] for each in method.statements]

    def counterpart(self, place: Place, old: Method, new: Method) -> Place | None:
        found = _statement(place[0], old, new)
        return [found] if found else None

    def made(self, place: Place, method: Method) -> str:
        raise NotImplementedError

    def is_in(self, text: str, new: Method) -> bool:
        """Whether the text is the new method with this edit at some place."""
        wanted = syntax(text)
        return any(syntax(self.made(each, new)) == wanted for each in self.places(new))


class InsertedStatement(Edit):
    name = "inserted statement"

    def places(self, method: Method) -> list[Place]:
        ends = ast.Return | ast.Raise | ast.Continue | ast.Break
        return [[each] for each in method.statements if not isinstance(each, ends)]

    def made(self, place: Place, method: Method) -> str:
        before, lines, after = method.around(place)
        return f"{before}{lines}{' ' * place[0].col_offset}self.{MARK}()\n{after}"


class RemovedStatement(Edit):
    name = "removed statement"

    def places(self, method: Method) -> list[Place]:
        """The statements that have no block, and aren't alone in theirs."""
        shared = [each for block in method.blocks if len(block) > 1 for each in block]
        return [[each] for each in shared if not hasattr(each, "body")]

    def counterpart(self, place: Place, old: Method, new: Method) -> Place | None:
        found = _same(place[0], old.statements, new.statements, ast.unparse)
        return [found] if [found] in self.places(new) else None

    def made(self, place: Place, method: Method) -> str:
        before, _, after = method.around(place)
        return before + after

    def is_in(self, text: str, new: Method) -> bool:
        # vLLM may have removed it too.
        return syntax(text) == syntax(new.text) or super().is_in(text, new)


class WrappedBlock(Edit):
    name = "wrapped block"

    def places(self, method: Method) -> list[Place]:
        """Runs of up to three statements."""
        return [
            block[start : start + count]
            for block in method.blocks
            for count in (1, 2, 3)
            for start in range(len(block) - count + 1)
        ]

    def counterpart(self, place: Place, old: Method, new: Method) -> Place | None:
        first, last = _statement(place[0], old, new), _statement(place[-1], old, new)
        for block in new.blocks:
            if first in block and last in block:
                return block[block.index(first) : block.index(last) + 1] or None
        return None

    def made(self, place: Place, method: Method) -> str:
        before, lines, after = method.around(place)
        inside = "".join(f"    {line}" for line in lines.splitlines(keepends=True))
        return f"{before}{' ' * place[0].col_offset}with self.{MARK}():\n{inside}{after}"

    def is_in(self, text: str, new: Method) -> bool:
        # vLLM's additions may have made the run longer.
        wanted = syntax(text)
        runs = [
            block[start:end]
            for block in new.blocks
            for start, end in itertools.combinations(range(len(block) + 1), 2)
        ]
        blocks = [each for each in Method(text).statements if isinstance(each, ast.With)]
        count = sum(len(each.body) for each in blocks if MARK in _first_line(each))
        return any(syntax(self.made(run, new)) == wanted for run in runs if len(run) == count)


class ChangedExpression(Edit):
    name = "changed expression"

    def places(self, method: Method) -> list[Place]:
        kinds = ast.Compare | ast.BinOp | ast.Constant | ast.Attribute | ast.Subscript
        values = [each for each in method.expressions if isinstance(each, kinds)]
        return [[e] for e in values if isinstance(getattr(e, "ctx", ast.Load()), ast.Load)]

    def spelling(self, node: Any) -> str:
        return ast.unparse(node)

    def counterpart(self, place: Place, old: Method, new: Method) -> Place | None:
        """In the statement's counterpart if it has one, and otherwise anywhere."""
        before, after = ([each[0] for each in self.places(method)] for method in (old, new))
        home = old.statement_of(place[0])
        if there := _statement(home, old, new):
            inside = {*ast.walk(home), *ast.walk(there)}
            before, after = ([e for e in nodes if e in inside] for nodes in (before, after))
        found = _same(place[0], before, after, self.spelling)
        return [found] if found else None

    def made(self, place: Place, method: Method) -> str:
        start, end = method.span(place[0])
        return f"{method.text[:start]}{MARK}{method.text[end:]}"


class AddedArgument(ChangedExpression):
    name = "added argument"

    def places(self, method: Method) -> list[Place]:
        calls = [each for each in method.expressions if isinstance(each, ast.Call)]
        return [[e] for e in calls if not any(isinstance(a, ast.GeneratorExp) for a in e.args)]

    def spelling(self, node: Any) -> str:
        return ast.unparse(node.func)

    def made(self, place: Place, method: Method) -> str:
        call = copy.copy(place[0])
        call.keywords = [*call.keywords, ast.keyword(MARK, ast.Constant(True))]
        start, end = method.span(call)
        return method.text[:start] + ast.unparse(call) + method.text[end:]


EDITS = [
    InsertedStatement(),
    ChangedExpression(),
    AddedArgument(),
    RemovedStatement(),
    WrappedBlock(),
]
