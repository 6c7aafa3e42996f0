"""What several rules share."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...index.facts import Call
from ...index.names import Symbol
from ...index.signatures import Signature, signature
from ..findings import Problem
from ..model import PLAIN_DECORATORS
from ..project import Project
from ..uses import Place


class Question(NamedTuple):
    places: Sequence[Place]
    ask: Callable[[], Iterable[Problem | None]]
    """None stands for a release on which there is no telling."""
    only_drift: bool = False
    """Drop a problem that no release is free of: then it is likelier our misreading than theirs."""


def label(symbol: Symbol) -> str:
    """`Class.method`, without the line number that tells a backend's local classes apart."""
    return ".".join(part.partition("@")[0] for part in (symbol.name or symbol.module).split("."))


def signature_of(project: Project, function: Symbol, *, is_bound: bool) -> Signature | None:
    """None if a decorator may have changed it."""
    params, decorators = project.about(function, "params"), project.about(function, "decorators")
    if params is None or project.about(function, "varies"):
        return None
    return entry_signature(params, decorators or (), is_bound=is_bound)


def entry_signature(
    params: Sequence[str], decorators: Sequence[str], *, is_bound: bool
) -> Signature | None:
    if not PLAIN_DECORATORS.issuperset(set(decorators) - {"contextmanager", "asynccontextmanager"}):
        return None
    skip_first = "classmethod" in decorators or (is_bound and "staticmethod" not in decorators)
    return signature(tuple(params), skip_first=skip_first)


def cannot_take(own: Signature, upstream: Signature, calls: Iterable[Call]) -> dict[str, str]:
    """By parameter, why a function that stands in for vLLM's fails on the calls made to that."""
    reasons: dict[str, str] = {}
    fitting = [
        call
        for call in calls
        if not upstream.misfits(call.num_positional, call.keywords, is_partial=call.is_partial)
        and set(call.keywords) <= set(upstream.names)
    ]
    for call in fitting:
        for kind, name in own.misfits(call.num_positional, call.keywords, is_partial=True):
            for each in (
                _surplus(own, upstream, call.num_positional) if kind == "surplus" else [name]
            ):
                reasons[each] = f"can't take {each}, which vLLM passes"
    # However vLLM calls it, it passes the required arguments, and none that its own lacks.
    required = [name for name in upstream.names if name in upstream.required]
    count = sum(name in upstream.positional for name in required)
    by_position = own.misfits(count, required[count:], is_partial=True)
    if by_position and own.misfits(0, required, is_partial=True):
        for kind, name in by_position:
            for each in _surplus(own, upstream, count) if kind == "surplus" else [name]:
                reasons[each] = f"can't take {each}, which vLLM passes"
    if not upstream.takes_args and not upstream.takes_kwargs:
        extra = [name for name in own.names if name in own.required and name not in upstream.names]
        # Another name in the same position is only another name.
        if len(own.required) > len(upstream.names) or any(n in own.keyword_only for n in extra):
            reasons.update({name: f"requires {name}, which vLLM doesn't pass" for name in extra})
    return reasons


def _surplus(own: Signature, upstream: Signature, count: int) -> list[str]:
    passed = upstream.positional[:count]
    unknown = [name for name in passed if name not in own.positional]
    excess = count - len(own.positional)
    return unknown if len(unknown) == excess else list(passed[len(own.positional) :]) or ["*args"]


def reordered(own: Signature, upstream: Signature) -> tuple[str, str] | None:
    """The first of our parameters that gets another of vLLM's arguments, and that argument."""
    for ours, theirs in zip(own.positional, upstream.positional, strict=False):
        if ours != theirs and (ours in upstream.names or theirs in own.names):
            return ours, theirs
    return None


def is_passed_by_position(upstream: Signature, name: str, calls: Sequence[Call]) -> bool:
    place = upstream.positional.index(name)
    fitting = [
        c
        for c in calls
        if not upstream.misfits(c.num_positional, c.keywords, is_partial=c.is_partial)
    ]
    if any(call.num_positional > place for call in fitting):
        return True
    return name in upstream.required and not any(name in call.keywords for call in fitting)
