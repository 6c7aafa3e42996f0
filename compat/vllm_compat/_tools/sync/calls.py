"""Whether the project's own calls of a copy still fit it once its parameters are merged."""

import ast
from collections.abc import Iterator

from ..check.ask.document import Function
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
