import vllm
from typing import Final
from packaging.version import Version
from vllm_compat import vllm_version_is

TYPED: bool = vllm_version_is("1.0")
FINAL: Final[bool] = vllm_version_is("2.0")
CHANGED = COUNT = vllm_version_is("1.0")
COUNT += 1

def change():
    global CHANGED
    CHANGED = True

def at_least(release):
    return Version(vllm.__version__) >= Version(release)

def between(low, high):
    return at_least(low) and not at_least(high)

def by_returns():
    if vllm_version_is("1.0"):
        return False
    if vllm_version_is("2.0"):
        return True
    return False

def has(owner, name):
    return hasattr(owner, name)

def use():
    if TYPED: import vllm.gone
    if FINAL: import vllm.gone
    if CHANGED: import vllm.gone
    if COUNT: import vllm.gone
    if at_least("2.0"): import vllm.gone
    if between("2.0", "3.0"): import vllm.gone
    if by_returns(): import vllm.gone
    if has(vllm.utils, "new"): import vllm.gone
    if (is_old := not at_least("2.0")): import vllm.gone
    if not is_old: import vllm.gone

class Features:
    OLD = vllm_version_is("1.0")
    plain = False

    def __init__(self):
        self.is_new = not self.OLD

    @property
    def is_newest(self):
        return at_least("3.0")

    def is_second(self):
        return vllm_version_is("2.0")

    def use(self):
        if Features.OLD: import vllm.gone
        if self.is_new: import vllm.gone
        if self.is_newest: import vllm.gone
        if self.is_second(): import vllm.gone
        if self.plain: import vllm.gone

# A warning, since its name says that it is a version check.
def vllm_is_newer(): ...
if vllm_is_newer(): import vllm.gone
