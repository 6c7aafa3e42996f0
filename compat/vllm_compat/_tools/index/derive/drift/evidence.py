"""What vLLM's source shows of the step to a release, and the index doesn't hold."""

from dataclasses import dataclass, field

from .swaps import Swap


@dataclass
class StepEvidence:
    swaps: dict[str, Swap] = field(default_factory=dict)
    """By the old word."""
    unread: set[tuple[str, str]] = field(default_factory=set)
    """Each function, with a parameter that it loses in this step and never read before."""
    neutral: set[tuple[str, str]] = field(default_factory=set)
    """Each function, with a parameter that comes or goes and whose default is proven neutral."""


Evidence = dict[str, StepEvidence]
"""By release."""
