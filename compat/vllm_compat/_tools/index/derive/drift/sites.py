"""Find what one release's code passes to a parameter, a field or a method."""

import ast
import copy
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...extract.expressions import is_none, last_name
from ..answers import Answers
from ..source_facts import SourceFiles

Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_DEPTH = 2  # of the variables that are traced to their values


@dataclass
class Spelling:
    """One side of a proposed rename, over all the subjects that it is proposed for."""

    name: str
    other: str
    """The name on the other side."""
    owners: set[str] = field(default_factory=set)
    """As a member: the names of the classes that have it."""
    parameters: list[str] = field(default_factory=list)
    """As a method: the names of its own parameters."""
    positions: dict[str, int] = field(default_factory=dict)
    """As a parameter: its place, by the name of the function or class that takes it."""


class Site(NamedTuple):
    """It has no file, since files move."""

    scope: str
    target: str


class Expression(NamedTuple):
    written: str
    traced: str
    """With each local variable as what it is assigned, so that its name doesn't matter."""


Passed = dict[Site, list[Expression]]


class Source:
    def __init__(self, files: SourceFiles, answers: Answers) -> None:
        self._texts, self._answers = [files[path] for path in sorted(files)], answers
        self._scopes = functools.cache(self._scopes_in)

    def passed_to(self, spelling: Spelling) -> Passed:
        words = [each.encode() for each in (spelling.name, *spelling.positions)]
        use = re.compile(rb"\b(?:%s)\s*[-+*|]?[=(:]" % b"|".join(words))

        def passed_in(text: bytes) -> tuple[tuple[Site, Expression], ...]:
            is_used = any(word in text for word in words) and use.search(text)
            return tuple(
                (Site(scope.name, target), expression)
                for scope in (self._scopes(text) if is_used else ())
                for target, expression in scope.passed_to(spelling)
            )

        question = ascii({**vars(spelling), "owners": sorted(spelling.owners)})
        found: Passed = defaultdict(list)
        for text in self._texts:
            for site, expression in self._answers.to(question, passed_in, text):
                found[site].append(expression)
        return found

    def _scopes_in(self, text: bytes) -> list["_Scope"]:
        scopes = [_Scope("", ast.parse(text), None)]
        for scope in scopes:
            for inner in scope.inner:
                scopes.append(_Scope(f"{scope.name}.{inner.name}".lstrip("."), inner, scope.cls))
        return scopes


class _Scope:
    """The calls and assignments of a module, a class or a function, without the inner ones'."""

    def __init__(self, name: str, node: ast.AST, cls: ast.ClassDef | None) -> None:
        self.name, self.cls = name, node if isinstance(node, ast.ClassDef) else cls
        self.inner: list[Definition] = []
        self._calls: list[ast.Call] = []
        self._stores: list[tuple[ast.expr, ast.expr]] = []
        self._variables: dict[str, list[ast.expr]] = {}
        pending = list(ast.iter_child_nodes(node))
        for each in pending:
            if isinstance(each, Definition):
                self.inner.append(each)
            elif not isinstance(each, ast.Name | ast.Constant):
                pending += ast.iter_child_nodes(each)
                self._stores += _stores(each)
                if isinstance(each, ast.Call):
                    self._calls.append(each)
        for target, value in self._stores:
            if isinstance(target, ast.Name):
                self._variables.setdefault(target.id, []).append(value)

    def passed_to(self, spelling: Spelling) -> Iterator[tuple[str, Expression]]:
        for target, value in [*self._assigned(spelling), *self._given(spelling)]:
            for each in map(_unless_none, self._sources(value, spelling) or [value]):
                yield target, Expression(ast.unparse(each), self._traced(each, _DEPTH))

    def _assigned(self, spelling: Spelling) -> Iterator[tuple[str, ast.expr]]:
        name, is_owner = spelling.name, self._is_in(spelling.owners)
        for target, value in self._stores if spelling.owners else ():
            is_named = isinstance(target, ast.Attribute) and target.attr == name
            if is_named and (is_owner or not _is_own(target, name)):
                yield f".{name} =", value

    def _given(self, spelling: Spelling) -> Iterator[tuple[str, ast.expr]]:
        name = spelling.name
        for call in self._calls:
            callee = self._callee(call)
            value = _argument(call, name, spelling.positions.get(callee))
            if value and self._may_take(callee, spelling):
                yield f"{callee}({name}=)", value
            if callee == name:
                method = f"super().{name}" if _is_on_super(call) else name
                # By place, since a method's parameters may be respelt along with it.
                for place, parameter in enumerate(spelling.parameters):
                    if value := _argument(call, parameter, place):
                        yield f"{method}(#{place + 1})", value

    def _may_take(self, callee: str, spelling: Spelling) -> bool:
        if callee in spelling.positions or callee in spelling.owners:
            return True
        # A variable may hold any class, and `dataclasses.replace` takes any field.
        return callee in self._variables or (callee == "replace" and bool(spelling.owners))

    def _sources(self, value: ast.expr, spelling: Spelling) -> list[ast.expr]:
        """A variable that is respelt along with the name says nothing. What it was given does."""
        for name in (spelling.name, spelling.other):
            if isinstance(value, ast.Name) and value.id == name:
                return self._variables.get(name, [])
            if self.cls and _is_own(value, name) and not self._is_in(spelling.owners):
                stores = (each for node in ast.walk(self.cls) for each in _stores(node))
                return [source for target, source in stores if _is_own(target, name)]
        return []

    def _traced(self, value: ast.expr, depth: int) -> str:
        value = copy.deepcopy(value)
        for node in ast.walk(value) if depth else ():
            if isinstance(node, ast.Name) and node.id in self._variables:
                sources = {self._traced(each, depth - 1) for each in self._variables[node.id]}
                node.id = " or ".join(sorted(sources))
        return ast.unparse(value)

    def _is_in(self, classes: set[str]) -> bool:
        return self.cls is not None and self.cls.name in classes

    def _callee(self, call: ast.Call) -> str:
        """A constructor goes by its class's name, however it is reached."""
        name = last_name(call.func)
        if self.cls and name == "cls":
            return self.cls.name
        if self.cls and self.cls.bases and name == "__init__":
            return last_name(self.cls.bases[0])
        return name


def _stores(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """The targets of an assignment, each with its value."""
    if isinstance(node, ast.Assign):
        return [(target, node.value) for target in node.targets]
    if isinstance(node, ast.AnnAssign) and node.value:
        return [(node.target, node.value)]
    if isinstance(node, ast.AugAssign):
        return [(node.target, ast.BinOp(node.target, node.op, node.value))]
    return []


def _argument(call: ast.Call, name: str, place: int | None) -> ast.expr | None:
    for keyword in call.keywords:
        if keyword.arg == name:
            return keyword.value
    if place is None or place >= len(call.args):
        return None
    is_certain = not any(isinstance(each, ast.Starred) for each in call.args[: place + 1])
    return call.args[place] if is_certain else None


def _is_own(node: ast.expr, name: str) -> bool:
    """Whether it is `self.name`."""
    match node:
        case ast.Attribute(ast.Name("self"), attribute):
            return attribute == name
    return False


def _is_on_super(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Call(ast.Name("super"))):
            return True
    return False


def _unless_none(value: ast.expr) -> ast.expr:
    """Passing None where there is nothing to pass changes no value."""
    match value:
        case ast.IfExp(ast.Compare(_, [ast.IsNot()], [missing]), body, otherwise):
            return body if is_none(missing) and is_none(otherwise) else value
        case ast.BoolOp(ast.Or(), [first, second]) if is_none(second):
            return first
    return value
