# run: check .
# run: check . --vllm >=2
import vllm.api
from vllm.api import Base, allocate, renamed

def calls(size, device, dtype):
    allocate(size, device)
    allocate(size, dtype)
    allocate(1, 2)
    # No finding:
    allocate(size), allocate(size, device=device), renamed(size)

class Mine(Base):
    def run(self, batch, cache): ...
    def by_keyword(self, batch, cache): ...

def sample(draft, target_probs): ...
def swap(source, target): ...
vllm.api.sample = sample
vllm.api.swap = swap

# file: vllm/api.py
def allocate(size, device=None): ...  # vLLM <2
def allocate(size, dtype=None, device=None): ...  # vLLM >=2
def renamed(size): ...  # vLLM <2
def renamed(count): ...  # vLLM >=2
def sample(draft, target_probs): ...  # vLLM <3
def sample(draft, target_logits): ...  # vLLM >=3
def swap(source, target): ...  # vLLM <2
def swap(target, source): ...  # vLLM >=2
class Base:
    def run(self, batch, cache): ...  # vLLM <2
    def run(self, cache, batch): ...  # vLLM >=2
    def by_keyword(self, batch, cache): ...  # vLLM <2
    def by_keyword(self, cache, batch): ...  # vLLM >=2
    def step(self):
        self.by_keyword(batch=1, cache=2)
