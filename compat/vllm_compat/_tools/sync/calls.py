"""Whether calls still fit where a merge changes one end, and the other is the project's."""

import ast
from collections.abc import Iterator

from ..check.ask.document import Function
from ..check.fix.syntax import dotted_name
from .definitions import Definition
from .drafts import Doubt, Draft


def doubts_of_calls(own: Definition, draft: Draft) -> Iterator[Doubt]:
    before, after = own.node, draft.definition.node
    if not isinstance(before, Function) or not isinstance(after, Function):
        return
    if not _takes_every_call(after.args, before.args):
        parameters = [e for e in ast.iter_child_nodes(after.args) if isinstance(e, ast.arg)]
        yield Doubt(
            f"Your calls of {own.name} may not fit its new parameters.", [after, *parameters]
        )


def doubts_of_arguments(own: Definition, draft: Draft, callee: str) -> Iterator[Doubt]:
    """`callee` is a function of the project's own, as it is spelled in a call."""
    known = set(map(_shape, _calls_of(callee, own.node)))
    calls = [e for e in _calls_of(callee, draft.definition.node) if _shape(e) not in known]
    if known and calls:
        yield Doubt(f"Your `{callee}` may not take these arguments.", calls)


def _calls_of(callee: str, tree: ast.AST) -> Iterator[ast.Call]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            # A Triton kernel is called as `kernel[grid](...)`.
            function = node.func.value if isinstance(node.func, ast.Subscript) else node.func
            if dotted_name(function) == callee:
                yield node


def _shape(call: ast.Call) -> tuple[int, frozenset[str | None]]:
    return len(call.args), frozenset(each.arg for each in call.keywords)


def _takes_every_call(new: ast.arguments, old: ast.arguments) -> bool:
    return (
        _positional(new)[: len(_positional(old))] == _positional(old)
        and _required(new) <= _required(old)
        and {each.arg for each in old.kwonlyargs} <= {e.arg for e in (*new.args, *new.kwonlyargs)}
        and (new.vararg is not None or old.vararg is None)
        and (new.kwarg is not None or old.kwarg is None)
    )


def _positional(parameters: ast.arguments) -> list[str]:
    return [each.arg for each in (*parameters.posonlyargs, *parameters.args)]


def _required(parameters: ast.arguments) -> set[str]:
    positional = _positional(parameters)
    keywords = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    return {
        *positional[: len(positional) - len(parameters.defaults)],
        *(each.arg for each, default in keywords if default is None),
    }
