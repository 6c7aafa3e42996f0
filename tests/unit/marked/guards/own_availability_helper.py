# The project's own helper compares the installed version with its argument, so only one import
# runs.
# run: check . --vllm 0.35.0
"""A home-made helper answers "is vLLM installed, and at least this new?"."""
import importlib.metadata

from packaging.version import Version


def lookup(distribution):
    try:
        return True, importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return False, "0"


def engine_present(at_least=None):
    present, found = lookup("vllm")
    if present:
        if at_least is not None and Version(found) < Version(at_least):
            return False
    return present


if engine_present(at_least="0.11.1"):
    from vllm.utils.network_utils import get_ip
else:
    from vllm.utils import get_ip
