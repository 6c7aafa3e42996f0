"""How a module calls, reads and sets names. An override has to fit vLLM's calls to it."""

import ast
from dataclasses import dataclass, field

from ..model.facts import Call
from .expressions import LAUNCH_OPTIONS, dotted, is_launch, last_name
from .sites import Sites

_BY_NAME = {"getattr": 1, "hasattr": 1, "collective_rpc": 0, "_run_workers": 0, "call_utility": 0}
_REGISTERS = ("register_parameter", "register_buffer")
_TAKE_A_NAME = {*_BY_NAME, *_REGISTERS, "setattr"}


@dataclass
class Usage:
    calls: set[Call] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    """Those of the reads that give the name as a string."""
    stores: set[tuple[str, str]] = field(default_factory=set)
    """An attribute that is set on something other than `self`, and that thing's name."""


def usage_of(scopes: list[Sites]) -> Usage:
    usage = Usage()
    for scope in scopes:
        for attribute, _ in scope.attributes:
            _add_attribute(usage, attribute)
        for call, _ in scope.calls:
            _add_call(usage, call, scope.owner)
    return usage


def receiver_of(method: ast.Attribute, owner: str) -> str:
    """As a `Call` has it."""
    receiver = last_name(method.value) or "?"
    if receiver in ("self", "cls", "super"):
        return f"{'super' if receiver == 'super' else 'self'}:{owner}"
    return receiver


def call_shape(call: ast.Call) -> str:
    """The end of a `Call`'s text, from the count of positionals on."""
    return str(_call("", "", call.args, [keyword.arg for keyword in call.keywords])).lstrip()


def _add_attribute(usage: Usage, node: ast.Attribute) -> None:
    if isinstance(node.ctx, ast.Load):
        usage.reads.add(node.attr)
    elif dotted(node.value) != "self":
        usage.stores.add((node.attr, last_name(node.value)))


def _add_call(usage: Usage, call: ast.Call, owner: str) -> None:
    function = call.func
    if isinstance(function, ast.Subscript) and is_launch(function):
        function = function.value
        keywords = [each for each in call.keywords if each.arg not in LAUNCH_OPTIONS]
        call = ast.Call(function, call.args, keywords)
    if not isinstance(function, (ast.Name, ast.Attribute)):
        return
    name = last_name(function)
    receiver = receiver_of(function, owner) if isinstance(function, ast.Attribute) else ""
    usage.calls.add(_call(name, receiver, call.args, [keyword.arg for keyword in call.keywords]))
    if name in _TAKE_A_NAME:
        _add_named(usage, call, name, receiver)


def _add_named(usage: Usage, call: ast.Call, name: str, receiver: str) -> None:
    """What the call reads, calls or sets by a name in a string."""
    strings = [item.value if isinstance(item, ast.Constant) else None for item in call.args]
    if name in _BY_NAME and len(strings) > _BY_NAME[name]:
        method = strings[_BY_NAME[name]]
        if isinstance(method, str):
            usage.reads.add(method)
            usage.named.add(method)
            if name == "collective_rpc" and method.isidentifier():
                _add_remote_call(usage, method, call)
    elif name == "setattr" and len(strings) == 3 and isinstance(strings[1], str):
        usage.stores.add((strings[1], last_name(call.args[0])))
    elif name in _REGISTERS and strings and isinstance(strings[0], str) and ":" not in receiver:
        usage.stores.add((strings[0], receiver))


def _add_remote_call(usage: Usage, method: str, call: ast.Call) -> None:
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    args, kwargs = options.get("args", ast.Tuple([])), options.get("kwargs", ast.Dict([], []))
    if isinstance(args, ast.Tuple) and len(call.args) == 1:
        keys = kwargs.keys if isinstance(kwargs, ast.Dict) else [None]
        keywords = [str(key.value) if isinstance(key, ast.Constant) else None for key in keys]
        usage.calls.add(_call(method, "worker", args.elts, keywords))


def _call(name: str, receiver: str, args: list[ast.expr], keywords: list[str | None]) -> Call:
    count = len(args) - list(map(type, args)).count(ast.Starred)
    is_partial = count < len(args) or None in keywords
    named = tuple(sorted(filter(None, keywords))) if keywords else ()
    return Call(name, receiver, count, named, is_partial)
