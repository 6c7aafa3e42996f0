"""The attributes that vLLM sets without spelling `self.name = ...` in a method."""

import ast
import re
from collections.abc import Iterator

from ..model.facts import PATTERN, STORES
from .areas import is_vendored
from .expressions import dotted, last_name
from .functions import Function
from .notes import Details, Kind, Note, Row
from .sites import Sites

_REGISTERS = ("register_buffer", "register_parameter", "register_module", "add_module")
_READERS = ("getattr", "hasattr", "isinstance")
_PATTERN = re.compile(r"[\w*]+")


def store_notes(module: str, scopes: list[Sites]) -> Iterator[Note]:
    for scope in () if is_vendored(module) else scopes:
        if not isinstance(scope.node, Function):
            continue
        if not scope.owner or scope.name is None:  # no class's entries have these
            for node, _ in scope.attributes:
                if type(node.ctx) is ast.Store and dotted(node.value) == "self":
                    yield node.attr, Kind.STORE.value, "self"
        for call, _ in scope.calls:
            if len(call.args) > 1:
                yield from _call_notes(scope, scope.node.name, call)


def _call_notes(scope: Sites, function: str, call: ast.Call) -> Iterator[Note]:
    callee = last_name(call.func)
    if callee in _REGISTERS and isinstance(call.func, ast.Attribute):
        yield from _setting(scope, function, call.func.value, call.args[0])
    elif callee in ("setattr", "__setattr__") and len(call.args) == 3:
        yield from _setting(scope, function, call.args[0], call.args[1])
    elif callee not in _READERS and type(call.args[0]) in (ast.Name, ast.Attribute):
        yield from _handing(scope, function, call)


def _setting(scope: Sites, function: str, target: ast.expr, name: ast.expr) -> Iterator[Note]:
    if not isinstance(name, ast.Constant):
        yield function, Kind.SETTER.value
    elif dotted(target) == "self" and scope.owner:  # the class's entries have it
        return
    for text in _spellings(scope, name):
        if text.isidentifier():
            yield text, Kind.STORE.value, _receiver(scope, target)
        elif _PATTERN.fullmatch(text) and text.strip(f"_{PATTERN}"):
            yield text, Kind.STORE_PATTERN.value


def _handing(scope: Sites, function: str, call: ast.Call) -> Iterator[Note]:
    """Each name that follows an object, in case the callee is one that sets attributes."""
    target, *rest = call.args
    if type(rest[0]) is ast.Name and rest[0].id.endswith(("name", "attr")):
        yield function, Kind.SETTER.value  # perhaps through another helper
    for argument in rest:
        is_looped = type(argument) is ast.Name and ast.For in scope.others
        if is_looped or type(argument) in (ast.Constant, ast.Dict):
            for text in filter(str.isidentifier, _spellings(scope, argument)):
                yield last_name(call.func), Kind.HANDED_NAME.value, text, _receiver(scope, target)


def _receiver(scope: Sites, target: ast.expr) -> str:
    name = last_name(target)
    return scope.owner if name == "self" and scope.owner else name


def _spellings(scope: Sites, node: ast.expr | None) -> list[str]:
    """What a name may be, with `*` for each computed part. Of a dict, its keys."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            return ["".join(str(p.value) if type(p) is ast.Constant else PATTERN for p in parts)]
        case ast.Dict(keys=items) | ast.Tuple(elts=items) | ast.List(elts=items):
            texts = [item for item in items if not isinstance(item, ast.Name)]
            return [text for item in texts for text in _spellings(scope, item)]
        case ast.Name(id=name):
            loops = (loop for loop, _ in scope.of(ast.For) if dotted(loop.target) == name)
            literals = [loop.iter for loop in loops if isinstance(loop.iter, ast.Tuple | ast.List)]
            return [text for each in literals for text in _spellings(scope, each)]
    return []


def stores_through(details: Details) -> Iterator[Note]:
    """What is set by the calls of a function that sets attributes by computed names."""
    if details[Kind.SETTER]:
        for name, receiver in details[Kind.HANDED_NAME]:
            yield name, Kind.STORE.value, receiver


def pattern_rows(name: str, details: Details) -> Iterator[Row]:
    if details[Kind.STORE_PATTERN]:
        yield Row(STORES, f"{PATTERN} {name}", 1)
