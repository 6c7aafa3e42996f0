"""Keywords that go into `**kwargs`, and are passed on to a function that doesn't take them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    CallUse,
    Instance,
    Method,
    Problem,
    Project,
    Question,
    Rule,
    ScannedModule,
    SelfInstance,
    Symbol,
    is_relayed,
    label,
    once,
)
from ..calls.handovers import Handovers
from .call_mismatches import CALL_MISMATCH, UnknownKeyword, completed, lacked


@dataclass(frozen=True, kw_only=True)
class RefusedFurtherOn(UnknownKeyword):
    taker: Symbol

    def message(self) -> str:
        passes = f"{label(self.taker)}() passes {self.names} on to {label(self.callee)}()"
        return f"{passes}, which has no such parameter."


@once
def _handovers(project: Project) -> Handovers:
    return Handovers(project.backend, project.types, project.callees)


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for function, calls in module.calls:
        for written in calls:
            has_keywords = written.unpacked or (written.arguments and written.arguments[-1].keyword)
            if has_keywords and _handovers(project).may_hand_over(function):
                call = completed(project, written)
                yield Question(
                    [call.place],
                    partial(_passed_on, project, call),
                    only_drift=_may_be_overridden(project, call),
                )


def _may_be_overridden(project: Project, call: CallUse) -> bool:
    return any(
        isinstance(each, Method) and isinstance(each.receiver, Instance | SelfInstance)
        for each in project.types.possible(call.function)
    )


def _passed_on(project: Project, call: CallUse) -> Iterator[Problem | None]:
    first = project.types.value(call.function)
    if first is None:
        yield None
        return
    for name, argument in call.keywords.items():
        refuser = _handovers(project).refuser(call.function, name)
        if refuser is None or is_relayed(project, call):
            continue
        problem = lacked(project, call, refuser, name)
        if isinstance(problem, UnknownKeyword):
            problem = RefusedFurtherOn(
                name=name,
                symbol=problem.symbol,
                span=argument.span,
                callee=refuser.symbol,
                taker=first.symbol,
            )
        yield problem


RULE = Rule([CALL_MISMATCH], questions)
