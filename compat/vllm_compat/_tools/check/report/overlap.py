"""How a change in vLLM's function bears on one of the backend's, by the names that they use."""

from collections.abc import Sequence

from ...index.model.mentions import Action, Mention
from ..ask.originals import has_most_of

ONE_NAME = 1
"""Below this weight, the change may well not touch the function."""
_FEWEST_TELLING_NAMES = 8
_VERBS = {Action.CALL: "calls", Action.READ: "reads", Action.SET: "sets"}
_MOST_LISTED = 8


class Overlap:
    def __init__(self, own: set[str], before: Sequence[Mention], after: Sequence[Mention]) -> None:
        had = {(each.action, each.name) for each in before}
        self._old, new = ({each.name for each in side} for side in (before, after))
        self._own, self._shared = own, own & self._old
        self._added = [each for each in after if (each.action, each.name) not in had]
        self._missing = [each for each in self._added if each.name not in own]
        self._left_over = self._shared - new
        self._has_same_names = not self._added and self._old == new

    @property
    def is_a_copy(self) -> bool:
        return has_most_of(self._own, self._old)

    @property
    def weight(self) -> float:
        """The expected number of changed names that the function has yet to follow.

        One that it uses and the original has dropped counts in full. A new one that it lacks
        counts by the share of the old original that it copied. A change that shows in no name
        counts as one new name.
        """
        share = len(self._shared) / len(self._old) if self._old else 0
        num_new = 1 if self._has_same_names else len({each.name for each in self._missing})
        return len(self._left_over) + share * num_new

    @property
    def is_slight(self) -> bool:
        """Whether the change doesn't touch it, or hardly does and few names are shared."""
        if len(self._shared) < _FEWEST_TELLING_NAMES:
            return self.weight < ONE_NAME
        return self.weight == 0

    def change(self) -> str | None:
        """In words. With nothing new in the original, only a copy has something to follow."""
        parts = []
        for action, verb in _VERBS.items():
            if names := {each.name for each in self._missing if each.action is action}:
                parts.append(f"{verb} {_listed(names)}")
        if parts:
            return f"now {'; '.join(parts)}"
        if not self.is_a_copy:
            return None
        if self._left_over:
            return f"no longer uses {_listed(self._left_over)}"
        if self._added:
            return "has changed, though yours already has its new names"
        return "has changed, with no new name"


def _listed(names: set[str]) -> str:
    listed, num_more = ", ".join(sorted(names)[:_MOST_LISTED]), len(names) - _MOST_LISTED
    return f"{listed} and {num_more} more" if num_more > 0 else listed
