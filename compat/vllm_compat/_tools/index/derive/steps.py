"""What an added release or a source tree did to the names of the release before it.

It is found by the code that writes the shipped tables, and kept among the newer one's own tables.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..model.facts import (
    FINGERPRINT,
    HOMES,
    LOST,
    MODULES,
    MOVES,
    PROOFS,
    RENAMES,
    SUCCESSORS,
    Table,
    Tables,
)
from ..model.matches import Proof
from ..model.symbols import Symbol, is_vllm
from ..query.api import Api
from ..storage.index import Index
from ..storage.store import Header, StoredRelease, held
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
from .names import Name, all_lost, names_lost
from .sides import Side, with_source
from .source_facts import SourceFiles

STEP_TABLES = (LOST, MOVES, PROOFS, RENAMES, SUCCESSORS)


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


def derived_tables(step: Step) -> Tables:
    """Those that `STEP_TABLES` names."""
    lost = list(all_lost(step.before, step.after))
    if not lost:
        return {name: {} for name in STEP_TABLES}
    old, new = Side(step.before), Side(step.after)
    if step.sources:
        old, new = with_source(old, new, *step.sources)
    moves = match_tables(find_matches(old, new))

    subjects = Subjects(Lineages(Api(_index_of(step, old, new, moves))))
    lineages = _affected(subjects, old, lost)
    judge = _judge(step, subjects, lineages, lost)
    return {
        **moves,
        LOST: {sign: 1 for each in lost for sign in _signs(each, step.before[each.symbol.module])},
        RENAMES: _renames(subjects, judge, lineages),
        SUCCESSORS: _successors(Successions(subjects, judge, step.earlier), lineages),
    }


def still_hold(kept: Tables, changed: Iterable[tuple[str, Table, Table]]) -> bool:
    """Whether a tree's derived tables outlast a change to it.

    `changed` has the name of each table that differs, with its earlier and its present contents.
    A change to the callers or importers alone isn't noticed: what they proved stays proven.
    """
    lost = kept.get(LOST, {})
    same_bodies = {new for new, proof in kept[PROOFS].values() if proof == Proof.BODY.value}
    for name, earlier, now in changed:
        if name == MODULES and earlier.keys() - now.keys():
            return False
        module = name.rpartition("/")[2]  # of its own table, or that of its bodies
        edited = (key for key in earlier if earlier[key] != now.get(key))
        if any(f"{module}:{_definition(key)}" in same_bodies for key in edited):
            return False
        if not is_vllm(name):
            continue
        if any(names_lost(name, earlier, now)):
            return False
        if any(_signs(each, now) & lost.keys() for each in names_lost(name, now, earlier)):
            return False
    return True


def _definition(key: str) -> str:
    return key.removesuffix(FINGERPRINT).partition(".")[0]


def _signs(name: Name, table: Table) -> set[str]:
    """A name that arrives may be a lost one's heir if the two have one of these in common."""
    symbol = name.symbol
    if name.parameter or "." in symbol.name:
        return {f"{symbol.module}:{_definition(symbol.name)}"}
    fingerprint = table.get(symbol.name + FINGERPRINT)
    return {symbol.name, symbol.module, *([fingerprint] if fingerprint else [])}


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
        swaps = find_swaps(*step.sources, {each.word for each in lost})
        evidence[step.release].swaps = {each.old: each for each in swaps}
        proposals = all_proposals(subjects, evidence, lineages)[1]
        respelt = respelt_definitions(index, 1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about invalid escapes
            heard = callers.of_step(step.release, *step.sources, proposals, respelt)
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
