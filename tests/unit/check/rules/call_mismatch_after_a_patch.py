import vllm.utils
from vllm.engine import Engine

vllm.utils.kept = make()
Engine.__init__ = make()

class Mine(Engine):
    def stop(self, *arguments): ...

def use(engine: Engine):
    engine.pause(1)
    # No finding: the parameters are the plugin's own.
    vllm.utils.kept(1, 2, 3), Engine(), engine.stop(1)

# file: vllm/engine.py
    def stop(self, code=0): ...  # vLLM <2
    def stop(self): ...  # vLLM >=2
    def pause(self, code=0): ...  # vLLM <2
    def pause(self): ...  # vLLM >=2
