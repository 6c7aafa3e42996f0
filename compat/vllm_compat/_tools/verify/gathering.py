"""Run the scenarios on their engines, and gather what they saw."""

import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..installed.plugins import PLATFORMS, Plugin
from ..watch.model.board import Board
from .engines import Engines, text_of
from .records import FAILED, PASSED, REFUSED, Evidence, Launch, Raised, Traits
from .results import Result, failed
from .scenarios import BASIC
from .scenarios.scenario import Scenario, Setup, Situation
from .settings import TOLERANCES
from .starting import DIED, Line, Silence
from .tracebacks import first_cause

NOT_STARTED = "It wasn't run, since the basic engine didn't start."
_POOLS = "The model pools and gives no tokens, so only the basic scenario runs."
_MUST_ADMIT = "(The requests are your own, so the engine must admit them.)"


@dataclass(frozen=True, kw_only=True)
class Seen:
    """A scenario that ran to its end."""

    scenario: Scenario
    model: str
    """The name of its engine's model."""
    evidence: Evidence
    result: Result
    """What it comes to, unless something in the evidence is wrong."""


class Gathering:
    def __init__(
        self,
        engines: Engines,
        plugins: Sequence[Plugin],
        board: Board,
        announce: Callable[[Scenario], None],
    ) -> None:
        self._engines, self._plugins, self._announce = engines, plugins, announce
        self._settings, self._board = engines.settings, board
        self._setups: dict[str, Setup] = {}
        self.traits: Traits | None = None
        """Of the basic engine, if that started."""

    def of(self, scenarios: Sequence[Scenario]) -> list[Seen | Result]:
        """The first of the scenarios is the basic one."""
        outcomes: list[Seen | Result] = []
        while waiting := scenarios[len(outcomes) :]:
            if outcomes and self.traits is None:
                outcomes += failed(waiting, NOT_STARTED)
            elif self.traits and self.traits.dtype != self._settings.dtype:
                outcomes += failed(waiting, "It wasn't run, since the engine has another dtype.")
            elif self.is_pooling:
                if not self._settings.scenarios:
                    break
                outcomes += [Result(name=e.name, status=REFUSED, account=_POOLS) for e in waiting]
            else:
                try:
                    outcomes.extend(self._on_one_engine(waiting))
                except (EOFError, ConnectionError):  # as when the system runs out of memory
                    outcomes += failed(scenarios[len(outcomes) :], DIED)
        return outcomes

    @property
    def situation(self) -> Situation:
        assert self.traits is not None  # the basic engine has started
        shelf = self._engines.shelf
        model = shelf[self._settings.model]
        return Situation(
            settings=self._settings,
            traits=self.traits,
            model=model.path,
            vocabulary_size=model.vocabulary_size,
            folder=self._engines.folder,
            folder_of=lambda name: shelf[name].path,
        )

    @property
    def is_pooling(self) -> bool:
        return self.traits is not None and self.traits.is_pooling

    def _setup(self, scenario: Scenario) -> Setup:
        if isinstance(scenario.setup, Setup):
            return scenario.setup
        if scenario.name not in self._setups:
            self._setups[scenario.name] = scenario.setup(self.situation)
        return self._setups[scenario.name]

    def _on_one_engine(self, waiting: Sequence[Scenario]) -> Iterator[Seen | Result]:
        """As many as have the first one's setup, until one of them may have spoilt the engine."""
        first, setup = waiting[0], self._setup(waiting[0])
        self._announce(first)
        self._board.begin(first.name)
        earlier = self._on_an_earlier_engine(first)
        if isinstance(earlier, Result):
            yield earlier
            return
        launch, started = self._engines.launch(setup, first.name), time.monotonic()
        with self._engines.started(launch) as line:
            if failure := self._start(first, line, launch, started):
                yield failure
                return
            for scenario in waiting:
                if scenario is not first and (scenario.before or self._setup(scenario) != setup):
                    return
                self._announce(scenario)
                outcome = self._ask(scenario, scenario.run, line, launch, started)
                if isinstance(outcome, Seen) and outcome.result.status != REFUSED:
                    self._board.finish(scenario.name)
                yield _joined(earlier, outcome) if earlier and scenario is first else outcome
                if isinstance(outcome, Result) or scenario.ends_the_engine or self.is_pooling:
                    return
                started = time.monotonic()

    def _on_an_earlier_engine(self, scenario: Scenario) -> Seen | Result | None:
        if scenario.before is None:
            return None
        launch = self._engines.launch(self._setup(scenario), scenario.name, stage="-before")
        started = time.monotonic()
        with self._engines.started(launch) as line:
            failure = self._start(scenario, line, launch, started)
            outcome = failure or self._ask(scenario, scenario.before, line, launch, started)
        if isinstance(outcome, Seen) and outcome.result.status != PASSED:
            return outcome.result
        return outcome

    def _start(self, first: Scenario, line: Line, launch: Launch, started: float) -> Result | None:
        answer = line.answer(started, self._settings.timeout)
        result = self._fault_of_the_start(first, answer, text_of(launch.log))
        return result and dataclasses.replace(result, seconds=time.monotonic() - started)

    def _fault_of_the_start(self, first: Scenario, answer: object, log: str) -> Result | None:
        if isinstance(answer, Raised | Silence):
            refusal = None
            if isinstance(answer, Raised) and self._setup(first).is_special:
                refusal = self._engines.refusal(first.name, f"{log}\n{answer.traceback}")
            return refusal or self._engines.failure(first.name, answer, log)
        if not isinstance(answer, Traits):
            return None
        offered = [each.name for each in self._plugins if each.group == PLATFORMS]
        if offered and answer.platform.startswith("vllm."):
            # vLLM swallows a plugin's error, and its own platform would then pass for the backend.
            account = f"vLLM chose {answer.platform}, and not the plugin {offered[0]}."
            return Result(name=first.name, status=FAILED, account=account)
        if first is BASIC:
            self.traits = answer
        if answer.dtype != self._settings.dtype:
            account = _another_dtype(self._settings.dtype, answer.dtype)
            return Result(name=first.name, status=FAILED, account=account)
        return None

    def _ask(
        self,
        scenario: Scenario,
        job: Callable[..., Evidence | Raised],
        line: Line,
        launch: Launch,
        started: float,
    ) -> Seen | Result:
        name, logged = scenario.name, launch.log.stat().st_size
        self._board.begin(name, is_serving=launch.has_engine)  # or from its first request
        line.ask(job)
        answer = line.answer(started, self._settings.timeout)
        self._board.begin(name)
        log, seconds = text_of(launch.log, logged), time.monotonic() - started
        if not isinstance(answer, Evidence):
            rejection = self._rejection(scenario, answer)
            result = rejection or self._engines.failure(name, answer, log)
            return dataclasses.replace(result, seconds=seconds)
        result = Result(name=name, status=answer.status, account=answer.account, seconds=seconds)
        if scenario.ends_the_engine and (error := first_cause(log, self._engines.own_code)):
            result = dataclasses.replace(result, status=FAILED, account=str(error), error=error)
        if error := first_cause(answer.log, self._engines.own_code):
            account = f"{answer.account}\nlogged: {error}"
            result = dataclasses.replace(result, account=account, error=error)
        model = self._setup(scenario).model or self._settings.model
        return Seen(scenario=scenario, model=model, evidence=answer, result=result)

    def _rejection(self, scenario: Scenario, answer: object) -> Result | None:
        """If the backend declined a request, and said why."""
        if not isinstance(answer, Raised) or not answer.is_selective:
            return None
        if not answer.had_options and not self._setup(scenario).is_special:
            return None
        # Not the log: only an error in the caller's own process leaves the engine running.
        refusal = self._engines.refusal(scenario.name, answer.traceback)
        if refusal and scenario.must_be_admitted:
            account = f"{refusal.account} {_MUST_ADMIT}"
            return dataclasses.replace(refusal, status=FAILED, account=account)
        return refusal


def _joined(earlier: Seen, later: Seen | Result) -> Seen | Result:
    if isinstance(later, Result):
        return later
    samples = [*earlier.evidence.samples, *later.evidence.samples]
    seconds = earlier.result.seconds + later.result.seconds
    return dataclasses.replace(
        later,
        evidence=dataclasses.replace(later.evidence, samples=samples),
        result=dataclasses.replace(later.result, seconds=seconds),
    )


def _another_dtype(chosen: str, found: str) -> str:
    account = f"{chosen} was asked for, and the engine runs in {found}."
    if found not in TOLERANCES:
        return account
    return f"{account} To verify it at that dtype's tolerance, pass --dtype {found}."
