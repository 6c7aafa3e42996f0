import os
import other
import vllm
from packaging.version import Version

# A function of the backend's means what it does, whatever its name.
def vllm_version_is(release):
    return Version(os.getenv("VLLM_VERSION") or vllm.__version__) >= Version(release)
def vllm_version_matches(wanted):
    return other.decide(wanted)
def get_version(package):
    return other.PEERS[package]

if vllm_version_is("2.0"): import vllm.gone
if vllm_version_matches(">=2"): import vllm.gone
if get_version("vllm") == "2.0": import vllm.gone
