"""Which of the names that a subject loses in one step are respelt among those that it gains."""

from dataclasses import dataclass

from vllm_compat._tools.index.index import Index
from vllm_compat._tools.index.query.bodies import body_hash

from . import reviewed
from .evidence import Evidence
from .subjects import Slot, Step, Subject
from .swaps import Swap

_FEWEST_USES = 3  # with fewer, unrelated code of one shape passes for a respelling


@dataclass(frozen=True)
class Judge:
    index: Index
    evidence: Evidence

    @property
    def releases(self) -> list[str]:
        return self.index.releases

    def renames(self, subject: Subject, step: Step) -> dict[str, str]:
        """Old names mapped to new. An old one may stay for some releases, as a dead twin."""
        release, gained = self.releases[step.position], step.gained
        renames = {}
        for old, new in self._proven(step) if gained else ():
            if not reviewed.is_refused(release, old, new):
                renames[old] = new
        for each in reviewed.renames_in(release):
            is_here = each.old in step.before and each.new in gained and each.applies_to(subject)
            if is_here and _gives_way(subject, step, each.old):
                renames[each.old] = each.new
        targets = list(renames.values())
        return {old: new for old, new in renames.items() if targets.count(new) == 1}

    def swap_of(self, step: Step, old: str) -> Swap | None:
        return self.evidence[self.releases[step.position]].swaps.get(old)

    def _proven(self, step: Step) -> list[tuple[str, str]]:
        pairs, gained = [], step.gained
        for old in step.lost:
            candidates = [new for new in gained if new.lstrip("_") == old.lstrip("_")]
            swap = self.swap_of(step, old)
            if swap and swap.new in gained and is_exact(swap) and self._keeps_body(step, swap):
                candidates.append(swap.new)
            pairs += [(old, new) for new in candidates if _fit(step.before[old], step.after[new])]
        return pairs

    def _keeps_body(self, step: Step, swap: Swap) -> bool:
        """A method's callers can all stay as they were while it comes to do something else."""
        old, new = step.before[swap.old], step.after[swap.new]
        if old.parameters is None:
            return True
        before = body_hash(self.index, old.home, step.previous)
        return before == body_hash(self.index, new.home, step.position)


def _gives_way(subject: Subject, step: Step, name: str) -> bool:
    """Otherwise the two names live on side by side, each with its own meaning."""
    if name not in step.after or step.after[name].is_retired:
        return True
    later = subject.states[step.position :]
    return not subject.is_class and any(name not in state for state in later if state is not None)


def is_exact(swap: Swap) -> bool:
    """Whether every use of the old word became a use of the new one, and nothing else did."""
    return _FEWEST_USES <= swap.shared == swap.lost == swap.gained


def _fit(old: Slot, new: Slot) -> bool:
    if old.annotation and new.annotation and old.annotation != new.annotation:
        return False
    return (old.default, old.parameters) == (new.default, new.parameters)
