import vllm
from functools import lru_cache
from other import foreign

OLD = "<2.0"
def only_on(*args, **kwargs): ...
def for_vllm(release): ...
def deprecated(version): ...

# An error where the range holds, and elsewhere a warning.
@only_on(OLD)
def by_a_constant(): _helper()
def _helper(): import vllm.gone
@only_on(min_version="2.0", max_version="2.0")
def by_bounds(): import vllm.gone
@for_vllm("3.0")
def by_a_release(): import vllm.gone
@only_on(vllm.__version__ == "1.0")
class ByACheck:
    def method(self): import vllm.gone

# These say nothing about vLLM's releases.
@only_on(">=12.4")
def for_another_package(): import vllm.gone
@deprecated("1.0")
def by_an_own_version(): import vllm.gone
@only_on("about 1.5", foreign)
def by_no_range(): import vllm.gone
@foreign(OLD)
def by_a_foreign_decorator(): import vllm.gone
