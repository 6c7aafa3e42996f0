"""The steps that a worker ran, from which a scenario proves that its event happened."""

import json
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Share:
    """One request's part in one step."""

    request: str
    prompt_length: int
    start: int
    count: int

    @property
    def end(self) -> int:
        return self.start + self.count

    @property
    def is_prefill(self) -> bool:
        return self.start < self.prompt_length


@dataclass(frozen=True, kw_only=True)
class Trace:
    pid: int
    is_fork: bool
    steps: list[list[Share]]
    finished: set[str]
    """The requests that the worker was told to drop."""

    def by_request(self) -> dict[str, list[Share]]:
        shares: dict[str, list[Share]] = {}
        for step in self.steps:
            for share in step:
                shares.setdefault(share.request, []).append(share)
        return shares

    def with_prompt_of(self, length: int) -> list[Share]:
        """vLLM renames requests, so a scenario knows one by its prompt's length."""
        return [share for step in self.steps for share in step if share.prompt_length == length]


def read_trace(answer: str) -> Trace:
    """From what `vllm_compat_steps` gives."""
    record = json.loads(answer)
    lengths: dict[str, int] = {}
    steps, finished = [], set()
    for step in record["steps"]:
        lengths.update(step["prompts"])
        finished.update(step["finished"])
        shares = [
            Share(
                request=name, prompt_length=lengths[name], start=start, count=step["counts"][name]
            )
            for name, start in step["starts"].items()
            if name in lengths and name in step["counts"]
        ]
        if shares:
            steps.append(shares)
    return Trace(pid=record["pid"], is_fork=record["is_fork"], steps=steps, finished=finished)
