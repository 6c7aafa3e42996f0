"""Run the chosen scenarios on the installed plugins, and judge what they saw."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..._core.errors import UsageError
from ..installed.plugins import PLATFORMS, Plugin, python_path
from ..watch.model.board import VARIABLE, Board
from .engines import Engines, fresh, text_of
from .gathering import NOT_STARTED, Gathering, Seen
from .record.file import Record
from .record.scores import Scores
from .results import Result, Verification, failed
from .scenarios import BASIC
from .scenarios.scenario import Scenario
from .settings import OFFLINE, TINY_MODELS, VerifySettings
from .shelf import Shelf
from .starting import Starter
from .startup import write_startup
from .verdicts import Verdicts, beside_the_record
from .watching import Watched, users_code, watched_so_far

_LEAST_SECONDS_TO_IMPORT = 300.0  # the first import compiles thousands of files
_NO_JUDGE_OF_POOLING = (
    "This model pools, and only a record can judge its outputs. Pass --record FILE on the "
    "release that the plugin was written for, and --against FILE on the others."
)
_NO_JUDGE = (
    "Only a record can judge a config.json, quantised weights, or a model that transformers lacks. "
    "Pass --record FILE on the release that the plugin was written for, and --against FILE on the "
    "others."
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    scenarios: Sequence[Scenario]
    """The first is the basic one."""
    settings: VerifySettings
    plugins: Sequence[Plugin]
    required: Sequence[str]
    """The entry points whose code must serve."""
    against: Record | None
    is_recording: bool
    logs: Path | None

    @cached_property
    def own_code(self) -> list[Path]:
        return users_code(self.settings, self.plugins, self.required)

    @property
    def has_a_record(self) -> bool:
        return self.is_recording or self.against is not None

    @property
    def is_for_a_backend(self) -> bool:
        """Then transformers judges all that it can load, also beside quantised weights."""
        if self.settings.host:
            return False
        platforms = {each.name for each in self.plugins if each.group == PLATFORMS}
        if self.has_a_record:  # which may be of another plugin, on a backend that it needs
            return not platforms.isdisjoint(self.required)
        return bool(platforms)

    @property
    def is_quantised(self) -> bool:
        """Whether transformers' exact weights mustn't judge it."""
        is_asked = self.settings.asks_for_quantisation
        return is_asked and (self.has_a_record or self.settings.host) and not self.is_for_a_backend


def prepare_this_process(settings: VerifySettings) -> None:
    """Before anything reads the environment, which the engines inherit."""
    os.environ.update(OFFLINE)
    if settings.model in TINY_MODELS or settings.is_from_a_config:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # threads would only wait for each other


def verify(plan: Plan, announce: Callable[[Scenario], None]) -> Verification:
    with tempfile.TemporaryDirectory(prefix="verify-") as temporary:
        folder, startup = Path(temporary), Path(temporary, "startup")
        startup.mkdir()
        write_startup(startup)
        path = os.pathsep.join([str(startup), python_path()])
        environment = {**os.environ, "PYTHONPATH": path, "VLLM_RPC_BASE_PATH": temporary}
        board = Board.create(folder / "watched", plan.own_code)
        board.begin(BASIC.name)  # which has the import of vLLM
        environment[VARIABLE] = str(board.folder)
        environment.pop("PYTHONUNBUFFERED", None)  # with it, processes cut into each other's lines
        starter = Starter(environment, fresh((plan.logs or folder) / "import.log"))
        # The starter has its own copy of the environment, so a device's extension loads there.
        os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
        with contextlib.closing(starter):
            return _Run(plan, starter, folder, board).verification(announce)


class _Run:
    def __init__(self, plan: Plan, starter: Starter, folder: Path, board: Board) -> None:
        self._board = board
        self._plan, self._settings, self._starter = plan, plan.settings, starter
        shelf = Shelf(folder, is_quantised=plan.is_quantised, goes_by_type=plan.is_for_a_backend)
        self._engines = Engines(
            starter,
            plan.settings,
            shelf=shelf,
            folder=folder,
            own_code=plan.own_code,
            recorded=plan.against.kept if plan.against else {},
        )
        self._checkpoint = plan.against.checkpoint if plan.against else None

    def verification(self, announce: Callable[[Scenario], None]) -> Verification:
        plan = self._plan
        announce(BASIC)
        if failure := self._prepare():
            failures = [failure, *failed(plan.scenarios[1:], NOT_STARTED)]
            return Verification(failures, watched=self._watched())
        gathering = Gathering(self._engines, plan.plugins, self._board, announce)
        outcomes = gathering.of(plan.scenarios)
        if gathering.is_pooling and not plan.has_a_record:
            raise UsageError(_NO_JUDGE_OF_POOLING)
        watched = self._watched()  # before a reference's engine can add to it
        all_seen = [each for each in outcomes if isinstance(each, Seen)]
        judged, scores = self._judged(all_seen, gathering)
        results = [judged[e.scenario.name] if isinstance(e, Seen) else e for e in outcomes]
        has_reference = self._engines.shelf[self._settings.model].reference is not None
        return Verification(
            results=[beside_the_record(each, plan.against) for each in results],
            traits=gathering.traits,
            is_judged_by_itself=gathering.is_pooling or not has_reference,
            checkpoint=self._checkpoint,
            scores=scores,
            kept={e.scenario.name: e.evidence.kept for e in all_seen if e.evidence.kept},
            watched=watched,
        )

    def _judged(
        self, all_seen: Sequence[Seen], gathering: Gathering
    ) -> tuple[dict[str, Result], dict[str, list[Scores]]]:
        """The results by scenario, and the scores for a new record."""
        if not all_seen:
            return {}, {}
        verdicts = Verdicts(self._engines, gathering.situation, self._plan.against)
        return verdicts.on(all_seen, is_recording=self._plan.is_recording), verdicts.scores

    def _watched(self) -> Watched:
        then = self._plan.against.watched if self._plan.against else None
        return watched_so_far(self._board, self._plan.required, then, is_hosted=self._settings.host)

    def _prepare(self) -> Result | None:
        """The model, while the starter imports vLLM. It gives the failure of either."""
        settings, tiny = self._settings, None
        if settings.is_from_a_config:
            from .from_config import TinyModel

            tiny = TinyModel(self._engines, self._checkpoint)
        if self._engines.shelf[settings.model].reference is None and not self._plan.has_a_record:
            raise UsageError(_NO_JUDGE)
        answer = self._starter.await_import(max(settings.timeout, _LEAST_SECONDS_TO_IMPORT))
        if answer is not None:
            return self._engines.failure(BASIC.name, answer, text_of(self._starter.log))
        if tiny is not None:
            self._board.begin("checkpoint")  # no scenario's, since a run against a record has none
            checkpoint = tiny.add_weights()
            if isinstance(checkpoint, Result):
                return checkpoint
            self._checkpoint = checkpoint
        return None
