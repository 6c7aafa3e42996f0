"""The kinds of finding. A code is public, so it never changes its meaning."""

from dataclasses import dataclass
from typing import NamedTuple

from ..index.names import Symbol

ERROR, WARNING = "error", "warning"

# docs/check.md explains each.
CODES = (
    *("missing-module", "missing-name", "missing-env-var", "missing-attribute"),
    *("missing-enum-member", "call-mismatch", "shifted-argument", "override-mismatch"),
    *("abstract-method", "dead-override", "patch-mismatch", "dead-patch", "dead-registration"),
    *("not-a-class", "changed-shape", "unreadable-file"),
)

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
