"""Load vLLM and its plugins, make each shim probe, and append what they find to the file named.

This runs as a process of its own, since importing vLLM may crash or hang.
"""

import contextlib
import importlib
import json
import sys

from ..._core.probes import import_first
from ..._shims.registry import SHIMS
from .loading import Report, Watcher, described
from .unlisted import unlisted


def survey(report: Report) -> None:
    watcher = Watcher(report)
    watcher.watch()
    try:
        # As a user starts, since a circular import depends on what is imported first.
        getattr(importlib.import_module("vllm"), "LLM", None)
        platform = type(import_first("vllm.platforms:current_platform"))
    except Exception as error:
        watcher.blame(error)
        report("import_error", described(error))
        return
    report("platform", f"{platform.__module__}.{platform.__qualname__}")
    watcher.load_the_rest()
    for name, shim in SHIMS.items():
        try:
            shape = shim.shape(shim.detect())
            names = unlisted(shim)
        except Exception as error:
            report(name, ["unavailable", described(error), []])
        else:
            report(name, [shape.state, shape.description, names])


if __name__ == "__main__":
    with open(sys.argv[1], "a", encoding="utf-8") as file, contextlib.suppress(KeyboardInterrupt):
        survey(lambda key, value: print(json.dumps([key, value]), file=file, flush=True))
