"""Whether calls still fit where a merge changes one end, and the other is the project's."""

import ast
from collections.abc import Iterator

from ..check.ask.document import Function
from ..check.fix.syntax import dotted_name
from ..index.extract.blocks import statements
from .definitions import Definition
from .drafts import Doubt, Draft


def doubts_of_calls(own: Definition, merged: Definition) -> Iterator[Doubt]:
    """Of a function that the project calls."""
    before, after = own.node, merged.node
    if not isinstance(before, Function) or not isinstance(after, Function):
        return
    if not _takes_every_call(after.args, before.args):
        parameters = [e for e in ast.iter_child_nodes(after.args) if isinstance(e, ast.arg)]
        reason = f"Your calls of {own.name} may not fit its new parameters."
        yield Doubt(reason, [after, *parameters])
    known = set(map(_num_values, _returns_of(before)))
    if known and (others := [e for e in _returns_of(after) if _num_values(e) not in known]):
        yield Doubt(f"Your calls of {own.name} may expect another number of values.", others)


def public_methods(own: Definition, merged: Definition) -> Iterator[tuple[Definition, Definition]]:
    """Those of a class, before and after the merge, that it doesn't call itself."""
    after = {(each.node.name, each.role): each for each in merged.inner}
    for each in own.inner:
        key = each.node.name, each.role
        if key in after and not any(_calls_of(f"self.{each.node.name}", own.node)):
            yield each, after[key]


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


def _returns_of(function: Function) -> list[ast.Return]:
    return [e for e, _ in statements(function.body) if isinstance(e, ast.Return) and e.value]


def _num_values(statement: ast.Return) -> int:
    return len(statement.value.elts) if isinstance(statement.value, ast.Tuple) else 1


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
