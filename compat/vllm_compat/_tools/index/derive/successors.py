"""What took the place of a definition or a member that vLLM removed.

They are among the index's matches that have no proof, and in a shipped table. Its lines are the
last address, the release that removed it, the relation, the successor and how it differs.
An added release has a table of its own.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from ..model.facts import SUCCESSORS
from ..model.releases import Releases
from ..model.symbols import Symbol
from ..storage import store
from .lineage import Lineages

FILE_NAME = "successors.tsv"
HEADER = "# vllm-compat table of successors, format 1\n"

Relation = Literal["renamed", "replaced", "resembled"]


@dataclass(frozen=True)
class Successor:
    release: str
    relation: Relation
    """`renamed` if it means the same, `replaced` if vLLM only uses it in the other's place, and
    `resembled` if it only looks like the other."""
    address: str
    """In that release."""
    difference: str = ""

    def __str__(self) -> str:
        if self.relation == "renamed":
            return f"it is {self.address}"
        if self.relation == "resembled":
            return f"vLLM has {self.address}, which resembles it but isn't proven to be the same"
        difference = f"but {self.difference}" if self.difference else "which may work differently"
        return f"vLLM uses {self.address} in its place, {difference}"


@functools.cache
def _table(path: Path) -> dict[str, list[Successor]]:
    table: dict[str, list[Successor]] = {}
    lines = path.read_text(encoding="utf-8").splitlines()[1:] if path.exists() else []
    for line in lines:
        old, release, relation, new, difference = line.split("\t")
        successor = Successor(release, cast(Relation, relation), new, difference)
        table.setdefault(old, []).append(successor)
    return table


def successor_of(lineages: Lineages, symbol: Symbol, position: int) -> Successor | None:
    """For something that the release at `position` lacks, given by any of its addresses."""
    index, table = lineages.index, _table(store.BUNDLED / FILE_NAME)
    head, dot, member = symbol.name.partition(".")
    homes = [home for lineage in lineages.of(Symbol(symbol.module, head)) for home in lineage]
    found = [
        successor
        for home in homes
        for successor in table.get(f"{home}{dot}{member}", ())
        if successor.release in index.releases[: position + 1]
    ]
    found += [
        Successor(index.releases[at], *row)
        for home in homes
        for releases, row in index.timeline(SUCCESSORS, f"{home}{dot}{member}")
        if row is not None
        for at in Releases(releases).until(position)
    ]
    if not member:
        addresses = list(map(str, homes))
        found += [
            Successor(index.releases[at], "resembled", lineages.unproven(at)[home])
            for at in range(position + 1)
            for home in addresses
            if home in lineages.unproven(at)
        ]
    return max(found, key=lambda each: index.releases.index(each.release), default=None)


def succeeded_by(lineages: Lineages, addresses: set[str], position: int) -> dict[Symbol, Successor]:
    """What a release after `position` removes, with one of these addresses for its successor."""
    index = lineages.index
    later = index.everywhere.after(position)
    found = {
        old: Successor(index.releases[at], "resembled", new)
        for at in later
        for old, new in lineages.unproven(at).items()
        if new in addresses
    }
    names = {index.releases[at] for at in later}
    for old, successors in _table(store.BUNDLED / FILE_NAME).items():
        for successor in successors:
            if successor.address in addresses and successor.release in names:
                found[old] = successor
    return {Symbol.parse(old): successor for old, successor in found.items()}
