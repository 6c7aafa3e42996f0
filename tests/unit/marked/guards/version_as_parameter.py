# The version arrives as a parameter and the function returns early on new releases.
# run: check . --vllm 0.35.0
"""The version is read in one function and compared in another."""
import importlib.metadata

from packaging.version import Version


def address_for(installed):
    if installed >= Version("0.11.1"):
        from vllm.utils.network_utils import get_ip
        return get_ip()
    from vllm.utils import get_ip
    return get_ip()


address_for(Version(importlib.metadata.version("vllm")))
