"""Which of the names that a subject loses in one step are respelt among those that it gains."""

from collections.abc import Callable
from dataclasses import dataclass

from ...query.bodies import body_hash
from ...storage.index import Index
from . import reviewed
from .callers import Pair, Testimony
from .evidence import Evidence
from .overlaps import are_one_field
from .subjects import Slot, Step, Subject
from .swaps import Swap

_FEWEST_USES = 3  # with fewer, unrelated code of one shape passes for a respelling


@dataclass(frozen=True)
class Judge:
    index: Index
    evidence: Evidence
    testimony: Callable[[str, Pair], Testimony | None]
    """What vLLM's callers pass, before and after a release. None without its source."""

    @property
    def releases(self) -> list[str]:
        return self.index.releases

    def renames(self, subject: Subject, step: Step) -> dict[str, str]:
        """Old names mapped to new. An old one may stay for some releases, as a dead twin."""
        release, proposed = self.releases[step.position], self.proposed(subject, step).items()
        heard = {(old, new): self.testimony(release, Pair(old, new)) for old, new in proposed}
        return dict(pair for pair, each in heard.items() if each and each.upholds(release))

    def proposed(self, subject: Subject, step: Step) -> dict[str, str]:
        """The renames by evidence or by review, before the callers are heard."""
        release, gained = self.releases[step.position], step.gained
        renames, merged = {}, {}
        for old, new in self._respelt(step) if gained else ():
            if not reviewed.is_refused(subject, release, old, new):
                renames[old] = new
        for each in reviewed.renames_in(release):
            if each.old not in step.before or not each.applies_to(subject):
                continue
            if each.new in gained and _gives_way(subject, step, each.old, each.new):
                renames[each.old] = each.new
            elif each.is_merged and each.old in step.lost and each.new in step.after:
                merged[each.old] = each.new
        targets = list(renames.values())
        return {old: new for old, new in renames.items() if targets.count(new) == 1} | merged

    def swap_of(self, step: Step, old: str) -> Swap | None:
        return self.evidence[self.releases[step.position]].swaps.get(old)

    def _respelt(self, step: Step) -> list[Pair]:
        pairs, gained = [], step.gained
        for old in step.lost:
            candidates = [new for new in gained if new.lstrip("_") == old.lstrip("_")]
            swap = self.swap_of(step, old)
            if swap and swap.new in gained and is_exact(swap):
                candidates.append(swap.new)
            pairs += [Pair(old, new) for new in candidates]
        return [pair for pair in pairs if self._is_alike(step, *pair)]

    def _is_alike(self, step: Step, old_name: str, new_name: str) -> bool:
        old, new = step.before[old_name], step.after[new_name]
        if not _fit(old, new):
            return False
        if old.home.last_name != old_name:  # a parameter, whose home is its function
            return True
        # A method's or a property's callers can stay as they were while it does something else.
        before = body_hash(self.index, old.home, step.previous)
        return before == body_hash(self.index, new.home, step.position)


def _gives_way(subject: Subject, step: Step, old: str, new: str) -> bool:
    """Otherwise the two names live on side by side, each with its own meaning."""
    if old not in step.after or step.after[old].is_retired or are_one_field(subject, old, new):
        return True
    later = subject.states[step.position :]
    return not subject.is_class and any(old not in state for state in later if state is not None)


def is_exact(swap: Swap) -> bool:
    """Whether every use of the old word became a use of the new one, and nothing else did."""
    return _FEWEST_USES <= swap.shared == swap.lost == swap.gained


def _fit(old: Slot, new: Slot) -> bool:
    if old.annotation and new.annotation and old.annotation != new.annotation:
        return False
    return (old.default, old.parameters) == (new.default, new.parameters)
