"""What the whole index knows about an address that the address table didn't lead from."""

import functools

from .._tools.index import store
from .._tools.index.api import Api
from .._tools.index.facts import IndexDataError
from .._tools.index.index import Index
from .._tools.index.lineage import Lineage, Lineages
from .._tools.index.names import Symbol


@functools.cache
def _lineages() -> Lineages:
    try:
        index = Index.load()
    except IndexDataError:  # a damaged cache mustn't hide the missing name
        index = Index.load(store.BUNDLED)
    return Lineages(Api(index))


def whereabouts(head: str, tail: str) -> tuple[list[str], str]:
    """The homes of the definition that have never held a namesake, and its releases in words."""
    lineages = _lineages()
    api, index = lineages.api, lineages.index
    places, exists = [], 0
    for lineage in lineages.of(Symbol.parse(head)):
        places += [str(home) for home in lineage if _is_uncontested(lineages, home, lineage)]
        for home, mask in lineage.items():
            whole = Symbol.parse(f"{home}{tail}")
            exists |= mask & api.where(functools.partial(api.find, whole))
    if exists:
        return places, f"It exists in vLLM {index.describe(exists)}."
    return places, f"No release from {index.describe(index.everywhere)} has it."


def _is_uncontested(lineages: Lineages, home: Symbol, lineage: Lineage) -> bool:
    api = lineages.api
    answers = api.across(api.index.everywhere, lambda: api.find(home))
    return not any(found and mask & ~lineage.get(found, 0) for mask, found in answers)


def overridable_in(name: str) -> str:
    """The releases, in words, in which vLLM looks up an override for a class of this name."""
    api = _lineages().api
    homes = [Symbol(module, name) for module in api.index.homes(name)]
    return api.index.describe(api.where(lambda: any(map(api.is_overridable, homes))))
