from vllm.kernels import KernelImpl

class Returning(KernelImpl):
    def forward(self, value, output=None):
        return value + 1
    def measure(self):
        return 1.0

# No finding:
class Filling(KernelImpl):
    def forward(self, value, output=None):
        return output.copy_(value)
    def measure(self):
        return super().measure()
    def warm_up(self, out=None):
        return 1

# file: vllm/kernels.py
class KernelImpl:
    def forward(self, value, output=None): return value
    def measure(self) -> float: return 0.0  # vLLM <3
    def measure(self) -> None: ...  # vLLM >=3
    def warm_up(self, out=None): return 0
class FastImpl(KernelImpl):
    def forward(self, value, output=None): return value
    def warm_up(self, out=None): return 0
def into_a_buffer(layer, value, output):
    layer.impl.forward(value, output=output)
    layer.impl.warm_up()
def plainly(layer, value):  # vLLM <2
    return layer.impl.forward(value)
