"""What the library costs beside the code it replaces. Run it with `tox -e bench`."""

import logging
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import adapter_calls
import bridged_calls
import shim_calls
import vllm_compat

# Many short rounds, so that some fall between the machine's interruptions.
ROUNDS, CALLS, IMPORT_ROUNDS, FIRST_USE_ROUNDS = 400, 500, 25, 3


def import_seconds(module: str) -> float:
    program = (
        f"import time; t = time.process_time(); import {module}; print(time.process_time() - t)"
    )
    # -S keeps site's .pth files from loading modules on either side's behalf.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return float(subprocess.check_output([sys.executable, "-S", "-c", program], env=environment))


def call_seconds(function: Callable[[], object]) -> float:
    return timeit.timeit(function, timer=time.process_time, number=CALLS) / CALLS


def compare(subject: str, measure: Callable[[Any], float], sides: list[Any], rounds: int) -> None:
    times = [[measure(side) for side in sides] for _ in range(rounds)]
    mine, theirs = (min(each) * 1e6 for each in zip(*times, strict=True))
    print(f"{subject:<52}{mine:>11.3f}{theirs:>11.3f}{mine / theirs:>8.2f}{mine - theirs:>+12.3f}")


def main() -> None:
    logging.getLogger("vllm").setLevel(logging.ERROR)
    print(f"vLLM {vllm_compat.vllm_version()}, the best of interleaved rounds, in µs of CPU time")
    print(f"{'':<52}{'ours':>11}{'peer':>11}{'ratio':>8}{'difference':>12}")
    compare("import", import_seconds, ["vllm_compat", "packaging.version"], IMPORT_ROUNDS)
    for make in (*adapter_calls.PAIRS, *bridged_calls.PAIRS, *shim_calls.PAIRS):
        for pair in make():
            compare(pair.subject, call_seconds, [pair.ours, pair.by_hand], ROUNDS)
    for subject, use in bridged_calls.FIRST_USES.items():
        seconds = min(bridged_calls.first_use(use, traces=False) for _ in range(FIRST_USE_ROUNDS))
        peak = bridged_calls.first_use(use, traces=True)
        print(f"The first use of {subject} takes {seconds * 1e3:.1f} ms and {peak / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
