"""Find the names that a function's body reads, calls and sets."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.mentions import SELF, SUPER, UNNAMED, Action, Mention, encode_mentions
from .bodies import functions_by_name
from .expressions import is_launch, last_name
from .functions import Function
from .walking import children, nodes_below

Path = tuple[str, ...]

# Only those of every supported Python, so that all give the same facts.
_BUILTINS = frozenset(
    name for name in vars(builtins) if not name.endswith(("ExceptionGroup", "FinalizationError"))
) - {"_", "WindowsError", "exit", "quit", "help", "copyright", "credits", "license"}
_PLUMBING = frozenset(
    {"F", "copy", "functools", "itertools", "json", "logger", "math", "nn", "np", "os", "re"}
    | {"time", "tl", "torch", "triton", "warnings"}
)
_TELLING_PARTS_OF_TORCH = ("accelerator", "cuda", "distributed", "ops")
# A chain is cut at a member of a tensor, a string or a container, since that is no name of vLLM's.
COMMON_MEMBERS = frozenset(
    {"add", "all", "any", "append", "bool", "chunk", "clear", "clone", "contiguous", "copy"}
    | {"copy_", "cpu", "cumsum", "data", "data_ptr", "detach", "device", "dim", "dtype"}
    | {"element_size", "endswith", "expand", "extend", "fill", "fill_", "flatten", "float"}
    | {"format", "get", "int", "is_contiguous", "item", "items", "join", "keys", "long", "lower"}
    | {"max", "mean", "min", "narrow", "ndim", "new_empty", "new_zeros", "numel", "numpy"}
    | {"permute", "pop", "repeat", "replace", "reshape", "setdefault", "shape", "size", "split"}
    | {"squeeze", "startswith", "stride", "strip", "sum", "t", "T", "to", "tolist", "transpose"}
    | {"unsqueeze", "update", "values", "view", "zero_", "discard", "remove", "insert", "__name__"}
)
_BY_NAME = ("getattr", "hasattr", "setattr")
_ACTIONS = {ast.Load: Action.READ, ast.Store: Action.SET, ast.Del: Action.SET}
_TELLING = frozenset(
    {ast.AnnAssign, ast.AugAssign, ast.arg}
    | {ast.FunctionDef, ast.AsyncFunctionDef, ast.ExceptHandler, ast.MatchAs}
)
"""The nodes that `_Body._visit` has a case for."""


def mention_texts(tree: ast.Module) -> dict[str, str]:
    """Each function's and method's as they are stored, by qualified name."""
    texts = {
        name: encode_mentions(mentions_of(functions, is_method="." in name))
        for name, functions in functions_by_name(tree).items()
    }
    return {name: text for name, text in texts.items() if text}


def mentions_of(functions: Sequence[Function], *, is_method: bool) -> set[Mention]:
    """One name may have several definitions, such as a getter and a setter."""
    found = {each for function in functions for each in _Body(function, is_method).mentions()}
    # `self.a.b` says that `self.a` is read too, and `f()` that `f` is.
    implied = {
        Mention(Action.READ, path[:length], is_guarded)
        for action, path, is_guarded in found
        for length in range(2 if path[0] == SELF else 1, len(path) + (action is Action.CALL))
    }
    return found - implied


class _Body:
    def __init__(self, function: Function, is_method: bool) -> None:
        positional = function.args.posonlyargs + function.args.args
        self._own = None
        is_static = "staticmethod" in map(last_name, function.decorator_list)
        if positional and not is_static and (is_method or positional[0].arg == SELF):
            self._own = positional[0].arg
        self._locals = {each.arg for each in nodes_below(function.args) if type(each) is ast.arg}
        self._probed: set[Path] = set()
        self._found: set[tuple[Action, Path]] = set()
        pending: list[Any] = [*function.body]  # a loop, since a chain of `elif` is very deep
        for node in pending:
            kind = type(node)
            if kind is ast.Name:
                self._name(node)
            elif kind is ast.Attribute:
                pending += self._chain(node, _ACTIONS[type(node.ctx)])
            elif kind is ast.Call:
                pending += self._call(node)
            elif kind is not ast.Constant:
                pending += self._visit(node) if kind in _TELLING else children(node)

    def mentions(self) -> Iterator[Mention]:
        for action, written in self._found:
            if written[0] not in self._locals and _is_plumbing(written):
                continue
            is_own = written[0] in (self._own, SUPER)
            path = written
            for place in range(2 if is_own else 1, len(path)):
                if path[place] in COMMON_MEMBERS:
                    action, path = Action.READ, path[:place]
                    break
            if len(path) == 1:
                if not is_own and path[0] not in (UNNAMED, *self._locals):
                    yield Mention(action, path)
            elif written[0] == self._own:
                yield Mention(action, (SELF, *path[1:]), written[:2] in self._probed)
            else:
                yield Mention(action, path if is_own else (UNNAMED, path[-1]))

    def _name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._locals.add(node.id)
        elif node.id not in self._locals:  # a local variable alone is no mention
            self._found.add((_ACTIONS[type(node.ctx)], (node.id,)))

    def _visit(self, node: ast.AST) -> list[ast.AST]:
        """Note what the node itself mentions, and give the parts that are still to be read."""
        match node:
            case ast.AnnAssign(target=target, value=value):
                return [target, value] if value else []
            case ast.AugAssign(target=ast.Attribute() as target):
                self._chain(target, Action.READ)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._locals.add(node.name)
                return [node.args, *node.body]
            case ast.arg(arg=name):
                self._locals.add(name)
                return []
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self._locals.add(name)
        return children(node)

    def _chain(self, node: ast.expr, action: Action) -> list[ast.AST]:
        path, start = _path_of(node)
        self._found.add((action, path))
        return [start] if start else []

    def _call(self, call: ast.Call) -> list[ast.AST]:
        function = call.func
        parts: list[ast.AST] = [*call.args, *call.keywords]
        if isinstance(function, ast.Subscript) and is_launch(function):
            parts.append(function.slice)
            function = function.value
        if isinstance(function, ast.Name) and function.id in _BY_NAME:
            match call.args:
                case [owner, ast.Constant(str(name)), *_]:
                    if name.isidentifier():
                        self._note_by_name(call, (*_path_of(owner)[0], name))
                    return parts
        if isinstance(function, (ast.Name, ast.Attribute)):
            return parts + self._chain(function, Action.CALL)
        return [*parts, function]

    def _note_by_name(self, call: ast.Call, path: Path) -> None:
        function = last_name(call.func)
        self._found.add((Action.SET if function == "setattr" else Action.READ, path))
        if function == "hasattr" or (function == "getattr" and len(call.args) > 2):
            self._probed.add(path)


def _path_of(node: ast.expr) -> tuple[Path, ast.expr | None]:
    """A chain's names, and the expression that it starts from if that is no name."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    names.reverse()
    if isinstance(node, ast.Name):
        return (node.id, *names), None
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == SUPER:
        return (SUPER, *names), None
    return (UNNAMED, *names), node


def _is_plumbing(path: Path) -> bool:
    if path[0] == "torch":
        return len(path) < 3 or path[1] not in _TELLING_PARTS_OF_TORCH
    if len(path) == 1:
        return path[0] in _BUILTINS
    return path[0] in _PLUMBING
