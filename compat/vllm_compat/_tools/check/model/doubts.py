"""Where code runs for certain, where it only may, and why that isn't sure."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from ...index.model.releases import NO_RELEASES, Releases


class Doubt(Enum):
    """Why what would be an error is a warning."""

    CONDITION = "It is behind a check of the release that can't be evaluated."
    REFUSED = "The backend's own check refuses this release."
    EXPLAINED = "A handler turns this into an error that asks for another release."
    CAUGHT = "Each call of this function is in a `try` that has a fallback for this."
    TYPING = "Only type checkers read it."
    UNUSED = "Nothing in the backend or in vLLM is seen to call this code."
    REPLACED = "The backend replaces this method."
    OLD_MODULE = "Nothing imports this module, which is named after a release."
    UNIMPORTED = "Nothing in the backend is seen to import this module."
    CALLER_REPLACED = "The backend replaces code of vLLM's that makes this call."
    OTHER_CALLER = "The patch is for one module's calls, and only some of vLLM's calls pass this."
    PORTED = "The backend also uses what vLLM has in its place."
    OWN_USE = "Other code than vLLM's may use the value."
    OWN_VALUE = "The backend also sets it, so it may hold the backend's own value."
    NAMESAKE = "vLLM still calls a method of this name, on some object."
    LOOKED_UP = "A method of vLLM's base class still looks this name up, and may call it."
    WAS_REQUIRED = "vLLM used to require this method, so it may only be there for older releases."
    V0 = "It went with the V0 engine, so it has no effect on any later release."
    TO_COME = "A later release has it, so this may only be there for that."
    NEUTRAL = "The value asks for nothing."


class Reached(NamedTuple):
    possible: Releases
    certain: Releases
    """Among the possible ones."""
    doubt: Doubt = Doubt.CONDITION
    """About the others."""

    def both(self, other: Reached) -> Reached:
        possible, certain = self.possible & other.possible, self.certain & other.certain
        return Reached(possible, certain, self._doubt_about(possible.without(certain), other))

    def either(self, other: Reached) -> Reached:
        possible, certain = self.possible | other.possible, self.certain | other.certain
        return Reached(possible, certain, self._doubt_about(possible.without(certain), other))

    def _doubt_about(self, releases: Releases, other: Reached) -> Doubt:
        return self.doubt if releases & self.possible.without(self.certain) else other.doubt


NEVER = Reached(NO_RELEASES, NO_RELEASES)
