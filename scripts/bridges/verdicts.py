"""What holds for each of a subject's names in the releases that lack it."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from vllm_compat._bridges.drift import Row, Verdict
from vllm_compat._tools.index.derive.drift.respellings import Respellings
from vllm_compat._tools.index.derive.drift.subjects import Slot, Step

from .defaults import default_of
from .heirs import heir_of
from .neutral_defaults import is_reviewed_neutral
from .rulings import ruling_on

# An engine has one of each, so a release that isn't passed it has its own or does without.
_ENGINE_CONFIGS = frozenset(
    {"CacheConfig", "CompilationConfig", "DeviceConfig", "KVCacheConfig", "LoadConfig"}
    | {"ModelConfig", "ObservabilityConfig", "ParallelConfig", "SchedulerConfig", "VllmConfig"}
)


class Outcome(NamedTuple):
    verdict: Verdict = Verdict.NONE
    value: str = ""
    heir: str = ""
    difference: str = ""


NOTHING = Outcome()


class Verdicts(Respellings):
    def rows(self) -> dict[str, list[Row]]:
        drifting = {name for step in self.steps for name in (*step.lost, *step.gained)}
        pairs = [pair for renames in self.renames.values() for pair in renames.items()]
        drifting.update(old for old, _ in pairs)
        # A member's new name may be its base's.
        own = self.subject.own_names
        wanted = own.union(name for pair in pairs if own.intersection(pair) for name in pair)
        found = {name: list(self._rows_of(name)) for name in sorted(drifting & wanted)}
        return {name: rows for name, rows in found.items() if rows}

    def _rows_of(self, name: str) -> Iterator[Row]:
        present = [at for at, state in enumerate(self.subject.states) if state is not None]
        runs = [
            (outcome, next(positions))
            for outcome, positions in itertools.groupby(present, lambda at: self.outcome(name, at))
        ]
        starts = ["", *(self.judge.releases[start] for _, start in runs[1:]), ""]
        for number, (outcome, _) in enumerate(runs):
            if outcome is not None:
                yield Row(starts[number], starts[number + 1], *outcome)

    def outcome(self, name: str, position: int) -> Outcome | None:
        """None where the name is there, and alive."""
        if name in (self.subject.states[position] or ()):
            return self._as_twin(name, position)
        earlier = [s for s in self.steps if s.position <= position and name in s.before]
        later = [s for s in self.steps if s.position > position and name in s.after]
        left = self._after_leaving(name, earlier[-1].previous, position) if earlier else None
        coming = self._before_arriving(name, later[0].position, position) if later else None
        if left is None or coming is None:
            return left or coming
        # It comes back, perhaps as a namesake. What it was before is the one that is meant.
        return left if left == coming or left.verdict is Verdict.RENAMED else NOTHING

    def _as_twin(self, name: str, position: int) -> Outcome | None:
        link = self.link_from(name, position)
        if link is None:
            return None
        new = self.renames[link.position][name]
        return Outcome(Verdict.TWIN, new) if new in (self.subject.states[position] or ()) else None

    def _after_leaving(self, name: str, start: int, position: int) -> Outcome:
        """For a name that the release at `start` has, and that is followed up to `position`."""
        name, step = self.followed(name, start, position)
        if step is None:
            return Outcome(Verdict.RENAMED, name)
        outcome = self._on_crossing(step, name, step.before[name], is_leaving=True)
        return self._with_heir(outcome, step, name, position)

    def _before_arriving(self, name: str, start: int, position: int) -> Outcome:
        for step in reversed(self.steps):
            if position < step.position <= start and name not in step.before:
                for old, new in self.renames[step.position].items():
                    if new == name:
                        return self._before_arriving(old, step.previous, position)
                outcome = self._on_crossing(step, name, step.after[name], is_leaving=False)
                return self._with_heir(outcome, step, name, position)
        return Outcome(Verdict.RENAMED, name)

    def _with_heir(self, outcome: Outcome, step: Step, name: str, position: int) -> Outcome:
        """Where another name took over the value, none may be dropped or made up."""
        heir = heir_of(self.judge, self.subject, step, name)
        if heir is None:
            return outcome
        outcome = NOTHING if heir.is_direct else outcome
        if heir.name not in (self.subject.states[position] or ()):
            return outcome
        return outcome._replace(heir=heir.name, difference=heir.difference)

    def _on_crossing(self, step: Step, name: str, slot: Slot, *, is_leaving: bool) -> Outcome:
        """For the releases on the far side of the step at which a name comes or goes."""
        release = self.judge.releases[step.position]
        default = None if is_leaving else default_of(self.subject, release, name)
        if self.subject.is_class:
            if default:
                verdict = Verdict.READ_AS if default.is_attribute else Verdict.DEFAULT
                return Outcome(verdict, default.value)
            if is_leaving or not slot.is_field or name.isupper() or not slot.literal_default:
                return NOTHING
            return Outcome(Verdict.DECLARED, slot.default or "")
        if default and not default.is_attribute:
            return Outcome(Verdict.NEUTRAL, default.value)
        if ruling := ruling_on(self.subject, release, name):
            return Outcome(ruling.verdict, ruling.value)
        evidence, parameter = self.judge.evidence[release], (str(slot.home), name)
        may_be_replaced = bool(self._others_crossing(step, is_leaving=is_leaving))
        if is_leaving and parameter in evidence.unread and not may_be_replaced:
            return Outcome(Verdict.UNREAD)
        if slot.default is None and may_be_replaced:
            return NOTHING
        if slot.default is None and (slot.annotation or "").strip("'\"") in _ENGINE_CONFIGS:
            return Outcome(Verdict.CONTEXT)
        if slot.plain_value is None:
            return NOTHING
        is_proven = parameter in evidence.neutral or is_reviewed_neutral(release, slot.home, name)
        return Outcome(Verdict.NEUTRAL if is_proven else Verdict.DECLARED, slot.plain_value)

    def _others_crossing(self, step: Step, *, is_leaving: bool) -> set[str]:
        """The names that go the other way in the same step, and aren't renames."""
        renames = self.renames[step.position]
        return set(step.gained if is_leaving else step.lost) - {*renames, *renames.values()}
