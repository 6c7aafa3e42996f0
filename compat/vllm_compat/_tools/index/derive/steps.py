"""What an added release or a source tree did to the names of the release before it.

It is found by the code that writes the shipped tables, and kept among the newer one's own tables.
"""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..model.facts import HOMES, MOVES, PROOFS, RENAMES, SUCCESSORS, Table, Tables
from ..model.symbols import Symbol
from ..query.api import Api
from ..storage.index import Index
from ..storage.store import Header, StoredRelease, held
from .answers import Answers
from .drift import callers
from .drift.callers import Pair, Testimony
from .drift.evidence import StepEvidence
from .drift.proposals import all_proposals, respelt_definitions
from .drift.renames import Judge
from .drift.respellings import respellings_of
from .drift.subjects import Subjects
from .drift.successions import Successions
from .drift.swaps import find_swaps
from .lineage import Lineage, Lineages
from .matching import find_matches, match_tables
from .names import Name, all_lost
from .sides import Side, with_source
from .source_facts import SourceFiles

STEP_TABLES = (MOVES, PROOFS, RENAMES, SUCCESSORS)


class Sources(NamedTuple):
    before: SourceFiles
    after: SourceFiles


@dataclass(frozen=True, kw_only=True)
class Step:
    earlier: Sequence[str]
    """The releases up to and including the one that it starts from."""
    release: str
    before: Tables
    after: Tables
    sources: Sources | None
    """Without them fewer moves and successors are found, and no rename, which needs its callers."""
    answers: Answers = field(default_factory=Answers)


def derived_tables(step: Step) -> Tables:
    """Those that `STEP_TABLES` names."""
    lost = list(all_lost(step.before, step.after))
    if not lost:
        return {name: {} for name in STEP_TABLES}
    old, new = Side(step.before), Side(step.after)
    if step.sources:
        old, new = with_source(old, new, *step.sources, step.answers)
    moves = match_tables(find_matches(old, new))

    subjects = Subjects(Lineages(Api(_index_of(step, old, new, moves))))
    lineages = _affected(subjects, old, lost)
    judge = _judge(step, subjects, lineages, lost)
    return {
        **moves,
        RENAMES: _renames(subjects, judge, lineages) if step.sources else {},
        SUCCESSORS: _successors(Successions(subjects, judge, step.earlier), lineages),
    }


def _index_of(step: Step, old: Side, new: Side, moves: Tables) -> Index:
    """Of these two alone."""

    def stored(release: str, tables: Tables, side: Side) -> StoredRelease:
        header = Header(release=release, previous=None, is_delta=False)
        return replace(held({**tables, HOMES: dict(side.homes)}), header=header)

    first = stored(step.earlier[-1], step.before, old)
    return Index([first, stored(step.release, {**step.after, **moves}, new)])


def _affected(subjects: Subjects, old: Side, lost: list[Name]) -> list[Lineage]:
    """The definitions that lose a name, with the classes that may inherit the loss."""
    heirs = defaultdict(list)
    for each in old.defined:
        for base in old.tables[each.module][each.name].get("bases", ()):
            heirs[base.rpartition(".")[2]].append(each)
    found = {Symbol(symbol.module, symbol.name.partition(".")[0]) for symbol, _ in lost}
    pending = list(found)
    for each in pending:
        fresh = [heir for heir in heirs.pop(each.name, ()) if heir not in found]
        found.update(fresh)
        pending += fresh
    latest = {next(iter(subjects.lineages.trace(each, 0))) for each in found}
    return [lineage for each in sorted(latest) for lineage in subjects.ending_at(each)]


def _judge(step: Step, subjects: Subjects, lineages: list[Lineage], lost: list[Name]) -> Judge:
    index, evidence = subjects.index, {step.release: StepEvidence()}
    heard: dict[Pair, Testimony] = {}
    if step.sources:
        swaps = find_swaps(*step.sources, {each.word for each in lost}, step.answers)
        evidence[step.release].swaps = {each.old: each for each in swaps}
        proposals = all_proposals(subjects, evidence, lineages)[1]
        respelt = respelt_definitions(index, 1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about invalid escapes
            heard = callers.of_step(step.release, *step.sources, proposals, respelt, step.answers)
    return Judge(index, evidence, lambda release, pair: heard.get(pair))


def _renames(subjects: Subjects, judge: Judge, lineages: list[Lineage]) -> Table:
    return {
        str(address): renames
        for each in respellings_of(subjects, judge, lineages)
        if (renames := each.renames.get(1))
        for address in each.subject.addresses
    }


def _successors(successions: Successions, lineages: list[Lineage]) -> Table:
    return {
        str(each.old): [each.successor.relation, each.successor.address, each.successor.difference]
        for lineage in lineages
        for each in successions.of(lineage)
    }
