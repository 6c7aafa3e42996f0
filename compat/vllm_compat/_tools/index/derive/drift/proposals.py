"""Gather the renames that are proposed, for vLLM's callers to be heard on each."""

from collections import defaultdict
from collections.abc import Iterable

from ...storage.index import Index
from ..later_moves import all_moves
from ..lineage import Lineage
from .callers import Pair, Proposal, Testimony
from .evidence import Evidence
from .renames import Judge
from .respellings import respellings_of
from .sites import Spelling
from .subjects import CONSTRUCTOR, Slots, Subject, Subjects

Proposals = dict[int, dict[Pair, Proposal]]
"""By the position of the release."""


def all_proposals(subjects: Subjects, evidence: Evidence, lineages: Iterable[Lineage]) -> Proposals:
    credulous = Judge(subjects.index, evidence, lambda release, pair: Testimony(0))
    found: Proposals = defaultdict(dict)
    for respelt in respellings_of(subjects, credulous, lineages):
        for step in respelt.steps:
            for old, new in respelt.renames[step.position].items():
                fresh = Proposal(Spelling(old, new), Spelling(new, old))
                proposal = found[step.position].setdefault(Pair(old, new), fresh)
                _add(proposal.old, respelt.subject, step.before)
                _add(proposal.new, respelt.subject, step.after)
    return found


def _add(spelling: Spelling, subject: Subject, slots: Slots) -> None:
    names = {
        each.name.removesuffix(f".{CONSTRUCTOR}").rpartition(".")[2] for each in subject.addresses
    }
    if not subject.is_class:
        spelling.positions |= dict.fromkeys(names, list(slots).index(spelling.name))
        return
    spelling.owners |= names
    taken = slots[spelling.name].parameters or ()
    parameters = [each for each in taken if each.isidentifier() and each not in ("self", "cls")]
    spelling.parameters = max(spelling.parameters, parameters, key=len)


def respelt_definitions(index: Index, position: int) -> dict[str, str]:
    moves = all_moves(index, position).items()
    names = ((old.partition(":")[2], new.partition(":")[2]) for old, new in moves)
    return {old: new for old, new in names if old != new and old.isidentifier()}
