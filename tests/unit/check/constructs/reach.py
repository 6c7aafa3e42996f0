from vllm.engine import Engine
from vllm_compat import vllm_version_is

def _guarded(): _through_another()
def _through_another(): import vllm.gone
def _also_unguarded(): import vllm.gone
def _never_named(): import vllm.gone
def _recursive():
    _recursive()
    import vllm.gone

@register
def decorated(): import vllm.gone

class Guarded:
    def method(self): import vllm.gone

class ByAddress:
    def method(self): import vllm.gone

class Methods:
    def _private(self): import vllm.gone
    def public(self): import vllm.gone

    def use(self):
        if vllm_version_is("2.0"):
            self._private(), self.public()

class Mine(Engine):
    def _hook(self): import vllm.gone

    def use(self):
        if vllm_version_is("1.0"):
            self._hook()

if vllm_version_is("1.0"):
    _guarded(), _also_unguarded(), _recursive(), decorated(), Guarded()
    address = "plugin.ByAddress"
_also_unguarded()
isinstance(unknown, Guarded)

# file: vllm/engine.py
    def _hook(self): ...  # vLLM >=3
