"""Parameters of real plugins whose default is neutral, although `neutrality.py` can't prove it.

Each is model-labelled from vLLM's source on both sides of the release: with its default, the
release that has the parameter does what the release without it does.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from vllm_compat._tools.index.symbols import Symbol


@dataclass(frozen=True)
class NeutralDefault:
    release: str
    """The one in which the parameter comes or goes."""
    of: str
    """A pattern for the function that declares it, or for the record that has it as a field."""
    names: tuple[str, ...]


NEUTRAL_DEFAULTS = (
    NeutralDefault("0.13.0", "get_attn_backend", ("use_mm_prefix",)),
)  # fmt: skip


def is_reviewed_neutral(release: str, home: Symbol, name: str) -> bool:
    return any(
        each.release == release and name in each.names and fnmatchcase(home.name, each.of)
        for each in NEUTRAL_DEFAULTS
    )
