"""What a scenario is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..records import Evidence, Raised, Traits
from ..settings import TINY_MODELS, VerifySettings


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How a scenario's engine differs from the basic one."""

    arguments: Mapping[str, object] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    model: str | None = None
    is_server: bool = False
    has_engine: bool = True
    """Without one, the scenario gets the `Launch`, in a process that has imported vLLM."""

    @property
    def is_special(self) -> bool:
        """Whether it asks the backend for anything that the basic engine doesn't."""
        return bool(self.arguments or self.environment or self.model)


@dataclass(frozen=True, kw_only=True)
class Situation:
    """What the command's own process knows once the basic engine has started."""

    settings: VerifySettings
    traits: Traits
    model: str
    """The basic engine's, as a folder or a downloaded model's name."""
    vocabulary_size: int
    folder: Path
    """For scratch files. It lasts as long as the run."""
    folder_of: Callable[[str], str]
    """A tiny model's folder, by its name."""


def always(settings: VerifySettings) -> bool:
    return True


def with_any_model(settings: VerifySettings) -> bool:
    """For a scenario that brings a model. On the host, that says nothing of a plugin's own."""
    return not settings.host or settings.model in TINY_MODELS


def must_be_equal(then: Any, now: Any, tolerance: float) -> str | None:
    return None if then == now else f"It gave {now!r}, and the record has {then!r}."


@dataclass(frozen=True, kw_only=True)
class Scenario:
    name: str
    proof: str
    """What shows that its event happened. The manual's table has this."""
    run: Callable[[Any], Evidence | Raised]
    """It runs beside the engine, and takes an `Engine` or a `Server`. It must be picklable."""
    setup: Setup | Callable[[Situation], Setup] = field(default_factory=Setup)
    """A function runs once, in the command's process."""
    applies: Callable[[VerifySettings], bool] = always
    """Whether it runs without being named."""
    before: Callable[[Any], Evidence] | None = None
    """As `run`, on an earlier engine of the same setup. Its samples are judged too."""
    judge: Callable[[Evidence, Situation], str | None] | None = None
    """What is wrong with the evidence's `details`. It runs in the command's process."""
    compare: Callable[[Any, Any, float], str | None] = must_be_equal
    """What is wrong with `kept`, given the record's, this run's and the tolerance."""
    must_be_admitted: bool = False
    """Its requests are the user's own, so an engine that declines one fails it."""
    ends_the_engine: bool = False
    """Then any traceback in the log fails it, since nothing else would show a fault there."""
