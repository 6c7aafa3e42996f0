import vllm.api
from vllm.api import Runner
from vllm_compat import PatchSet

def one(a): ...
def two(a, b): ...
def method(self, a): ...
def anything(*args, **kwargs): ...

vllm.api.grows = one
vllm.api.shrinks = two
vllm.api.optional = one
Runner.step = method
Runner.measure = staticmethod(one)
setattr(Runner, "step", method)

patches = PatchSet("mine")

@patches.wrap("vllm.api:optional", reason="")
def wraps(original, a): ...

@patches.replace("vllm.api:Runner.step", reason="")
def replaces(self, a): ...

@patches.replace("vllm.api:unused_option", reason="")
def has_a_gap(a): ...

# No finding:
@patches.replace("vllm.api:grows", reason="", when="<2")
def in_range(a): ...

@patches.wrap("vllm.api:grows", reason="")
def passes_on(original, *args, **kwargs): ...

@patches.wrap("other:grows", reason="")
def not_vllm(original): ...

patches.replace("vllm.api:grows", reason="")(make())
vllm.api.grows = anything
vllm.api.grows = decorate(one)
vllm.api.unused_option = one
vllm.api.wrapped = one
vllm.api.never_fits = one

def on_an_instance(runner: Runner):
    runner.step = one

# file: vllm/api.py
def grows(a): ...  # vLLM <2
def grows(a, b): ...  # vLLM >=2
def shrinks(a, b): ...  # vLLM <3
def shrinks(a): ...  # vLLM >=3
def optional(a): ...  # vLLM <3
def optional(a, flag=False): ...  # vLLM >=3
def unused_option(a): ...  # vLLM <3
def unused_option(a, flag=False): ...  # vLLM >=3
def never_fits(a, b): ...
@unknown
def wrapped(a, b): ...
def use():  # vLLM >=3
    optional(1, flag=True)
class Runner:
    def step(self, a): ...  # vLLM <2
    def step(self, a, b): ...  # vLLM >=2
    @staticmethod
    def measure(a): ...  # vLLM <3
    def measure(a, b): ...  # vLLM >=3
