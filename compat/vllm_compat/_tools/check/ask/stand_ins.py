"""Whether a function of the backend can stand in for one of vLLM's."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from ...index.extract.calls import words
from ...index.model.facts import Call
from ...index.model.signatures import Signature
from ...index.model.symbols import Symbol
from ...index.query.reader import remembered
from .project import Project


class Gap(Enum):
    """Why a stand-in fails. The value words it, for a parameter's name."""

    CANT_TAKE = "can't take {}, which vLLM passes"
    REQUIRES = "requires {}, which vLLM doesn't pass"
    LEAVES_OUT = "can't take {}"
    IGNORES = "neither takes {} nor passes it on, so its adapter raises"
    MAY_IGNORE = "neither takes {} nor passes it on, so its adapter raises when vLLM gives a value"

    def remedy(self, names: str) -> str:
        if self is Gap.REQUIRES:
            return (
                f"Give {names} a default, and do without it where vLLM passes none. If vLLM passes "
                "something else in that position, as `vllm-compat history` would show, take that."
            )
        return f"Take {names}, and do with it what vLLM's own code does."


class Swap(NamedTuple):
    """One of the stand-in's parameters, and the other argument of vLLM's that it gets."""

    ours: str
    theirs: str


class Fit(NamedTuple):
    own: Symbol
    original: Symbol
    gaps: dict[str, Gap]
    """By parameter."""
    swap: Swap | None = None


@remembered(in_a_cycle=())
def calls_on(project: Project, cls: Symbol, name: str) -> tuple[Call, ...]:
    """vLLM's calls to a method that seem to be on an instance of the class."""
    names = {base.last_name for base in project.hierarchy.vllm_bases(cls)}
    class_words = {word for each in names for word in words(each)}

    def is_on_it(call: Call) -> bool:
        scope, colon, owner = call.receiver.partition(":")
        if colon:
            return scope == "self" and owner in names
        is_distinctive = len(call.keywords) > 1 or name.strip("_").count("_") > 1
        return bool(words(call.receiver) & class_words or (call.receiver and is_distinctive))

    return tuple(filter(is_on_it, project.api.usage.calls_to(name)))


def takes_the_same(own: Signature, upstream: Signature) -> bool:
    """Then vLLM's calls needn't be looked at: whichever fits the one fits the other."""
    return own == upstream


def gaps(own: Signature, upstream: Signature, calls: Sequence[Call]) -> dict[str, Gap]:
    """By parameter, why a stand-in fails on the calls that are made to vLLM's function."""
    found: dict[str, Gap] = {}
    for call in _fitting(upstream, calls):
        if set(call.keywords) <= set(upstream.names):
            refused = _refused(own, upstream, call.num_positional, call.keywords)
            found.update(dict.fromkeys(refused, Gap.CANT_TAKE))
    # However vLLM calls it, it passes the required arguments, and none that its own lacks.
    required = [name for name in upstream.names if name in upstream.required]
    if own.misfits(0, required, is_partial=True):
        count = sum(name in upstream.positional for name in required)
        found.update(dict.fromkeys(_refused(own, upstream, count, required[count:]), Gap.CANT_TAKE))
    if not upstream.takes_args and not upstream.takes_kwargs:
        extra = [name for name in own.names if name in own.required and name not in upstream.names]
        # Another name in the same position is only another name.
        if len(own.required) > len(upstream.names) or any(n in own.keyword_only for n in extra):
            found.update(dict.fromkeys(extra, Gap.REQUIRES))
    return found


def misfits(taken: Signature, call: Call) -> list[tuple[str, str]]:
    return taken.misfits(call.num_positional, call.keywords, is_partial=call.is_partial)


def gaps_in_call(own: Signature, upstream: Signature, call: Call) -> dict[str, Gap]:
    """Why a function that owes nothing to vLLM's fails on one call, in the names of vLLM's."""
    found = {}
    for kind, name in misfits(own, call):
        if kind != "surplus":
            found[name] = Gap.REQUIRES if kind == "missing" else Gap.CANT_TAKE
            continue
        passed = upstream.positional[: call.num_positional]
        surplus = passed[len(own.positional) :]
        unknown = [each for each in passed if each not in own.positional]
        is_telling = len(surplus) <= len(unknown) < len(passed)
        names = unknown if is_telling else surplus
        found.update(dict.fromkeys(names or ["*args"], Gap.CANT_TAKE))
    return found


def passed_by_vllm(upstream: Signature, calls: Sequence[Call]) -> set[str]:
    """The parameters that one of vLLM's calls gives an argument for."""
    return {
        name
        for call in _fitting(upstream, calls)
        if set(call.keywords) <= set(upstream.names)
        for name in (*upstream.positional[: call.num_positional], *call.keywords)
    }


def reordered(own: Signature, upstream: Signature) -> Swap | None:
    for ours, theirs in zip(own.positional, upstream.positional, strict=False):
        if ours != theirs and (ours in upstream.names or theirs in own.names):
            return Swap(ours, theirs)
    return None


def if_positional(swap: Swap | None, upstream: Signature, calls: Sequence[Call]) -> Swap | None:
    """The swap, if vLLM passes that argument by position."""
    if swap is None:
        return None
    place, fitting = upstream.positional.index(swap.theirs), list(_fitting(upstream, calls))
    if any(call.num_positional > place for call in fitting):
        return swap
    is_named = any(swap.theirs in call.keywords for call in fitting)
    return swap if swap.theirs in upstream.required and not is_named else None


def _fitting(upstream: Signature, calls: Sequence[Call]) -> Iterator[Call]:
    for call in calls:
        if not misfits(upstream, call):
            yield call


def _refused(
    own: Signature, upstream: Signature, count: int, keywords: Sequence[str]
) -> Iterator[str]:
    """The parameters of vLLM's that a stand-in can't take from a call."""
    passed = upstream.positional[:count]
    unknown = [each for each in passed if each not in own.positional]
    for kind, name in own.misfits(count, keywords, is_partial=True):
        if kind == "twice" and unknown:  # a newcomer has taken its position
            yield from unknown
        elif kind != "surplus":
            yield name
        elif len(unknown) == count - len(own.positional):
            yield from unknown
        else:
            yield from passed[len(own.positional) :] or ["*args"]
