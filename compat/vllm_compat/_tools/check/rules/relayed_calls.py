"""An adapted override's calls of `super()`, which its relay completes or refuses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    WARNING,
    CallUse,
    Problem,
    Project,
    Question,
    Rule,
    ScannedModule,
    SignatureProblem,
    Symbol,
    adapted_override,
    class_of,
    is_built_by_vllm,
    label,
    methods_of_subclasses,
    super_calls,
)
from .call_mismatches import CALL_MISMATCH, MaybeRefused, MissingArgument, Refused


@dataclass(frozen=True, kw_only=True)
class UnreadablePositions(SignatureProblem):
    code = CALL_MISMATCH
    name: str = "positions"
    callee: Symbol

    def message(self) -> str:
        return f"The adapter can't match these positional arguments to {label(self.callee)}()."

    def general_remedy(self) -> str:
        return "Pass them as keywords."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for each in methods_of_subclasses(project, module):
        for call in super_calls(project, each.method):
            yield Question([call.place], partial(_relayed, project, each.method, call))


def _relayed(project: Project, method: Symbol, call: CallUse) -> Iterator[Problem]:
    adapted = adapted_override(project, method)
    if adapted is None:
        return
    callee = adapted.inherited.method
    is_called_by_vllm = method.last_name != "__init__" or adapted.is_by_a_shim
    is_called_by_vllm = is_called_by_vllm or is_built_by_vllm(project, class_of(method))
    for kind, name in adapted.relayed.misfits_of_super(call, is_called_by_vllm=is_called_by_vllm):
        if kind == "missing":
            yield MissingArgument(name=name, symbol=callee, callee=callee)
        elif kind == "unknown":
            yield Refused(name=name, symbol=callee, callee=callee)
        elif kind == "doubtful":
            yield MaybeRefused(name=name, symbol=callee, callee=callee, severity=WARNING)
        elif not adapted.is_by_a_shim:
            yield UnreadablePositions(symbol=callee, callee=callee)


RULE = Rule([], questions)
