"""What the library costs beside the code it replaces. Run it with `tox -e bench`."""

import functools
import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any
from unittest import mock

from vllm.v1.core.sched import scheduler
from vllm.v1.outputs import ModelRunnerOutput

import vllm_compat
from vllm_compat import adapt_call, model_runner_output, vllm_version_is

ROUNDS = 25


def import_seconds(module: str) -> float:
    program = (
        f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    )
    # -S keeps site's .pth files from loading modules on either side's behalf.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return float(subprocess.check_output([sys.executable, "-S", "-c", program], env=environment))


def call_seconds(function: Callable[[], object]) -> float:
    return timeit.timeit(function, number=20_000) / 20_000


def compare(subject: str, measure: Callable[[Any], float], ours: object, peer: object) -> None:
    rounds = [(measure(ours), measure(peer)) for _ in range(ROUNDS)]
    mine, theirs = (min(times) * 1e6 for times in zip(*rounds, strict=True))
    print(f"{subject:<24}{mine:>11.3f}{theirs:>11.3f}{mine / theirs:>8.2f}{mine - theirs:>+12.3f}")


@functools.cache
def cached_version_is(release: str) -> bool:
    return vllm_version_is(release)


def output_by_hand(req_ids: list[str], tokens: list[list[int]]) -> object:
    if cached_version_is("0.35.0"):
        return ModelRunnerOutput(req_ids=req_ids, sampled_token_ids=tokens)
    index = {req_id: i for i, req_id in enumerate(req_ids)}
    return ModelRunnerOutput(req_ids=req_ids, req_id_to_index=index, sampled_token_ids=tokens)


class ByHand(scheduler.Scheduler):
    def schedule(self, throttle_prefills: bool = False) -> Any:
        if cached_version_is("0.19.1"):
            return super().schedule()
        return super().schedule(throttle_prefills)


class Shimmed(vllm_compat.Scheduler):
    def schedule(self) -> Any:
        return super().schedule()


def target(size: int) -> None: ...


def call_by_hand(size: int, use_mla: bool) -> None:
    if cached_version_is("0.10.2"):
        raise AssertionError(use_mla)
    target(size=size)


def main() -> None:
    print(f"vLLM {vllm_compat.vllm_version()}, best of {ROUNDS} interleaved rounds, in µs")
    print(f"{'':<24}{'ours':>11}{'peer':>11}{'ratio':>8}{'difference':>12}")
    compare("import", import_seconds, "vllm_compat", "packaging.version")
    compare(
        "vllm_version_is",
        lambda check: timeit.timeit("check('0.19.1')", globals={"check": check}) / 1e6,
        vllm_version_is,
        cached_version_is,
    )
    ids, tokens = [f"request-{i}" for i in range(8)], [[1]] * 8
    compare(
        "model_runner_output",
        call_seconds,
        lambda: model_runner_output(req_ids=ids, sampled_token_ids=tokens),
        lambda: output_by_hand(ids, tokens),
    )
    adapted = adapt_call(target, neutral={"use_mla": False})
    compare(
        "adapt_call",
        call_seconds,
        lambda: adapted(size=1, use_mla=False),
        lambda: call_by_hand(size=1, use_mla=False),
    )
    # vLLM's own scheduling, which is the same on both sides, is left out.
    shimmed, by_hand = Shimmed.__new__(Shimmed), ByHand.__new__(ByHand)
    with mock.patch.object(scheduler.Scheduler, "schedule", lambda self, throttle=False: None):
        schedulers: list[Any] = [shimmed, by_hand]
        ours, peer = (functools.partial(each.schedule, False) for each in schedulers)
        compare("Scheduler.schedule", call_seconds, ours, peer)


if __name__ == "__main__":
    main()
