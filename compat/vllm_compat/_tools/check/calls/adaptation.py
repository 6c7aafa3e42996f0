"""What an adapter does with each argument on one release, as `adapt_call` would at run time."""

from collections.abc import Mapping
from enum import Enum, auto

from ...._bridges.bridge import Bridge, Dropped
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
        self.bridge = bridge.with_hints(
            frozenset(signature.names),
            needless=hints.needless,
            neutral=hints.neutral,
            renamed=hints.renamed,
        )

    def spell(self, name: str) -> str:
        return self.bridge.spell(name)

    def lacks(self, name: str) -> bool:
        return self.spell(name) not in self.signature.names and not self.signature.takes_kwargs

    def fate(self, name: str, arguments: Mapping[str, Term]) -> Fate:
        """As `Bridge.can_drop`, with what the source shows of the values."""
        value = arguments[name]
        match self.bridge.when_dropped(name):
            case Dropped.ALWAYS:
                return Fate.DROPPED
            case Dropped.IF_NEUTRAL:
                return self._fate_if_neutral(name, value)
            case Dropped.IF_DERIVED:
                is_same = value is not UNREAD and value is arguments.get(self.bridge.derived[name])
                return Fate.DROPPED if is_same else Fate.DOUBTFUL
        return Fate.REFUSED

    def _fate_if_neutral(self, name: str, value: Term) -> Fate:
        neutral, literal = self.bridge.neutral[name], literal_of(value)
        if literal is not UNREAD and neutral is not UNREAD:
            return Fate.DROPPED if is_neutral(literal, neutral) else Fate.REFUSED
        # An author who writes the hint, or passes on an option of their own, wants the refusal.
        is_option = isinstance(value, Parameter) and is_neutral(literal_of(value.default), neutral)
        return Fate.DROPPED if is_option or name in self.bridge.hinted else Fate.DOUBTFUL

    def fates(self, call: CallUse) -> dict[str, Fate]:
        """For each of the call's keywords that the release lacks."""
        positional = zip(self.signature.positional, call.positional, strict=False)
        arguments = {name: each.value for name, each in (*positional, *call.keywords.items())}
        return {name: self.fate(name, arguments) for name in call.keywords if self.lacks(name)}

    def _gives_way(self, name: str, call: CallUse) -> bool:
        """Under another spelling, None is dropped where the argument is also given by position."""
        is_given = self.spell(name) in self.signature.positional[: len(call.positional)]
        is_respelt = name in self.bridge.spellings
        return is_given and is_respelt and literal_of(call.keywords[name].value) is None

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
