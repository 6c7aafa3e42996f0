"""Run the chosen scenarios on the installed backend, and judge what they saw."""

import contextlib
import dataclasses
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..installed.plugins import PLATFORMS, Plugin, python_path
from .hosting import Host, Line, Silence
from .judge import Judge
from .records import FAILED, REFUSED, Evidence, Launch, Raised, Traits
from .refusals import is_refusal
from .results import Result, Verification
from .scenarios import BASIC
from .scenarios.scenario import Scenario, Setup
from .settings import MAX_MODEL_LEN, OFFLINE, TINY_MODELS, TOLERANCES, VerifySettings
from .tracebacks import first_cause

if TYPE_CHECKING:
    from .reference import Reference

_SMALL_ENGINE = {
    "max_model_len": MAX_MODEL_LEN,
    "max_num_batched_tokens": MAX_MODEL_LEN,
    "max_num_seqs": 4,
    "block_size": 16,
}
_LEAST_SECONDS_TO_IMPORT = 300.0  # the first import compiles thousands of files
_NO_REFUSAL = "(Only a special setting or option can be refused, at the start or at admission.)"


def verify(
    scenarios: Sequence[Scenario],
    settings: VerifySettings,
    plugins: Sequence[Plugin],
    *,
    logs: Path | None,
    announce: Callable[[Scenario], None],
) -> Verification:
    """The first of the scenarios is the basic one."""
    with tempfile.TemporaryDirectory(prefix="verify-") as temporary:
        folder = Path(temporary)
        environment = {**os.environ, "PYTHONPATH": python_path(), "VLLM_RPC_BASE_PATH": temporary}
        environment.pop("PYTHONUNBUFFERED", None)  # with it, processes cut into each other's lines
        host = Host(environment, _fresh((logs or folder) / "import.log"))
        with contextlib.closing(host):
            return _Run(settings, plugins, host, folder, announce).of(scenarios)


def prepare_this_process(settings: VerifySettings) -> None:
    """Before anything reads the environment, which the engines inherit."""
    os.environ.update({**settings.env, **OFFLINE})
    if settings.model in TINY_MODELS:  # threads would only wait for each other
        os.environ.setdefault("OMP_NUM_THREADS", "1")


