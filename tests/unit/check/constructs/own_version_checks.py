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

# Only an override of vLLM's version is taken to agree with it.
if (other.VLLM_VERSION or vllm.__version__) == "2.0": import vllm.gone
if (vllm.__version__ if other.is_there else "unknown") == "2.0": import vllm.gone
if (os.getenv("PEER") or vllm.__version__) == "2.0": import vllm.gone
if (vllm.__version__ if other.is_local else other.peer) == "2.0": import vllm.gone

# What a subclass or other code replaces can't be evaluated.
class Base:
    IS_OLD = vllm.__version__ == "1.0"
    def is_old(self):
        return vllm.__version__ == "1.0"
    def run(self):
        if self.IS_OLD: import vllm.gone
        if self.is_old(): import vllm.gone
class Derived(Base):
    IS_OLD = True
    def is_old(self):
        return True

import flags
flags.FORCED = True
if flags.FORCED: import vllm.gone
if flags.FLIPPED: import vllm.gone

# file: flags.py
import vllm
FORCED = FLIPPED = vllm.__version__ == "1.0"
globals()["FLIPPED"] = True
