"""What a scenario is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..records import Evidence, Traits


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How a scenario's engine differs from the basic one."""

    arguments: Mapping[str, object] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    model: str | None = None
    is_server: bool = False

    @property
    def is_special(self) -> bool:
        """Whether it asks the backend for anything that the basic engine doesn't."""
        return bool(self.arguments or self.environment or self.model)


@dataclass(frozen=True, kw_only=True)
class Scenario:
    name: str
    proof: str
    """What shows that its event happened. The manual's table has this."""
    run: Callable[[Any], Evidence]
    """It runs beside the engine, and takes an `Engine` or a `Server`."""
    setup: Setup | Callable[[Traits], Setup] = field(default_factory=Setup)
    """A function gets the traits of the basic engine."""
    ends_the_engine: bool = False
    """Then any traceback in the log fails it, since nothing else would show a fault there."""
