"""Import a name from wherever the installed vLLM keeps it."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

from .._core.errors import MissingNameError
from .._core.probes import MISSING, has_module, look_up, split_address
from .._core.version import installed_label
from .addresses import places_of, places_of_latest, rows_with


def resolve(address: str) -> Any:
    """The object that is, was or will be at an address such as "vllm.utils:cdiv".

    Use it in place of a version check around an import, for what `vllm_compat.moves` lacks: a
    module, a class's member, or a name that has namesakes. The address is `module`, `module:Name`
    or `module:Name.attribute`, as any release has it. Only the proven moves in the package's own
    tables are followed. A name that this release lacks raises `MissingNameError`, which says what
    releases have it.

        Attention = resolve("vllm.attention.layer:Attention")
    """
    head, _ = split_at_definition(address)
    found = look_up(address)
    # A function can leave its name in a package to a submodule of that name.
    if found is MISSING or (isinstance(found, ModuleType) and ":" in head and any(rows_with(head))):
        return _first_among(places_of(head), address, is_row=False)
    return found


def resolve_row(address: str) -> Any:
    """As `resolve`, but never a namesake that the installed vLLM keeps at the given address."""
    return _first_among(places_of_latest(address), address, is_row=True)


def split_at_definition(address: str) -> tuple[str, str]:
    """`module:Name.member` as the part that can move, `module:Name`, and `.member`."""
    module, attributes = split_address(address)
    return ":".join([module, *attributes[:1]]), "".join(f".{name}" for name in attributes[1:])


def _first_among(places: list[str], address: str, *, is_row: bool) -> Any:
    head, tail = split_at_definition(address)
    found = _first(places, tail)
    if found is not MISSING:
        return found
    if not has_module("vllm"):
        raise MissingNameError(f"vLLM is not installed: {address}")
    # Only a failure pays for this, which also knows the modules that merely imported the name.
    from .whereabouts import whereabouts

    homes, existence = whereabouts(head, tail)
    # The table has all of a row's homes. Any other would be an earlier namesake's.
    if not is_row:
        found = _first(homes, tail)
    if found is MISSING:
        raise MissingNameError(f"{address} is not in {installed_label()}. {existence}")
    return found


def _first(places: Iterable[str], tail: str) -> Any:
    for place in places:
        found = look_up(place + tail)
        if found is not MISSING and (tail or _is_of_its_kind(found, place)):
            return found
    return MISSING


def _is_of_its_kind(found: object, place: str) -> bool:
    """A module of vLLM's is only a definition's namesake, but a variable may hold torch's."""
    if not isinstance(found, ModuleType):
        return ":" in place
    return ":" not in place or not found.__name__.startswith("vllm.")
