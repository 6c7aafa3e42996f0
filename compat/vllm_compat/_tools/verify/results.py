"""What became of each scenario."""

from dataclasses import dataclass, field

from .judge import WrongToken
from .records import FAILED, PASSED, Status, Traits
from .scenarios import BASIC
from .tracebacks import Error


@dataclass(frozen=True, kw_only=True)
class Result:
    name: str
    status: Status
    account: str
    seconds: float = 0.0
    wrong_token: WrongToken | None = None
    error: Error | None = None


@dataclass
class Verification:
    results: list[Result] = field(default_factory=list)
    traits: Traits | None = None
    """Of the basic engine, if that started."""

    @property
    def is_passed(self) -> bool:
        statuses = {each.name: each.status for each in self.results}
        return statuses.get(BASIC.name) == PASSED and FAILED not in statuses.values()
