"""The kinds of finding. A code is public, so it never changes its meaning."""

from dataclasses import dataclass
from typing import NamedTuple

from .._index.names import Symbol

ERROR, WARNING = "error", "warning"

CODES = {
    "missing-module": "An imported module doesn't exist",
    "missing-name": "A module lacks a name that is imported or read from it",
    "missing-env-var": "`vllm.envs` lacks a variable",
    "missing-attribute": "A class or an instance lacks an attribute",
    "missing-enum-member": "An enum lacks a member",
    "call-mismatch": "A call or a constructor doesn't bind",
    "shifted-argument": "A positional argument lands in another parameter than it is meant for",
    "override-mismatch": "An override or a constructor can't take what vLLM passes",
    "abstract-method": "A class lacks a method that vLLM requires of it",
    "dead-override": "vLLM no longer has the overridden method, so the override never runs",
    "patch-mismatch": "A patch's replacement can't take what vLLM passes",
    "dead-patch": "A patch, an assignment or a `mock.patch` string hits nothing",
    "dead-registration": "A `register_oot` or `register_ops` name matches no op",
    "not-a-class": "A class became a function",
    "changed-shape": "A container or a returned value has another type or length",
    "unreadable-file": "A file can't be read or parsed, so it wasn't checked",
}

# The exception that each failure raises, so that a handler for it counts as a fallback.
RAISES = {
    "missing-module": ("ImportError", "ModuleNotFoundError"),
    "missing-name": ("ImportError", "AttributeError"),
    **dict.fromkeys(
        ("missing-env-var", "missing-attribute", "missing-enum-member", "dead-patch"),
        ("AttributeError", "ImportError"),
    ),
    **dict.fromkeys(("call-mismatch", "not-a-class"), ("TypeError",)),
    "changed-shape": ("TypeError", "ValueError", "AttributeError"),
}


class Problem(NamedTuple):
    """What a rule finds on one release."""

    code: str
    severity: str
    cause: str
    """What stays the same from release to release, such as the missing name."""
    message: str
    subject: Symbol | None = None
    """The vLLM symbol that changed, from which the advice follows."""
    line: int | None = None


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    code: str
    severity: str
    message: str
    releases: int
    upstream: str = ""
    remedy: str = ""