class _Run:
    def __init__(
        self,
        settings: VerifySettings,
        plugins: Sequence[Plugin],
        host: Host,
        folder: Path,
        announce: Callable[[Scenario], None],
    ) -> None:
        self._settings, self._plugins, self._host = settings, plugins, host
        self._folder, self._announce = folder, announce
        self._backend = [place for each in plugins if (place := each.location())]
        self._references: dict[str, Reference] = {}
        self._traits: Traits | None = None

    def of(self, scenarios: Sequence[Scenario]) -> Verification:
        self._announce(BASIC)
        self._reference(Setup())  # while the host imports vLLM
        answer = self._host.await_import(max(self._settings.timeout, _LEAST_SECONDS_TO_IMPORT))
        results: list[Result] = []
        if answer is not None:
            results.append(self._failure(BASIC, answer, _text_of(self._host.log)))
        while waiting := scenarios[len(results) :]:
            if results and self._traits is None:
                account = "It wasn't run, since the basic engine didn't start."
                results += _failed(waiting, account)
                continue
            if self._traits and self._traits.dtype != self._settings.dtype:
                results += _failed(waiting, "It wasn't run, since the engine has another dtype.")
                continue
            try:
                results.extend(self._on_one_engine(waiting))
            except (EOFError, ConnectionError):  # as when the system runs out of memory
                account = "The process that starts the engines has died."
                results += _failed(scenarios[len(results) :], account)
        return Verification(results, self._traits)

    def _setup(self, scenario: Scenario) -> Setup:
        if isinstance(scenario.setup, Setup):
            return scenario.setup
        assert self._traits is not None  # the basic engine has started
        return scenario.setup(self._traits)

    def _reference(self, setup: Setup) -> "Reference":
        # The host has its own copy of the environment, so a device's extension still loads there.
        os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
        from .reference import Reference

        name = setup.model or self._settings.model
        if name not in self._references:
            self._references[name] = Reference(name, self._folder)
        return self._references[name]

    def _launch(self, setup: Setup, name: str) -> Launch:
        reference, settings = self._reference(setup), self._settings
        arguments = {**_SMALL_ENGINE, "dtype": settings.dtype, **settings.engine_args}
        if reference.stand_in_tokenizer:
            arguments.setdefault("tokenizer", reference.stand_in_tokenizer)
        return Launch(
            model=reference.path,
            vocabulary_size=reference.vocabulary_size,
            arguments={**arguments, **setup.arguments},
            environment=setup.environment,
            is_server=setup.is_server,
            log=_fresh(self._host.log.with_name(f"{name}.log")),
        )

    def _on_one_engine(self, waiting: Sequence[Scenario]) -> Iterator[Result]:
        """As many as have the first one's setup, until one of them may have spoilt the engine."""
        first, setup = waiting[0], self._setup(waiting[0])
        self._announce(first)
        launch, started = self._launch(setup, first.name), time.monotonic()
        with self._host.engine(launch) as line:
            if failure := self._start(first, line, launch, started):
                yield dataclasses.replace(failure, seconds=time.monotonic() - started)
                return
            for scenario in waiting:
                if self._setup(scenario) != setup:
                    return
                self._announce(scenario)
                logged = launch.log.stat().st_size
                line.ask(scenario.name)
                answer = line.answer(started, self._settings.timeout)
                log = _text_of(launch.log, logged)
                if isinstance(answer, Evidence):
                    result = self._judged(scenario, answer, setup, log)
                else:
                    refusal = self._refusal_of_a_request(scenario, answer)
                    result = refusal or self._failure(scenario, answer, log)
                yield dataclasses.replace(result, seconds=time.monotonic() - started)
                if not isinstance(answer, Evidence) or scenario.ends_the_engine:
                    return
                started = time.monotonic()

    def _start(self, first: Scenario, line: Line, launch: Launch, started: float) -> Result | None:
        answer = line.answer(started, self._settings.timeout)
        if isinstance(answer, Raised | Silence):
            log = _text_of(launch.log)
            return self._refusal_to_start(first, answer, log) or self._failure(first, answer, log)
        if not isinstance(answer, Traits):
            return None
        offered = [each.name for each in self._plugins if each.group == PLATFORMS]
        if offered and answer.platform.startswith("vllm."):
            # vLLM swallows a plugin's error, and its own platform would then pass for the backend.
            account = f"vLLM chose {answer.platform}, and not the plugin {offered[0]}."
            return Result(name=first.name, status=FAILED, account=account)
        if first is BASIC:
            self._traits = answer
        if answer.dtype != self._settings.dtype:
            account = _another_dtype(self._settings.dtype, answer.dtype)
            return Result(name=first.name, status=FAILED, account=account)
        return None

    def _judged(self, scenario: Scenario, evidence: Evidence, setup: Setup, log: str) -> Result:
        reference, name = self._reference(setup), scenario.name
        judge = Judge(reference.logits, reference.vocabulary_size, self._settings.chosen_tolerance)
        if wrong := judge.first_mismatch(evidence.samples):
            return Result(name=name, status=FAILED, account=wrong.account, wrong_token=wrong.token)
        if scenario.ends_the_engine and (error := first_cause(log, self._backend)):
            return Result(name=name, status=FAILED, account=str(error), error=error)
        return Result(name=name, status=evidence.status, account=evidence.account)

    def _refusal_to_start(self, scenario: Scenario, answer: object, log: str) -> Result | None:
        if not isinstance(answer, Raised) or not self._setup(scenario).is_special:
            return None
        return self._refusal(scenario, f"{log}\n{answer.traceback}")

    def _refusal_of_a_request(self, scenario: Scenario, answer: object) -> Result | None:
        if not isinstance(answer, Raised) or not answer.is_selective:
            return None
        if not answer.had_options and not self._setup(scenario).is_special:
            return None
        # Not the log: only an error in the caller's own process leaves the engine running.
        return self._refusal(scenario, answer.traceback)

    def _refusal(self, scenario: Scenario, text: str) -> Result | None:
        error = first_cause(text, self._backend)
        if error is None or not is_refusal(error, self._backend):
            return None
        return Result(name=scenario.name, status=REFUSED, account=str(error), error=error)

    def _failure(self, scenario: Scenario, answer: object, log: str) -> Result:
        own = answer.traceback if isinstance(answer, Raised) else ""
        error = first_cause(f"{log}\n{own}", self._backend)
        causes = [answer.cause if isinstance(answer, Silence) else "", str(error or "")]
        if error and is_refusal(error, self._backend):
            causes.append(_NO_REFUSAL)
        account = " ".join(filter(None, causes)) or own.strip().rpartition("\n")[2]
        return Result(name=scenario.name, status=FAILED, account=account, error=error)


def _another_dtype(chosen: str, found: str) -> str:
    account = f"{chosen} was asked for, and the engine runs in {found}."
    if found not in TOLERANCES:
        return account
    return f"{account} To verify it at that dtype's tolerance, pass --dtype {found}."


def _failed(scenarios: Sequence[Scenario], account: str) -> list[Result]:
    return [Result(name=each.name, status=FAILED, account=account) for each in scenarios]


def _fresh(log: Path) -> Path:
    log.write_bytes(b"")
    return log


def _text_of(log: Path, start: int = 0) -> str:
    return log.read_bytes()[start:].decode(errors="replace")
