"""Make each shim probe the installed vLLM, and append what it finds to the file named.

This runs as a process of its own, since importing vLLM may crash or hang.
"""

import contextlib
import json
import sys
import traceback
from collections.abc import Callable

from ..._core.probes import import_first
from ..._shims.registry import SHIMS


def _described(error: BaseException) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename[0] != "<"]
    return f"{type(error).__name__}: {error} (at {frames[-1].filename}:{frames[-1].lineno})"


def survey(report: Callable[[str, object], None]) -> None:
    try:
        platform = type(import_first("vllm.platforms:current_platform"))
    except Exception as error:
        report("import_error", _described(error))
        return
    report("platform", f"{platform.__module__}.{platform.__qualname__}")
    for name, shim in SHIMS.items():
        try:
            shape = shim.shape(shim.detect())
        except Exception as error:
            report(name, ["unavailable", _described(error)])
        else:
            report(name, [shape.state, shape.description])


if __name__ == "__main__":
    with open(sys.argv[1], "a", encoding="utf-8") as file, contextlib.suppress(KeyboardInterrupt):
        survey(lambda key, value: print(json.dumps([key, value]), file=file, flush=True))
