"""What is left of a function when one of its inputs holds a known literal."""

import ast
import copy
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from vllm_compat._tools.index.extract.functions import Function, without_docstring

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], object]] = {
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_ENDINGS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


@dataclass(frozen=True)
class Handover:
    """A call that takes the input as one whole argument."""

    call: ast.Call
    place: int | str
    """A position or a keyword."""


@dataclass
class Line:
    """A simple statement, or the head of a compound one."""

    node: ast.AST
    depends: bool = False
    """It computes with the input, or runs only because of the input's value."""
    handovers: list[Handover] = field(default_factory=list)


@dataclass
class Remains:
    lines: list[Line] = field(default_factory=list)
    stored_as: list[str] = field(default_factory=list)
    """The attributes to which the input is assigned."""
    has_lost_code: bool = False


def lines_of(function: Function) -> list[Line]:
    return fold(function, lambda node: False, None).lines


def fold(function: Function, is_input: Callable[[ast.AST], bool], value: object) -> Remains:
    folder = _Folder(is_input, value)
    folder.add_block(without_docstring(function.body), depends=False)
    return folder.remains


class _Folder(ast.NodeTransformer):
    def __init__(self, is_input: Callable[[ast.AST], bool], value: object) -> None:
        self.remains, self._is_input, self._value = Remains(), is_input, value
        self._handovers: list[Handover] = []
        self._is_used = False

    def add_block(self, block: list[Any], *, depends: bool) -> bool:
        """Up to the first statement that leaves the block, and whether there is one."""
        return any(self._add(statement, depends=depends) for statement in block)

    def _add(self, statement: Any, *, depends: bool) -> bool:
        if self._is_store(statement):
            return False
        head = _head(statement)
        self._handovers, self._is_used = [], False
        if any(map(self._is_input, ast.walk(head))):
            head = self.visit(copy.deepcopy(head))
        if self._is_used and isinstance(head, ast.If | ast.Assert):
            head.test = self._as_test(head.test)
            if isinstance(head.test, ast.Constant) and isinstance(head, ast.If):
                self.remains.has_lost_code = True
                taken = statement.body if head.test.value else statement.orelse
                # An `elif` ran just the same before the branch above it was added.
                is_elif = not head.test.value and [type(each) for each in taken] == [ast.If]
                return self.add_block(taken, depends=depends or not is_elif)
            if isinstance(head.test, ast.Constant) and head.test.value:
                return False
        self.remains.lines.append(Line(head, depends or self._is_used, self._handovers))
        for block in _blocks(statement):
            self.add_block(block, depends=depends)
        return isinstance(statement, _ENDINGS)

    def _is_store(self, statement: ast.AST) -> bool:
        match _head(statement):
            case ast.Assign([ast.Attribute(attr=name)], value) if self._is_input(value):
                self.remains.stored_as.append(name)
                return True
        return False

    def visit(self, node: ast.AST) -> Any:
        if self._is_input(node):
            self._is_used = True
            return ast.Constant(self._value)  # type: ignore[arg-type]
        return super().visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        places: list[int | str] = [at for at, arg in enumerate(node.args) if self._is_input(arg)]
        places += [each.arg for each in node.keywords if each.arg and self._is_input(each.value)]
        node.args = [arg for at, arg in enumerate(node.args) if at not in places]
        node.keywords = [each for each in node.keywords if each.arg not in places]
        self._handovers += [Handover(node, place) for place in places]
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match self.generic_visit(node):
            case ast.Compare(ast.Constant(left), [sign], [ast.Constant(right)]):
                try:
                    return ast.Constant(bool(_COMPARISONS[type(sign)](left, right)))
                except (KeyError, TypeError):
                    pass
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        match self.generic_visit(node):
            case ast.UnaryOp(ast.Not(), ast.Constant(value)):
                return ast.Constant(not value)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        while len(node.values) > 1 and isinstance(first := node.values[0], ast.Constant):
            self.remains.has_lost_code = True
            if bool(first.value) == isinstance(node.op, ast.Or):
                return first
            del node.values[0]
        return node if len(node.values) > 1 else node.values[0]

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        node.test = self._as_test(self.visit(node.test))
        if not isinstance(node.test, ast.Constant):
            return self.generic_visit(node)
        self.remains.has_lost_code = True
        return self.visit(node.body if node.test.value else node.orelse)

    def _as_test(self, test: ast.expr) -> ast.expr:
        """Where only the truth counts, a constant also decides from behind other operands."""
        if not isinstance(test, ast.BoolOp):
            return test
        operands = [self._as_test(each) for each in test.values]
        deciding = isinstance(test.op, ast.Or)
        if any(isinstance(e, ast.Constant) and bool(e.value) == deciding for e in operands):
            return ast.Constant(deciding)
        test.values = [each for each in operands if not isinstance(each, ast.Constant)]
        if len(test.values) > 1:
            return test
        return test.values[0] if test.values else ast.Constant(not deciding)


def _blocks(statement: ast.AST) -> Iterator[list[Any]]:
    return (getattr(statement, name) for name in _BLOCKS if hasattr(statement, name))


def _head(statement: ast.AST) -> Any:
    """Without its blocks, and without an annotation."""
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return ast.Assign([statement.target], statement.value, lineno=0)
    head = copy.copy(statement)
    for name in _BLOCKS:
        if hasattr(head, name):
            setattr(head, name, [])
    return head
