"""Which order of parameters a call with positional arguments was written for."""

import functools
import re

from ...index.model.signatures import Signature
from ..calls.callees import Callee
from ..model.uses import CallUse
from .project import Project


def fitting_orders(project: Project, call: CallUse) -> set[tuple[str, ...]]:
    """The parameters that its positional arguments reach, on the releases where it binds."""
    count = len(call.positional)
    return {callee.signature.positional[:count] for callee in _fitting(project, call)}


def is_order_sure(project: Project, call: CallUse) -> bool:
    """Whether it has one meaning on the checked releases where it binds, or else on all."""
    possible, fitting = project.callees.possible(call.function), _fitting(project, call)
    checked = [callee for callee in fitting if possible[callee] & project.checked]
    count = len(call.positional)
    orders = {callee.signature.positional[:count] for callee in checked or fitting}
    meant = order_meant(project, call)
    return meant is not None and orders == {meant.positional[:count]}


def order_meant(project: Project, call: CallUse) -> Signature | None:
    """The one that the arguments are named like, or else the oldest being checked."""
    spelt = [argument.spelling for argument in call.positional]
    possible = project.callees.possible(call.function)

    def rank(callee: Callee) -> tuple[float, int]:
        checked = possible[callee] & project.checked
        oldest = checked.first if checked else len(project.index.releases)
        return -sum(map(_likeness, spelt, callee.signature.positional)), oldest

    fitting = _fitting(project, call)
    return min(fitting, key=rank).signature if fitting else None


def _fitting(project: Project, call: CallUse) -> list[Callee]:
    return [
        callee
        for callee in project.callees.possible(call.function)
        if len(callee.signature.positional) >= len(call.positional) and not callee.misfits(call)
    ]


@functools.cache
def _likeness(argument: str, parameter: str) -> float:
    ours, theirs = (
        {word[:5] for word in re.findall(r"[a-z]+", name.lower())} for name in (argument, parameter)
    )
    return len(ours & theirs) / len(ours | theirs) if ours else 0
