"""Put the rows of all subjects together as the table's text."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from packaging.version import Version

from vllm_compat._bridges.drift import HEADER, Row, Verdict
from vllm_compat._tools.index.derive.drift.configs import ConfigMoves, ConfigRow, rows_for
from vllm_compat._tools.index.derive.drift.overlaps import Rows, with_overlaps
from vllm_compat._tools.index.derive.drift.renames import Judge
from vllm_compat._tools.index.derive.drift.respellings import spellings_of_methods
from vllm_compat._tools.index.derive.drift.subjects import Subject, Subjects
from vllm_compat._tools.index.derive.lineage import Lineage
from vllm_compat._tools.index.extract.areas import is_a_model
from vllm_compat._tools.index.model.symbols import Symbol

from . import defaults
from .verdicts import Verdicts


@dataclass(frozen=True)
class Line:
    addresses: tuple[str, ...]
    rows: dict[str, list[Row]]


class Table:
    def __init__(self, subjects: Subjects, judge: Judge) -> None:
        self.subjects, self.judge = subjects, judge
        configs = ConfigMoves(subjects)
        self._config_rows: dict[Symbol, list[ConfigRow]] = defaultdict(list)
        for move in configs.moves:
            for each in rows_for(move, configs.trees, judge.releases):
                self._config_rows[each.owner].append(each)

    def members_of(self, lineage: Lineage) -> Verdicts:
        return Verdicts(self.subjects.members_of(lineage), self.judge)

    def lines_of(self, lineage: Lineage) -> Iterator[Line]:
        members = self.members_of(lineage)
        if member_rows := self._member_rows(members):
            yield Line(self._own(members.subject, lineage, ""), member_rows)
        for names in [(), *spellings_of_methods(members)]:
            subject = self.subjects.signature_of(lineage, names)
            if _is_inherited(subject, lineage):
                continue
            if not names and not any(subject.states):
                rows = self._keywords_of_a_model(members, lineage)
            else:
                rows = with_overlaps(subject, Verdicts(subject, self.judge).rows())
            if rows:
                yield Line(self._own(subject, lineage, "()"), rows)

    def _own(self, subject: Subject, lineage: Lineage, suffix: str) -> tuple[str, ...]:
        """Run time can't tell namesakes at one address apart, so such an address gets no rows."""
        lineages = self.subjects.lineages
        own = []
        for address in subject.addresses:
            home = Symbol(address.module, address.name.partition(".")[0])
            if lineages.defined(home).is_within(lineage[home]):
                own.append(f"{address}{suffix}")
        return tuple(own)

    def _member_rows(self, members: Verdicts) -> dict[str, list[Row]]:
        subject = members.subject
        rows = {name: each for name, each in members.rows().items() if _tell(subject, name, each)}
        moved: dict[str, list[Row]] = defaultdict(list)
        for home in subject.addresses:
            for each in self._config_rows.get(home, ()):
                if each.row.verdict is not Verdict.ELSEWHERE or self._lacks(subject, each):
                    moved[each.name].append(each.row)
        return with_overlaps(subject, {**rows, **moved})

    def _lacks(self, subject: Subject, config_row: ConfigRow) -> bool:
        """A class may have had the field all along, while no config was declared to hold it."""
        return any(
            state and config_row.name not in state and config_row.row.holds_in(Version(release))
            for release, state in zip(self.judge.releases, subject.states, strict=True)
        )

    def _keywords_of_a_model(self, members: Verdicts, lineage: Lineage) -> Rows:
        """Pydantic writes a model's constructor, whose keywords are the fields."""
        pairs = [pair for each in members.renames.values() for pair in each.items()]
        if not pairs:
            return {}
        home, releases = next(iter(lineage.items()))
        bases = functools.partial(self.subjects.api.classes.foreign_bases, home)
        if "BaseModel" not in self.subjects.reader.at(releases.last, bases):
            return {}
        rows = members.rows()
        return {name: rows[name] for pair in pairs for name in pair if name in rows}


def _tell(subject: Subject, name: str, rows: list[Row]) -> bool:
    """Rows without a verdict only say when a name comes and goes, which is kept for fields."""
    if any(row.verdict is not Verdict.NONE or row.heir for row in rows):
        return True
    if name in defaults.NAMES:  # a subclass that redefines it mustn't get its base's value
        return True
    slots = [state[name] for state in subject.states if state and name in state]
    is_own_field = all(slot.is_field and slot.is_introduced for slot in slots)
    return is_own_field and not is_a_model(subject.addresses[0].module)


def _is_inherited(subject: Subject, lineage: Lineage) -> bool:
    """Whether it is always one base's constructor, whose own rows run time will find."""
    homes = {slot.home for state in subject.states if state for slot in state.values()}
    owners = {Symbol(home.module, home.name.partition(".")[0]) for home in homes}
    return len(owners) == 1 and owners.isdisjoint(lineage) and all(subject.states)


def render(lines: Iterable[Line]) -> str:
    texts = (
        f" {' '.join(line.addresses)} \t{encode(line.rows)}\n" for line in lines if line.addresses
    )
    return HEADER + "".join(sorted(texts))


def encode(rows: dict[str, list[Row]]) -> str:
    def plain(row: Row) -> list[str]:
        rest = [row.verdict.value, row.value, row.heir, row.difference]
        while rest and not rest[-1]:
            rest.pop()
        return [row.since, row.until, *rest]

    return json.dumps(
        {name: [*map(plain, each)] for name, each in rows.items()}, separators=(",", ":")
    )
