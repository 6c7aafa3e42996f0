from vllm.engine import Engine

class Twice(Engine):
    def step(self, wrong): import vllm.in_the_first_method
    def step(self): import vllm.in_the_last_method

    @property
    def size(self): import vllm.in_a_getter
    @size.setter
    def size(self, value): ...

    def saved(self): import vllm.in_a_saved_method
    plain = saved
    def saved(self): ...

def function(default=Engine.gone): import vllm.in_the_first_function
def function(): import vllm.in_the_last_function

def caller(): called()
def called(): import vllm.in_a_called_function
caller()
def called(): ...

@register
def registered(): import vllm.in_a_registered_function
def registered(): ...

# file: vllm/engine.py
    def step(self, wrong): ...  # vLLM <2
    def step(self): ...  # vLLM >=2
    gone = 1  # vLLM <3
def run(engine: Engine):
    engine.step(1)  # vLLM <2
    engine.step()  # vLLM >=2
