"""The methods whose result vLLM drops. What an override of one returns is lost."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from ..model.entries import Entries, FunctionEntry
from ..model.facts import DROPS
from .areas import is_core
from .functions import Function
from .mentions import COMMON_MEMBERS
from .notes import Details, Kind, Note, Row
from .sites import Sites
from .usage import receiver_of


def result_notes(module: str, entries: Entries, scopes: list[Sites]) -> Iterator[Note]:
    if not is_core(module):
        return
    for name, entry in entries.items():
        if "." in name and isinstance(entry, FunctionEntry) and _gives_a_value(entry):
            yield name.rpartition(".")[2], Kind.GIVER.value
    callers: dict[tuple[str, str, bool], str] = {}
    for scope in scopes:
        if not scope.name or not isinstance(scope.node, Function):
            continue
        values = [statement.value for statement, _ in scope.of(ast.Expr)]
        dropped = {each.value if isinstance(each, ast.Await) else each for each in values}
        for call, _ in scope.calls:
            if type(call.func) is ast.Attribute and _is_telling(call.func.attr):
                key = call.func.attr, receiver_of(call.func, scope.owner), call in dropped
                callers.setdefault(key, scope.name)
    for (name, receiver, is_dropped), caller in callers.items():
        yield name, Kind.RESULT.value, receiver, is_dropped, f"{module}:{caller}"


def _gives_a_value(method: FunctionEntry) -> bool:
    return method.returns != "None" if method.returns else not (method.is_void or method.is_stub)


def _is_telling(name: str) -> bool:
    return not name.startswith("__") and name not in COMMON_MEMBERS


def result_rows(name: str, details: Details) -> Iterator[Row]:
    """Only for a method that several classes define, and that gives a value in some."""
    if len(details[Kind.OWNER]) < 2 or not details[Kind.GIVER]:
        return
    droppers: dict[str, list[str]] = defaultdict(list)
    takers: dict[str, list[str]] = defaultdict(list)
    for receiver, is_dropped, caller in details[Kind.RESULT]:
        (droppers if is_dropped else takers)[receiver].append(caller)
    for receiver, callers in droppers.items():
        yield Row(DROPS, f"{name} {receiver}", [min(callers), *sorted(takers[receiver])[:1]])
