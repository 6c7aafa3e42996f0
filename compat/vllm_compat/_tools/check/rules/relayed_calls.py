"""An adapted override's calls of `super()`, which its relay completes or refuses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import adapted_override, class_of, super_calls
from ..ask.overrides import is_built_by_vllm, methods_of_subclasses
from ..ask.problems import WARNING, Problem, Question, Rule, SignatureProblem
from ..ask.project import Project
from ..model.uses import CallUse, ScannedModule
from ..types.values import label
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
