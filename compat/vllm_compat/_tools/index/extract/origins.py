"""Where a function's values come from: an annotation at hand, or a definition elsewhere."""

import ast
import math
import weakref
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..model.entries import Entries, FunctionEntry, ImportEntry, VariableEntry
from ..model.symbols import is_vllm
from .annotations import Step, declared, qualified
from .conduct import parameters_of
from .expressions import annotation_text, dotted, is_none, last_name
from .functions import Function
from .sites import COMPREHENSIONS, Sites

TOP_LEVEL, UNKNOWN_OWNER = "", "?"
_SAME_ITEMS = ("list", "sorted", "reversed", "tuple")
_Place = tuple[float, int]
_NEVER: _Place = (math.inf, 0)


class Origin(NamedTuple):
    """It has either an annotation, or the name and the owner of a definition."""

    annotation: str = ""
    name: str = ""
    owner: str = TOP_LEVEL
    steps: str = ""

    def then(self, steps: str) -> "Origin":
        return Origin(self.annotation, self.name, self.owner, self.steps + steps)


class _Binding(NamedTuple):
    start: _Place
    value: ast.expr | None = None
    """None if it can't be read."""
    steps: str = ""
    end: _Place = _NEVER


class ModuleOrigins:
    def __init__(self, module: str, entries: Entries, scopes: list[Sites]) -> None:
        self.name, self.entries = module, entries
        self._qualified: dict[str, Origin] = {}
        self.functions = [
            Origins(weakref.proxy(self), scope)  # a cycle would keep the tree, as `gc` is off
            for scope in scopes
            if scope.name and isinstance(scope.node, Function)
        ]
        self._assigned: dict[str, list[tuple[Origins, ast.expr]]] = defaultdict(list)
        for function in self.functions:
            for attribute, value in function.own_assignments():
                self._assigned[attribute].append((function, value))

    def annotated(self, annotation: str) -> Origin:
        if annotation not in self._qualified:
            self._qualified[annotation] = Origin(qualified(annotation, self.name, self.entries))
        return self._qualified[annotation]

    def attribute(self, cls: str, name: str) -> Origin | None:
        """Of `self.name` in a method of that class."""
        key = f"{cls}.{name}"
        entry = self.entries.get(key)
        if not isinstance(entry, VariableEntry):
            return Origin(name=name, owner=cls.rpartition(".")[2])
        if entry.annotation:
            return self.annotated(entry.annotation)
        origins = {function.of(value) for function, value in self._assigned[key]}
        return origins.pop() if len(origins) == 1 else None

    def is_foreign(self, name: str) -> bool:
        entry = self.entries.get(name)
        return isinstance(entry, ImportEntry) and not is_vllm(entry.source.module)

    def global_name(self, name: str) -> Origin | None:
        entry = self.entries.get(name)
        if isinstance(entry, ImportEntry):
            is_value = is_vllm(entry.source.module) and not name[0].isupper()
            return Origin(name=entry.source.name) if is_value and entry.source.name else None
        annotation = (
            annotation_of(entry) if isinstance(entry, FunctionEntry | VariableEntry) else ""
        )
        return self.annotated(annotation) if annotation else None


def annotation_of(entry: FunctionEntry | VariableEntry) -> str | None:
    """That of the value which the name gives."""
    if isinstance(entry, VariableEntry):
        value = entry.value or ""
        is_a_parameter = value.startswith("_of[") and value.endswith("]")
        return entry.annotation or (value.removeprefix("_of[")[:-1] if is_a_parameter else None)
    if any(each.endswith("property") for each in entry.decorators):
        return entry.returns
    return entry.returns and f"Callable[..., {entry.returns}]"


