"""From what the scenarios saw to their results: by the reference, and by a record."""

import contextlib
import dataclasses
import functools
import json
import math
import operator
import time
from collections.abc import Iterator, Sequence
from typing import Any

from .engines import Engines, text_of
from .gathering import Seen
from .judge import Judge, Logits
from .record.file import OWN_MODEL, Record
from .record.scores import Scores, first_difference, take_scores, worthless
from .records import FAILED, PASSED, REFUSED, Raised, Sample
from .results import Result
from .scenarios.scenario import Setup, Situation
from .starting import DIED, Line, Silence

# One request at a time, computed whole and in Python, with nothing kept from another.
_PLAIN_ENGINE = {"enforce_eager": True, "enable_prefix_caching": False, "async_scheduling": False}
_NOT_IN_A_PLAIN_ENGINE = ("kv_transfer_config", "speculative_config", "compilation_config")


class _NoReferenceError(Exception):
    """Nothing can judge a model's tokens."""

    def __init__(self, result: Result) -> None:
        self.result = result


def _failure(account: str) -> Result:
    return Result(name="", status=FAILED, account=account)


def _finite(logits: Logits, tokens: Sequence[int], first: int) -> list[list[float]]:
    """No token is behind a NaN, so any would pass. A model may ban some with minus infinity."""
    rows = logits(tokens, first)
    for position, row in enumerate(rows, first):
        if math.isnan(sum(row)) or math.isinf(max(row)):
            account = f"The model's logits for position {position} aren't finite."
            raise _NoReferenceError(_failure(account))
    return rows


class Verdicts:
    def __init__(self, engines: Engines, situation: Situation, against: Record | None) -> None:
        self._engines, self._situation, self._against = engines, situation, against
        self._tolerance = engines.settings.chosen_tolerance
        self._faults: dict[str, Result] = {}
        self.scores: dict[str, list[Scores]] = {}
        """For a new record."""

    def on(self, all_seen: Sequence[Seen], *, is_recording: bool) -> dict[str, Result]:
        """By the scenario's name."""
        by_model: dict[str, dict[str, list[Sample]]] = {}
        for seen in all_seen:
            for sample in seen.evidence.samples:
                by_scenario = by_model.setdefault(sample.model or seen.model, {})
                by_scenario.setdefault(seen.scenario.name, []).append(sample)
        for model, samples in by_model.items():
            try:
                self._judge_tokens(model, samples, is_recording)
            except _NoReferenceError as error:
                self._fail_all(list(samples), error.result)
            except (EOFError, ConnectionError):
                self._fail_all(list(samples), _failure(DIED))
        return {seen.scenario.name: self._result(seen) for seen in all_seen}

    def _judge_tokens(
        self, name: str, by_scenario: dict[str, list[Sample]], is_recording: bool
    ) -> None:
        model, is_chosen = self._engines.shelf[name], name == self._engines.settings.model
        with self._logits_of(name) as unchecked:
            logits = functools.partial(_finite, unchecked)
            # transformers knows any other model on every release, unless it is quantised.
            if is_chosen or model.reference is None:
                key = OWN_MODEL if is_chosen else name
                self._hold_to_the_record(key, logits, model.vocabulary_size)
                if is_recording:
                    self._take_scores(key, logits, model.vocabulary_size)
            judge = Judge(logits, model.vocabulary_size, self._tolerance)
            for scenario, samples in by_scenario.items():
                if wrong := judge.first_mismatch(samples):
                    fault = Result(
                        name=scenario, status=FAILED, account=wrong.account, wrong_token=wrong.token
                    )
                    self._faults.setdefault(scenario, fault)

    def _take_scores(self, key: str, logits: Logits, vocabulary_size: int) -> None:
        if account := worthless(logits, vocabulary_size, self._tolerance):
            raise _NoReferenceError(_failure(account))
        context = self._situation.traits.max_model_len
        self.scores[key] = take_scores(logits, vocabulary_size, context)

    def _hold_to_the_record(self, key: str, logits: Logits, vocabulary_size: int) -> None:
        if self._against is None:
            return
        account = "The record has nothing of this scenario's model. Record again, with it."
        if key == OWN_MODEL:
            account = f"The model gives tokens here, and pooled on vLLM {self._against.release}."
        if recorded := self._against.scores.get(key):
            difference = first_difference(recorded, logits, vocabulary_size, self._tolerance)
            if difference is None:
                return
            account = f"The logits aren't those of vLLM {self._against.release}. {difference}"
        raise _NoReferenceError(_failure(account))

    def _fail_all(self, scenarios: list[str], cause: Result) -> None:
        first, *others = scenarios
        self._faults.setdefault(first, cause)
        account = f"Its tokens weren't judged, for the reason that {first} gives."
        for name in others:
            self._faults.setdefault(name, Result(name=name, status=FAILED, account=account))

    @contextlib.contextmanager
    def _logits_of(self, name: str) -> Iterator[Logits]:
        if reference := self._engines.shelf[name].reference:
            yield reference.logits
            return
        is_chosen = name == self._engines.settings.model
        setup = Setup(model=name, arguments=_PLAIN_ENGINE)
        launch = self._engines.launch(setup, "reference" if is_chosen else f"reference-{name}")
        arguments = {k: v for k, v in launch.arguments.items() if k not in _NOT_IN_A_PLAIN_ENGINE}

        def heard(line: Line) -> Any:
            answer = line.answer(time.monotonic(), self._engines.settings.timeout)
            if isinstance(answer, Raised | Silence):
                failure = self._engines.failure("", answer, text_of(launch.log))
                account = f"The model's plain forward pass failed. {failure.account}"
                raise _NoReferenceError(dataclasses.replace(failure, account=account))
            return answer

        with self._engines.started(dataclasses.replace(launch, arguments=arguments)) as line:

            def logits(tokens: Sequence[int], first: int) -> list[list[float]]:
                line.ask(operator.methodcaller("logits", tokens, first))
                rows: list[list[float]] = heard(line)
                return rows

            heard(line)
            yield logits

    def _result(self, seen: Seen) -> Result:
        result = seen.result
        if fault := self._faults.get(result.name):
            return dataclasses.replace(fault, name=result.name, seconds=result.seconds)
        if result.status == PASSED and (account := self._other_fault(seen)):
            return dataclasses.replace(result, status=FAILED, account=account)
        return result

    def _other_fault(self, seen: Seen) -> str | None:
        scenario, evidence = seen.scenario, seen.evidence
        if scenario.judge and (account := scenario.judge(evidence, self._situation)):
            return account
        if self._against is None or evidence.kept is None:
            return None
        if self._situation.traits.is_pooling and OWN_MODEL in self._against.scores:
            return f"The model pools here, and gave tokens on vLLM {self._against.release}."
        if scenario.name not in self._against.kept:
            return "The record has nothing of this scenario. Record again, with it."
        now = json.loads(json.dumps(evidence.kept))  # as the record would give it back
        return scenario.compare(self._against.kept[scenario.name], now, self._tolerance)


def beside_the_record(result: Result, record: Record | None) -> Result:
    """A feature that is newly refused is worth a word."""
    if record is None or result.status != REFUSED or record.statuses.get(result.name) != PASSED:
        return result
    return dataclasses.replace(result, account=f"{result.account} (It passed on {record.release}.)")
