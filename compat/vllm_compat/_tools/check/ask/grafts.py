"""The members of patch classes, and the functions that a helper puts in place."""

from collections.abc import Iterator

from ...index.model.symbols import Symbol, is_vllm
from ..model.terms import Attr, Term
from ..model.uses import ScannedModule, Store
from ..types.grafts.names import parts_of
from ..types.grafts.records import Graft, Rank
from ..types.values import Instance, Ref, SelfInstance
from .project import Project


def grafts_in(project: Project, module: ScannedModule) -> Iterator[tuple[Graft, Store]]:
    """Those that may take the place of something of vLLM's, each as an assignment."""
    grafts = project.backend.grafts
    for graft in grafts.defined_in(module.name):
        if graft.rank in (Rank.LAST, Rank.ON_OBJECTS):
            continue
        targets = {
            each.symbol
            for each in project.types.possible(graft.target)
            if isinstance(each, Ref | Instance | SelfInstance) and is_vllm(each.symbol.module)
        }
        owner = Symbol(module.name, graft.member.name.rpartition(".")[0])
        # The methods of a class that derives from its target are checked as overrides.
        if targets and not (owner.name and targets & project.hierarchy.possible_vllm_bases(owner)):
            yield graft, grafts.as_a_store(graft)


def calls_the_original(module: ScannedModule, graft: Graft, store: Store) -> bool:
    """A patch class may save an original and then do without it."""

    def is_original(term: Term) -> bool:
        return any(isinstance(each, Attr) and each.name == graft.name for each in parts_of(term))

    saved = [name for name, term in module.names.items() if is_original(term)]
    saved += [
        key.rpartition(".")[2] for key, terms in module.assigned.items() if is_original(terms[0])
    ]
    if not saved or graft.member.name not in module.units:
        return store.is_update
    return any(
        site.unit == graft.member for name in saved for site in module.mentions.get(name, ())
    )
