"""What the checker knows of one of the project's files, in terms of its definitions."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..check.ask.originals import Relation, definition_place, derived_in
from ..check.ask.project import Project
from ..check.model.uses import Place, ScannedModule
from ..index.model.releases import Releases
from ..index.model.symbols import UNKNOWN, Symbol, is_vllm
from .definitions import Definition

SILENCED_AS = "sync"
_TELLING_NAMES = 2


class _Where(NamedTuple):
    module: str
    line: int


class Tie(NamedTuple):
    """The definition overrides this one of vLLM's, or is put in its place."""

    original: Symbol
    is_patch: bool


class EarlierBase(NamedTuple):
    release: str
    is_evident: bool
    """Whether the copy has most of the names that vLLM dropped since, and none that it gained."""


class Backend:
    """The project on the new side. Only `ties` speaks of the old one too."""

    def __init__(self, project: Project, old: int | None, new: int) -> None:
        self._project, self._old, self._new = project, old, new
        self._ties: dict[_Where, list[Tie]] = defaultdict(list)
        modules = project.backend.modules
        for module in modules.values():
            for position in {new} if old is None else {old, new}:
                for where, tie in project.reader.at(position, partial(self._ties_in, module)):
                    self._ties[where].append(tie)

    def _ties_in(self, module: ScannedModule) -> list[tuple[_Where, Tie]]:
        found, modules = [], self._project.backend.modules
        for each in derived_in(self._project, module):
            is_tied = each.relation is not Relation.COPY or each.own.last_name == "__init__"
            home = modules.get(each.own.module)
            if is_tied and home and (place := definition_place(home, each.own)):
                tie = Tie(each.original, each.relation is Relation.PATCH)
                found.append((_Where(home.name, place.span.line), tie))
        return found

    def ties(self, module: str, own: Definition) -> Sequence[Tie]:
        return self._ties.get(_Where(module, own.node.lineno), ())

    def is_used(self, own: Definition) -> bool:
        """Whether the project's code has the name by which it would be called."""
        named = own.owner if own.owner and own.node.name == "__init__" else own
        return self._project.backend.is_mentioned(named.node.name)

    def is_silenced(self, module: str, own: Definition) -> bool:
        codes = dict(self._project.backend.modules[module].silencers).get(own.node.lineno)
        return codes is not None and (not codes or SILENCED_AS in codes)

    def can_run(self, module: str, own: Definition) -> bool:
        """False only if the checker sees that it is kept for other releases."""
        places = _places(self._project.backend.modules[module])
        sites = [each.site for each in places if each.span.line == own.node.lineno]
        return all(self._new in self._project.reach.of(each).possible for each in sites)

    def class_of(self, module: str, own: Definition) -> Symbol | None:
        """A class itself, or a method's."""
        cls = own if own.is_class else own.owner
        classes = self._project.backend.modules[module].classes.values()
        found = (each for each in classes if cls and each.place.span.line == cls.node.lineno)
        return next((each.symbol for each in found), None)

    def classes_of_self(self, module: str, own: Definition) -> list[Symbol]:
        """Its own class, and those of vLLM's into which it is patched."""
        patched = (each.original for each in self.ties(module, own) if each.is_patch)
        owners = (Symbol(each.module, each.name.rpartition(".")[0]) for each in patched)
        found = [self.class_of(module, own), *(self.followed(e) for e in owners if e.name)]
        return list(dict.fromkeys(filter(None, found)))

    def earlier_base(self, own: Definition, original: Symbol) -> EarlierBase | None:
        """A release before the old side whose names the copy has."""
        if self._old is None:
            return None
        reader, bodies = self._project.reader, self._project.api.bodies
        words = set(re.findall(r"\w+", ast.unparse(own.node)))

        def names() -> set[str]:
            return {each.name for each in bodies.mentions(original)}

        at_old = reader.at(self._old, names)
        answers = reader.across(Releases.of(range(self._old)), names)
        gains = [
            (len(words & (then - at_old)) - len(words & (at_old - then)), releases.last, then)
            for releases, then in answers
            if then and at_old
        ]
        gain, position, then = max(gains, default=(0, 0, at_old))
        if gain < _TELLING_NAMES:
            return None
        is_evident = words.isdisjoint(at_old - then) and 2 * gain > len(then - at_old)
        return EarlierBase(self._project.index.releases[position], is_evident)

    def mro(self, cls: Symbol | None) -> tuple[Symbol, ...]:
        if cls is None:
            return ()
        return self._project.reader.at(self._new, partial(self._project.api.names.mro, cls))

    def derives_from(self, cls: Symbol | None, base: Symbol) -> bool:
        """On any release."""
        return cls is not None and base in self._project.hierarchy.possible_vllm_bases(cls)

    def has_member(self, cls: Symbol, name: str) -> bool:
        member = partial(self._project.api.names.member, cls, name)
        return self._project.reader.at(self._new, member) is not None

    def followed(self, address: Symbol) -> Symbol | None:
        """Where the new side defines what is, or was, at an address."""
        if not is_vllm(address.module):
            return None
        names, types = self._project.api.names, self._project.types
        found = self._project.reader.at(
            self._new, lambda: names.find(address, for_typing=True) or types.followed(address)
        )
        return None if found == UNKNOWN else found


def _places(module: ScannedModule) -> Iterator[Place]:
    yield from module.functions.values()
    yield from (each.place for each in module.classes.values())
    yield from (each.place for methods in module.methods.values() for each in methods)
