"""The backend's functions that were written after one of vLLM's: overrides, patches and copies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from ...index.model.entries import FunctionEntry
from ...index.model.symbols import Symbol, is_vllm
from ..model.memo import once
from ..model.uses import Place, ScannedModule
from ..types.values import label
from .inherited import calls_its_base
from .overrides import overridden, overrides_in
from .patches import replacements_in
from .project import Project

_FEWEST_NAMES = 4  # with fewer, functions are alike by chance
_LEAST_SHARED = 0.6


class Relation(Enum):
    OVERRIDE = "overrides"
    PATCH = "replaces"
    COPY = "resembles"


class Derived(NamedTuple):
    own: Symbol
    relation: Relation
    original: Symbol
    place: Place


def derived_in(project: Project, module: ScannedModule) -> Iterator[Derived]:
    """On the release being asked about. What calls its original isn't among them."""
    told = set()
    for cls, method, _, place in overrides_in(project, module):
        told.add(method)
        base = overridden(project, cls, method.last_name)
        if base and not calls_its_base(project, method):
            yield Derived(method, Relation.OVERRIDE, base, place)
    for patch in replacements_in(project, module):
        fit = patch.fit()
        if fit and not patch.wraps and project.api.facts.kind(fit.original) == "def":
            told.add(fit.own)
            place = definition_place(module, fit.own) or patch.place
            yield Derived(fit.own, Relation.PATCH, fit.original, place)
    for name, entry in module.table.items():
        own = Symbol(module.name, name)
        if isinstance(entry, FunctionEntry) and own not in told:
            original = next(
                (e for e in _namesakes(project, own) if is_a_copy(project, own, e)), None
            )
            if original and (copy_place := definition_place(module, own)):
                yield Derived(own, Relation.COPY, original, copy_place)


def definition_place(module: ScannedModule, function: Symbol) -> Place | None:
    if function.module != module.name:
        return None
    methods = module.methods.get(function.name.rpartition(".")[0], ())
    places = (each.place for each in methods if each.symbol == function)
    return next(places, module.functions.get(function.name))


def _namesakes(project: Project, own: Symbol) -> Iterator[Symbol]:
    """vLLM's functions of its name, or of its class's name, less a prefix such as `Npu`."""
    head, dot, member = label(own).partition(".")
    if member and project.hierarchy.possible_vllm_bases(Symbol(own.module, own.name.split(".")[0])):
        # Other methods would be overrides. A constructor may be copied, and not called.
        if member == "__init__" and not calls_its_base(project, own):
            yield from filter(None, [overridden(project, Symbol(own.module, head), member)])
        return
    starts = [0, *(each.start() for each in re.finditer(r"(?<=.)[A-Z][a-z]|(?<=_)[a-z]", head))]
    for name in (head[start:] for start in starts[:3]):
        for home in project.index.homes(name):
            found = project.api.names.find(Symbol(home, f"{name}{dot}{member}"))
            if found and is_vllm(found.module):
                yield found


def is_a_copy(project: Project, own: Symbol, original: Symbol) -> bool:
    theirs = {each.name for each in project.api.bodies.mentions(original)}
    return has_most_of(names_in(project, own), theirs)


def has_most_of(own: set[str], theirs: set[str]) -> bool:
    return len(own & theirs) >= max(_FEWEST_NAMES, _LEAST_SHARED * len(theirs))


def names_in(project: Project, function: Symbol) -> set[str]:
    """Those that one of the backend's functions reads, calls or sets."""
    if function.module not in project.backend.modules:
        return set()
    return _names_by_unit(project, function.module).get(function, set())


@once
def _names_by_unit(project: Project, module_name: str) -> dict[Symbol, set[str]]:
    module, found = project.backend.modules[module_name], defaultdict(set)
    for name, sites in module.mentions.items():
        for site in sites:
            found[site.unit].add(name)
    for name, stores in module.stores.items():
        for store in stores:
            found[store.place.site.unit].add(name)
    return found
