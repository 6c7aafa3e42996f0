"""What an adapter does with each argument on one release, as `adapt_call` would at run time."""

from collections.abc import Mapping
from enum import Enum, auto

from ...._bridges.bridge import Bridge
from ...._bridges.hints import local_spellings
from ...._core.signatures import is_neutral
from ...index.model.signatures import Signature
from ..model.terms import UNREAD, Parameter, Term
from ..model.uses import CallUse
from .hints import Hints, literal_of


class Fate(Enum):
    """Of an argument that the release lacks."""

    DROPPED = auto()
    REFUSED = auto()
    DOUBTFUL = auto()
    """It is dropped if it is neutral, and its value isn't known."""


class Adaptation:
    def __init__(self, signature: Signature, bridge: Bridge, hints: Hints) -> None:
        self.signature, self.hints = signature, hints
        own_spellings = local_spellings(hints.renamed, frozenset(signature.names))
        self.bridge = bridge.without([*hints.neutral, *hints.needless, *own_spellings])
        self.spellings = {**self.bridge.spellings, **own_spellings}

    def spell(self, name: str) -> str:
        return self.spellings.get(name, name)

    def lacks(self, name: str) -> bool:
        return self.spell(name) not in self.signature.names and not self.signature.takes_kwargs

    def is_needless(self, name: str) -> bool:
        return name in self.hints.needless or name in self.bridge.needless

    def fate(self, name: str, arguments: Mapping[str, Term]) -> Fate:
        value = arguments[name]
        if self.is_needless(name):
            return Fate.DROPPED
        if name in self.bridge.derived:
            is_same = value is not UNREAD and value is arguments.get(self.bridge.derived[name])
            return Fate.DROPPED if is_same else Fate.DOUBTFUL
        neutral_values = {**self.bridge.neutral, **self.hints.neutral}
        if name not in neutral_values:
            return Fate.REFUSED
        neutral, literal = neutral_values[name], literal_of(value)
        if literal is not UNREAD and neutral is not UNREAD:
            return Fate.DROPPED if is_neutral(literal, neutral) else Fate.REFUSED
        # An author who writes the hint, or passes on an option of their own, wants the refusal.
        is_option = isinstance(value, Parameter) and is_neutral(literal_of(value.default), neutral)
        return Fate.DROPPED if is_option or name in self.hints.neutral else Fate.DOUBTFUL

    def fates(self, call: CallUse) -> dict[str, Fate]:
        """For each of the call's keywords that the release lacks."""
        positional = zip(self.signature.positional, call.positional, strict=False)
        arguments = {name: each.value for name, each in (*positional, *call.keywords.items())}
        return {name: self.fate(name, arguments) for name in call.keywords if self.lacks(name)}

    def _gives_way(self, name: str, call: CallUse) -> bool:
        """Under another spelling, None is dropped where the argument is also given by position."""
        is_given = self.spell(name) in self.signature.positional[: len(call.positional)]
        return is_given and name in self.spellings and literal_of(call.keywords[name].value) is None

    def misfits(self, call: CallUse) -> list[tuple[str, str]]:
        """As `Signature.misfits`, with each name as the call spells it."""
        fates, count = self.fates(call), len(call.positional)
        passed = {
            self.spell(name): name
            for name in call.keywords
            if fates.get(name, Fate.REFUSED) is Fate.REFUSED and not self._gives_way(name, call)
        }
        supplied = self.bridge.suppliable.difference(self.signature.positional[:count])
        found = self.signature.misfits(count, [*passed, *supplied], is_partial=call.is_partial)
        return [(kind, passed.get(name, name)) for kind, name in found]
