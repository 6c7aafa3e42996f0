"""What stands in the place of a name, on the far side of a step, without being its rename."""

from typing import NamedTuple

from vllm_compat._tools.index.derive.drift import reviewed
from vllm_compat._tools.index.derive.drift.renames import Judge
from vllm_compat._tools.index.derive.drift.subjects import Step, Subject


class Heir(NamedTuple):
    name: str
    difference: str = ""
    """Empty where it is only likely that the one took the other's place."""
    is_direct: bool = False
    """It came as the other left, so nothing can be said of a call that has neither."""


def heir_of(judge: Judge, subject: Subject, step: Step, name: str) -> Heir | None:
    """For a name that this step loses or gains."""
    is_leaving = name in step.before
    for old, new, difference, is_sure in _pairs(judge, subject, step):
        if name == (old if is_leaving else new):
            is_direct = is_sure and old in step.lost and new in step.gained
            # The review speaks of the new name, and the row is read from either side.
            clause = difference and f"{new!r} differs from {old!r}: {difference}"
            return Heir(new if is_leaving else old, clause, is_direct)
    return None


class _Succession(NamedTuple):
    old: str
    new: str
    difference: str = ""
    is_sure: bool = True


def _pairs(judge: Judge, subject: Subject, step: Step) -> list[_Succession]:
    """The surest first."""
    release = judge.releases[step.position]
    passed = judge.releases[: step.position + 1]
    found = [
        _Succession(each.old, each.new, each.difference)
        for each in reviewed.LOOK_ALIKES
        if each.old in step.before and each.new in step.after and each.release in passed
        if each.applies_to(subject) and (each.release == release or each.old in step.lost)
    ]
    renames = judge.renames(subject, step)
    proposed = judge.proposed(subject, step)
    found += [_Succession(old, new) for old, new in proposed.items() if old not in renames]
    # A member's likely successor is in the table of successors.
    for old in () if subject.is_class else step.lost:
        swap = judge.swap_of(step, old)
        if swap and swap.is_likely and swap.new in step.gained and old not in renames:
            found.append(_Succession(old, swap.new, is_sure=False))
    return found
