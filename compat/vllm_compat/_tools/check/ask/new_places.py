"""Where a release has what it lacks under the name that the backend tries."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...index.model.releases import Releases
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ..calls.fields import Present
from ..model.terms import Term
from ..types.values import Owner, dotted
from .project import Project
from .silent import successor_of


class NewPlace(NamedTuple):
    old: Symbol
    having: Releases
    """The releases on which the old name works."""
    name: str
    """The last part of the new one, which for a move is that of the old."""
    definition: Symbol | None = None
    """For a module, or a name in one."""
    is_the_same: bool = True
    """Otherwise vLLM only uses it in the old one's place."""


def new_place_of(project: Project, address: Symbol) -> NewPlace | None:
    """For a module, or a name in one, that this release lacks. None if it is gone or to come."""
    having = project.reader.where(partial(project.api.names.find, address))
    if not project.has_gone(having):
        return None
    for spelling in _spellings(address):
        found = project.types.followed(spelling)
        if found and found != UNKNOWN and is_vllm(found.module):
            name = found.last_name or found.module.rpartition(".")[2]
            return NewPlace(spelling, having, name, found)
    return _succeeded(project, address, having)


def _spellings(address: Symbol) -> Iterator[Symbol]:
    yield address
    if address.name:  # it may be a module in a package
        yield Symbol(dotted(address))


def new_place_on(project: Project, term: Term, name: str) -> NewPlace | None:
    """The same for an attribute. None also if the object has it, or may have it."""
    owner = project.types.value(term)
    if not isinstance(owner, Owner):
        return None
    if owner.symbol.name:
        found = _of_a_member(project, term, owner, name)
    else:
        address = owner.symbol.child(name)
        is_missing = is_vllm(address.module) and project.api.names.find(address) is None
        found = new_place_of(project, address) if is_missing else None
    return found if found and not project.members.is_set(owner, term, name) else None


def _of_a_member(project: Project, term: Term, owner: Owner, name: str) -> NewPlace | None:
    hierarchy, cls = project.hierarchy, owner.symbol
    if not project.members.lacks(owner, name) or not hierarchy.vllm_bases(cls):
        return None
    having = hierarchy.releases_with(cls, name)
    if not project.has_gone(having):
        return None
    old, field = hierarchy.home_of(cls, name).child(name), project.fields.at(term, name)
    if isinstance(field, Present):
        return NewPlace(old, having, field.term.name)
    return _succeeded(project, old, having)


def _succeeded(project: Project, old: Symbol, having: Releases) -> NewPlace | None:
    successor = successor_of(project, old)
    if successor is None or successor.relation == "resembled":
        return None
    name = Symbol.parse(successor.address).last_name
    return NewPlace(old, having, name, is_the_same=successor.relation == "renamed")
