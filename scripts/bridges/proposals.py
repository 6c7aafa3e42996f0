"""Gather the proposed renames of all subjects, and have vLLM's callers heard on each."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from vllm_compat._tools.index.derive.later_moves import all_moves
from vllm_compat._tools.index.fetch.files import Files
from vllm_compat._tools.index.storage.index import Index

from . import callers
from .callers import Pair, Proposal, Testimony
from .evidence import Evidence
from .renames import Judge
from .sites import Spelling
from .subjects import CONSTRUCTOR, Slots, Subject, Subjects
from .table import spellings_of_methods
from .verdicts import Verdicts

Proposals = dict[int, dict[Pair, Proposal]]
"""By the position of the release."""


class Hearing:
    """Gives what the callers say. It reads the source only for a pair that the file lacks."""

    def __init__(
        self, subjects: Subjects, evidence: Evidence, sources: Callable[[str], Files]
    ) -> None:
        self._subjects, self._evidence, self._sources = subjects, evidence, sources
        self._known = callers.load(callers.FILE.read_text(encoding="utf-8"))

    def __call__(self, release: str, pair: Pair) -> Testimony:
        if pair not in self._known.get(release, ()):
            self._complete()
        return self._known[release][pair]

    def _complete(self) -> None:
        index, found = self._subjects.index, {}
        for position, proposals in sorted(_proposals(self._subjects, self._evidence).items()):
            previous, release = index.releases[position - 1 : position + 1]
            found[release] = self._known.get(release, {})
            if found[release].keys() != proposals.keys():
                before, after = self._sources(previous), self._sources(release)
                respelt = _respelt_definitions(index, position)
                found[release] = callers.of_step(release, before, after, proposals, respelt)
                print(f"Read the callers in the step to vLLM {release}.", flush=True)
        self._known = found
        callers.FILE.write_text(callers.dump(found), encoding="utf-8", newline="\n")


def _proposals(subjects: Subjects, evidence: Evidence) -> Proposals:
    credulous = Judge(subjects.index, evidence, lambda release, pair: Testimony(0))
    found: Proposals = defaultdict(dict)
    for verdicts in _all_verdicts(subjects, credulous):
        for step in verdicts.steps:
            for old, new in verdicts.renames[step.position].items():
                fresh = Proposal(Spelling(old, new), Spelling(new, old))
                proposal = found[step.position].setdefault(Pair(old, new), fresh)
                _add(proposal.old, verdicts.subject, step.before)
                _add(proposal.new, verdicts.subject, step.after)
    return found


def _all_verdicts(subjects: Subjects, judge: Judge) -> Iterator[Verdicts]:
    for module in subjects.index.modules():
        for lineage in subjects.definitions(module):
            members = Verdicts(subjects.members_of(lineage), judge)
            yield members
            for names in [(), *spellings_of_methods(members)]:
                yield Verdicts(subjects.signature_of(lineage, names), judge)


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


def _respelt_definitions(index: Index, position: int) -> dict[str, str]:
    moves = all_moves(index, position).items()
    names = ((old.partition(":")[2], new.partition(":")[2]) for old, new in moves)
    return {old: new for old, new in names if old != new and old.isidentifier()}
