"""Where the new side has an original."""

from .backend import Backend
from .definitions import Definition
from .matching import FEWEST_LINES, Match
from .upstream import Original, Upstream

_LEAST_SHARE_OF_A_MOVE = 0.7


def successor(base: Original, old: Upstream, new: Upstream, backend: Backend) -> Original | None:
    """At its address, where the index's moves lead, or else where its text has appeared."""
    definition = base.definition
    if same := new.originals(base.address, definition):
        return closest(same, definition)
    address = backend.followed(base.address)
    if moved := new.originals(address, definition) if address else []:
        found = closest(moved, definition)
        if not base.cls or backend.followed(base.cls) == found.cls:
            return found
        # A method that its class dropped leads to that of a base, which may be quite another.
        if Match(found, definition, is_tied=True).is_a_copy or found.definition.is_same_as(
            definition
        ):
            return found
    if definition.lines.total() < FEWEST_LINES:
        return None
    appeared = [
        each
        for address in new.vocabulary.alike(definition.text)
        for each in new.originals(address, definition)
        if Match(each, definition, is_tied=False).share >= _LEAST_SHARE_OF_A_MOVE
        and not old.originals(address, definition)
    ]
    return appeared[0] if len(appeared) == 1 else None


def closest(originals: list[Original], to: Definition) -> Original:
    """Of the definitions in a module's branches."""
    return max(originals, key=lambda each: (each.definition.lines & to.lines).total())
