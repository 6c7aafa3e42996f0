"""Load vLLM, its plugins and the platform's classes, and make each shim probe.

This runs as a process of its own, since importing vLLM may crash or hang. It appends what it finds
to the file named.
"""

import contextlib
import importlib
import json
import sys
from typing import TextIO

from ..._core.probes import import_first
from ..._shims.registry import SHIMS
from .classes import ClassLoader
from .loading import Report, Watcher, described
from .unlisted import unlisted


def survey(report: Report) -> object | None:
    """The platform, unless vLLM doesn't import."""
    watcher = Watcher(report)
    watcher.watch()
    try:
        # As a user starts, since a circular import depends on what is imported first.
        getattr(importlib.import_module("vllm"), "LLM", None)
        platform: object = import_first("vllm.platforms:current_platform")
    except Exception as error:
        watcher.blame(error)
        report("import_error", described(error))
        return None
    report("platform", f"{type(platform).__module__}.{type(platform).__qualname__}")
    watcher.load_the_rest()
    for name, shim in SHIMS.items():
        try:
            shape = shim.shape(shim.detect())
            names = unlisted(shim)
        except Exception as error:
            report(name, ["unavailable", described(error), []])
        else:
            report(name, [shape.state, shape.description, names])
    return platform


def main(file: TextIO) -> None:
    def report(key: str, value: object) -> None:
        print(json.dumps([key, value]), file=file, flush=True)

    if (platform := survey(report)) is not None:
        ClassLoader(platform, report).load_all()


if __name__ == "__main__":
    with open(sys.argv[1], "a", encoding="utf-8") as file, contextlib.suppress(KeyboardInterrupt):
        main(file)
