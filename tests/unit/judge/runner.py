"""A program that runs plugins. For each line of JSON, it tries one on a build in a fresh fork.

It answers with each probe's result, and with the modules in the order in which they ran.
"""

import contextlib
import importlib
import importlib.machinery
import json
import os
import sys
import warnings

PRELOADED = (
    *("dataclasses", "typing", "unittest.mock", "packaging.version", "packaging.specifiers"),
    *("vllm_compat.moves", "vllm_compat._core.ranges", "vllm_compat._core.detection"),
    *("vllm_compat._bridges.fields", "vllm_compat._bridges.calls"),
    *("vllm_compat._bridges.overrides", "vllm_compat._bridges.locating"),
)


def trial(paths, probes):
    sys.path[:0] = paths
    events, results = [], {}
    execute = importlib.machinery.SourceFileLoader.exec_module

    def record(loader, module):
        if module.__name__.partition(".")[0] in ("vllm", "plugin", "kernels"):
            events.append(module.__name__)
        execute(loader, module)

    importlib.machinery.SourceFileLoader.exec_module = record
    for probe in probes:
        module, _, function = probe.partition(":")
        try:
            loaded = importlib.import_module(module)
            events.append(probe)
            results[probe] = {"value": repr(getattr(loaded, function)())}
        except Exception as error:
            results[probe] = {"error": f"{type(error).__name__}: {error}"}
    return {"results": results, "events": events}


def main():
    warnings.simplefilter("ignore")
    for name in PRELOADED:
        with contextlib.suppress(ImportError):  # this only saves time
            importlib.import_module(name)
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            print(json.dumps(trial(**json.loads(line))), flush=True)
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            sys.exit("A trial crashed.")


if __name__ == "__main__":
    main()
