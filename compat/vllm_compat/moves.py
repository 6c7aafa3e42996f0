"""vLLM names that have moved, at one address. Each is vLLM's own object, imported on first use.

Use it in place of a version check or a `try` around an import. A renamed name is here in both
spellings, and type checkers see its type. A name that several of vLLM's definitions share, such as
`Sampler`, is not here: give its address to `resolve`. One that the installed release lacks raises
`MissingNameError`. Only the address is bridged, and not a change of signature.

    from vllm_compat.moves import cdiv

    num_blocks = cdiv(num_tokens, 16)
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._bridges.moved import *  # noqa: F403
else:
    from ._bridges.addresses import moved_names
    from ._bridges.members import add_renamed_constants
    from ._bridges.resolving import resolve_row

    def __getattr__(name: str) -> object:
        address = moved_names().get(name)
        if address is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = resolve_row(address)  # not kept, so that a later patch of vLLM's shows
        if isinstance(found, type) and found.__name__ != name:
            add_renamed_constants(found)
        return found

    def __dir__() -> list[str]:
        return list(moved_names())
