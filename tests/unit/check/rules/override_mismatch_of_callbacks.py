from vllm.events import watch

def on_step(step): ...

watch(on_step)

class Watcher:
    def start(self):
        watch(callback=self.on_step)
    def on_step(self, step): ...

# No finding:
def on_any(step, reason=None): ...

watch(on_any, anything=on_step)

# file: vllm/events.py
from collections.abc import Callable
def watch(callback: Callable[[int], None], anything: Callable[..., None] = None): ...  # vLLM <2
def watch(callback: Callable[[int, str], None] | None, anything: Callable = None): ...  # vLLM >=2
