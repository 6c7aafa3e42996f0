"""`resolve` for a name that a release may lack.

These ask only the table of proven moves, so a miss is cheap. Give them an address at which the
name is or was defined, and not one that only imports it.
"""

from typing import Any

from ..._bridges.addresses import places_of
from ..._bridges.resolving import split_at_definition
from ..._core.probes import MISSING, look_up, module_exists


def find(address: str, *, default: Any = None) -> Any:
    found = look_up(address)
    if found is MISSING:
        head, tail = split_at_definition(address)
        elsewhere = (look_up(place + tail) for place in places_of(head))
        found = next((each for each in elsewhere if each is not MISSING), default)
    return found


def exists(address: str) -> bool:
    """A module isn't imported for this, since those of the GPU runners are slow to load."""
    if ":" in address:
        return find(address, default=MISSING) is not MISSING
    return module_exists(address) or any(map(module_exists, places_of(address)))
