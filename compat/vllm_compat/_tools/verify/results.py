"""What became of each scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .judge import WrongToken
from .record.file import Checkpoint
from .record.scores import Scores
from .records import FAILED, PASSED, Status, Traits
from .scenarios import BASIC
from .scenarios.scenario import Scenario
from .tracebacks import Error
from .watching import Watched


@dataclass(frozen=True, kw_only=True)
class Result:
    name: str
    status: Status
    account: str
    seconds: float = 0.0
    wrong_token: WrongToken | None = None
    error: Error | None = None


def failed(scenarios: Sequence[Scenario], account: str) -> list[Result]:
    return [Result(name=each.name, status=FAILED, account=account) for each in scenarios]


@dataclass
class Verification:
    results: list[Result] = field(default_factory=list)
    traits: Traits | None = None
    """Of the basic engine, if that started."""
    is_judged_by_itself: bool = False
    """Whether the model's own forward pass stood in for transformers."""
    checkpoint: Checkpoint | None = None
    scores: dict[str, list[Scores]] = field(default_factory=dict)
    kept: dict[str, object] = field(default_factory=dict)
    watched: Watched = field(default_factory=Watched)

    @property
    def is_passed(self) -> bool:
        if not all(each.is_passed for each in self.watched.required):
            return False
        statuses = {each.name: each.status for each in self.results}
        return statuses.get(BASIC.name) == PASSED and FAILED not in statuses.values()
