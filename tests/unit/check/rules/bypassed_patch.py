import vllm.layers
from vllm.layers import Linear

def mine(x): ...
def method(self): ...

vllm.layers.kernel = mine
Linear.process = method
Linear.idle = method
# No finding:
vllm.layers.used = mine

# file: vllm/layers.py
def kernel(x): ...
def used(x): ...
def faster(x): ...
class Linear:
    def process(self): ...
    def idle(self): ...
    def forward(self, x):
        self.process()
        self.idle()  # vLLM <3
        used(x)
        kernel(x)  # vLLM <2
        faster(x)  # vLLM >=2
class Own(Linear):
    size = 1
    def process(self): print(self)  # vLLM >=2
class Cooperating(Linear):
    def process(self): super().process()
