"""Imports in a platform's module that need the platform, which is yet to be defined."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...index.model.entries import ImportEntry, ModuleEntry
from ..ask import (
    WARNING,
    Advice,
    Changes,
    Code,
    Const,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    aspect,
    dotted,
    is_vllm,
    remembered,
)
from ..model.terms import Node, is_typing_test

CIRCULAR_IMPORT = Code(
    "circular-import",
    meaning="Your platform's module imports, above the class, a module of vLLM's that needs "
    "`current_platform` as it loads",
    remedy="Import it in the functions that use it, or under TYPE_CHECKING.",
)

_CURRENT_PLATFORM = Symbol("vllm.platforms", "current_platform")
_LOADED = ("vllm", "vllm.platforms")  # before vLLM looks for the platform


@dataclass(frozen=True, kw_only=True)
class CircularImport(Problem):
    """Its `name` is the module. Whether it fails depends on what the program imports first."""

    code = CIRCULAR_IMPORT
    severity: Severity = WARNING
    chain: tuple[str, ...]
    """Each imports the next, and the last imports `current_platform`."""

    def message(self) -> str:
        return f"{self.name} needs current_platform as it loads, so this import is circular."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        chain = ", which imports ".join([*self.chain[1:], _CURRENT_PLATFORM.name])
        return Advice(f"{self.chain[0]} imports {chain}.", Remedy(self.code.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    classes = (each for each in module.classes.values() if _is_the_platform(project, each.symbol))
    lines = [each.place.span.line for each in classes]
    for address, place in module.imports if lines else ():
        site = place.site
        is_at_once = not site.unit.name and not any(map(is_typing_test, site.guard))
        if is_at_once and is_vllm(address.module) and place.span.line < min(lines):
            yield Question([place], partial(_imported, project, address))


def _is_the_platform(project: Project, cls: Symbol) -> bool:
    """A platform whose address some function returns, as a plugin's entry point does."""
    if not any(base.name == "Platform" for base in project.hierarchy.possible_vllm_bases(cls)):
        return False
    backend, address = project.backend, dotted(cls)
    results = (backend.term_of(site.unit) for site in backend.mentions(address))
    return any(_holds(each, Const(address)) for each in results)


def _holds(term: Node, part: Node) -> bool:
    parts = {term}
    while parts and part not in parts:
        parts = {operand for each in parts for operand in each.operands()}
    return bool(parts)


def _imported(project: Project, address: Symbol) -> Iterator[Problem]:
    for module in _loaded_by(project, address):
        if chain := _way_to_the_platform(project, module):
            yield CircularImport(name=module, chain=chain)
            return


def _loaded_by(project: Project, address: Symbol) -> list[str]:
    """The module at the address and the packages around it, the innermost first."""
    parts = dotted(address).rstrip(".").split(".")
    modules = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return [each for each in modules if each not in _LOADED and project.api.names.module(each)]


@remembered(in_a_cycle=())
def _way_to_the_platform(project: Project, start: str) -> tuple[str, ...]:
    """A shortest one."""
    chains: list[tuple[str, ...]] = [(start,)]
    seen = {start}
    for chain in chains:
        sources = _sources(project, chain[-1])
        if _CURRENT_PLATFORM in sources:
            return chain
        for module in (each for source in sources for each in _loaded_by(project, source)):
            if module not in seen:
                seen.add(module)
                chains.append((*chain, module))
    return ()


def _sure_source(entry: ImportEntry) -> Symbol | None:
    is_sure = not (entry.is_typing_only or entry.is_lazy or entry.is_conditional or entry.varies)
    return entry.source if is_sure and is_vllm(entry.source.module) else None


_SURE_SOURCE = aspect(ImportEntry, _sure_source, None)


@remembered(in_a_cycle=())
def _sources(project: Project, module: str) -> tuple[Symbol, ...]:
    """What one of vLLM's modules always imports of vLLM's as it loads."""
    names = (name for name in project.index.names_in(module) if "." not in name)
    sources = (project.api.facts.read(Symbol(module, name), _SURE_SOURCE) for name in names)
    return (*filter(None, sources), *map(Symbol, project.api.facts.read_module(module, _stars)))


def _stars(module: ModuleEntry | None) -> tuple[str, ...]:
    return tuple(filter(is_vllm, module.stars)) if module else ()


RULE = Rule([CIRCULAR_IMPORT], questions)
