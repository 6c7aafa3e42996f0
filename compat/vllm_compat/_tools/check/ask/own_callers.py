"""How the methods of vLLM's classes call each other, and how that changes."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from ...index.model.mentions import SELF, SUPER, Action
from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.symbols import Symbol
from ..model.memo import once
from .project import Project


class Caller(NamedTuple):
    """A method that calls another on `self`, and that does so less on a later checked release."""

    name: str
    """With its class."""
    calling: Releases
    always: Releases
    """Those on which the call is in no branch."""


def lessened_callers(project: Project, cls: Symbol, name: str) -> list[Caller]:
    """Among the methods of the class's vLLM bases."""
    homes = defaultdict(list)
    for base in sorted(project.hierarchy.possible_vllm_bases(cls)):
        homes[base.name].append(base)
    tables = (_lessened_in(project, tuple(each)) for each in homes.values())
    return [caller for table in tables for caller in table.get(name, ())]


@once
def _lessened_in(project: Project, homes: tuple[Symbol, ...]) -> dict[str, list[Caller]]:
    """For one class, at each of its addresses. By the name that is called."""
    found = defaultdict(list)
    for member in sorted({name for home in homes for name in project.api.facts.members(home)}):
        ask = partial(_calls, project, [home.child(member) for home in homes])
        answers = [
            pair for pair in project.reader.across(project.checked, ask) if pair[1] is not None
        ]
        if len(answers) < 2:
            continue
        known = Releases.union(releases for releases, _ in answers)
        calling: dict[str, Releases] = defaultdict(lambda: NO_RELEASES)
        always: dict[str, Releases] = defaultdict(lambda: NO_RELEASES)
        for releases, calls in answers:
            for name, is_always in (calls or {}).items():
                calling[name] |= releases
                always[name] |= releases if is_always else NO_RELEASES
        for name in calling:
            if _ends(calling[name], known) or _ends(always[name], known):
                found[name].append(Caller(f"{homes[0].name}.{member}", calling[name], always[name]))
    return dict(found)


def _ends(some: Releases, known: Releases) -> bool:
    return bool(some) and bool(known.since(some.first).without(some))


def _calls(project: Project, addresses: list[Symbol]) -> dict[str, bool] | None:
    """Each method of `self` that it calls, and whether it always does. None if it isn't there."""
    api = project.api
    method = next((each for each in addresses if api.facts.kind(each) == "def"), None)
    conditional = api.conduct.conditional_calls(method) if method else None
    if method is None or conditional is None or not api.bodies.is_known(method.module):
        return None
    return {
        each.name: each.name not in conditional
        for each in api.bodies.mentions(method)
        if each.action is Action.CALL and each.path[:-1] == (SELF,)
    }


def seekers_of(project: Project, cls: Symbol, name: str) -> list[Symbol]:
    """The methods of its vLLM bases that look the name up on `self`, as `getattr` may."""
    api = project.api
    bases = project.hierarchy.vllm_bases(cls)
    members = (base.child(member) for base in bases for member in api.facts.members(base))
    return [
        method
        for method in members
        if any(
            each.path == (SELF, name) and each.action is not Action.SET
            for each in api.bodies.mentions(method)
        )
    ]


def ways_to(project: Project, cls: Symbol, start: Symbol, name: str) -> list[Symbol]:
    """The functions that use the name, among a method and those that it leads to on `self`."""
    api, found, met = project.api, [], [start]
    bases = project.hierarchy.vllm_bases(cls)
    for function in met:
        for mention in api.bodies.mentions(function):
            first, *rest = mention.path
            if rest and mention.name == name:
                found.append(function)
            elif first in (SELF, SUPER) and len(rest) == 1:
                homes = (base.child(mention.name) for base in bases)
                met += [each for each in homes if each not in met and api.facts.kind(each) == "def"]
            elif first != SELF and mention.action is Action.CALL:
                # It may be handed `self`, or look it up as one of torch's custom ops does.
                helper = Symbol(function.module, mention.name)
                if helper not in met and api.facts.kind(helper) == "def":
                    met.append(helper)
    return list(dict.fromkeys(found))