class Origins:
    """Those of one function. A variable holds what was last assigned above its use."""

    def __init__(self, module: ModuleOrigins, scope: Sites) -> None:
        self.scope, self.own = scope, scope.own
        self._module, self._class = module, (scope.name or "").rpartition(".")[0]
        self._known: dict[ast.expr, Origin | None] = {}
        self._annotations: dict[str, ast.expr] = {}
        self._bindings: dict[str, list[_Binding]] = defaultdict(list)
        for parameter in parameters_of(scope):
            self._bindings[parameter.arg].append(_Binding(_start(parameter)))
            if parameter.annotation:
                self._annotations.setdefault(parameter.arg, parameter.annotation)
        for statement, _ in scope.of(ast.AnnAssign):
            if isinstance(statement.target, ast.Name):
                self._annotations.setdefault(statement.target.id, statement.annotation)
        understood = dict(_bindings(scope))
        for name in scope.names:
            if type(name.ctx) is ast.Store:
                binding = understood.get(name) or _Binding(_start(name))
                if not is_none(binding.value):
                    self._bindings[name.id].append(binding)

    def own_assignments(self) -> Iterator[tuple[str, ast.expr]]:
        """Each attribute of `self` that gets more than None, as `Class.name`, with the value."""
        for statement, _ in self.scope.of(ast.Assign) if self.own else ():
            for target in statement.targets:
                is_own = isinstance(target, ast.Attribute) and dotted(target.value) == self.own
                if is_own and not is_none(statement.value):
                    yield f"{self._class}.{target.attr}", statement.value

    def is_local(self, name: str) -> bool:
        return name in self._bindings

    def of(self, node: ast.expr) -> Origin | None:
        if node not in self._known:
            self._known[node] = None  # as the answer within a cycle
            self._known[node] = self._find(node)
        return self._known[node]

    def _find(self, node: ast.expr) -> Origin | None:
        if type(node) is ast.Name:
            return self._of_name(node)
        if type(node) is ast.Attribute:
            return self._of_attribute(node)
        if type(node) is ast.Call:
            return self._of_call(node)
        match node:
            case ast.Subscript(value=value, slice=index):
                return self._after(value, "" if isinstance(index, ast.Slice) else Step.ITEM)
            case ast.Await(value=value) | ast.NamedExpr(value=value):
                return self.of(value)
            case ast.IfExp(body=first, orelse=second) | ast.BoolOp(values=[first, second]):
                return self.of(first) or self.of(second)
        return None

    def _after(self, node: ast.expr, steps: str) -> Origin | None:
        origin = self.of(node)
        return origin and origin.then(steps)

    def _of_name(self, node: ast.Name) -> Origin | None:
        if node.id == self.own:
            return None
        if node.id in self._annotations:
            return self._module.annotated(annotation_text(self._annotations[node.id]))
        if node.id not in self._bindings:
            return self._module.global_name(node.id)
        place = _start(node)
        earlier = [each for each in self._bindings[node.id] if each.start <= place < each.end]
        last = max(earlier, key=lambda each: each.start, default=None)
        return self._after(last.value, last.steps) if last and last.value else None

    def _of_attribute(self, node: ast.Attribute) -> Origin | None:
        root, _, rest = (dotted(node.value) or "").partition(".")
        if root == self.own and not rest:
            return self._module.attribute(self._class, node.attr)
        if root and not self.is_local(root):
            if self._module.is_foreign(root):
                return None
            if not rest and root[0].isupper():
                return Origin(name=node.attr, owner=root)
        holder = self.of(node.value)
        if holder and holder.annotation:
            owner = declared(holder.annotation, holder.steps)
            return owner and Origin(name=node.attr, owner=owner.name)
        return Origin(name=node.attr, owner=UNKNOWN_OWNER)

    def _of_call(self, call: ast.Call) -> Origin | None:
        name = last_name(call.func)
        if name == "cast" and call.args:
            return self._module.annotated(annotation_text(call.args[0]))
        if isinstance(call.func, ast.Attribute) and name in ("get", "pop"):
            return self._after(call.func.value, Step.ITEM)
        if name in _SAME_ITEMS and call.args:
            return self.of(call.args[0])
        return self._after(call.func, Step.CALL)


def _bindings(scope: Sites) -> Iterator[tuple[ast.expr, _Binding]]:
    """By the target."""
    for node, _ in scope.of(ast.Assign, ast.NamedExpr):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            yield target, _Binding(_end(node), node.value)
    for loop, _ in scope.of(ast.For, ast.AsyncFor):
        target, source, step = _looped(loop.target, loop.iter)
        yield target, _Binding(_end(loop.iter), source, step)
    for node, _ in scope.of(*COMPREHENSIONS):
        for loop in node.generators:
            target, source, step = _looped(loop.target, loop.iter)
            yield target, _Binding(_start(node), source, step, _end(node))


def _looped(target: ast.expr, source: ast.expr) -> tuple[ast.expr, ast.expr, Step]:
    """The variable that gets a container's items, the container, and the step between them."""
    match target, source:
        case ast.Tuple(elts=[_, item]), ast.Call(func=ast.Name("enumerate"), args=[inner, *_]):
            return _looped(item, inner)
        case ast.Tuple(elts=[_, item]), ast.Call(func=ast.Attribute(value=mapping, attr="items")):
            return item, mapping, Step.ITEM
        case _, ast.Call(func=ast.Attribute(value=mapping, attr="values")):
            return target, mapping, Step.ITEM
    return target, source, Step.EACH


def _start(node: ast.expr | ast.arg) -> _Place:
    return node.lineno, node.col_offset


def _end(node: ast.expr | ast.stmt) -> _Place:
    return node.end_lineno or 0, node.end_col_offset or 0
