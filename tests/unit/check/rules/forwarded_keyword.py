from vllm.entry import LLM, Child, filtered, relayed, serve
from vllm.arguments import Arguments

LLM("m", task="embed", seed=1)
LLM("m", never=1)
Child("m", task="embed")
LLM.make(task="embed")
serve(task="embed")
relayed(gone=1)

def use(llm: LLM):
    llm.submit(priority=1)
    # No finding, since a subclass's method may take it:
    llm.submit(never=1)

class Overriding(LLM):
    def add(self, priority=0): ...

# No finding:
LLM("m", dtype="auto", seed=1, swap_space=0), filtered(task="embed"), LLM(**unknown)
Overriding("m").submit(priority=1)

def built(flag, more):
    arguments = {"task": "embed", **more}
    if flag:
        arguments["seed"] = 1
    Arguments(**arguments)
    others = dict(more, seed=1)
    others.update(more, task="embed")
    LLM("m", **others)
    last = {}
    last.setdefault("task", "embed")
    Arguments(**last)

def helper():
    return {"task": "embed"}

# No finding, since the key may not be there:
def unsure(flag, name):
    chosen, popped, deleted, lent = {"seed": 1}, {"task": 1}, {"task": 1}, {"task": 1}
    if flag:
        chosen["task"] = "embed"
        popped["seed"] = 1
    popped.pop(name)
    del deleted[name]
    unknown(keywords=lent)
    given = helper()
    given.pop("task")
    Arguments(**chosen), Arguments(**popped), Arguments(**deleted), Arguments(**lent)
    Arguments(**given)

# file: vllm/arguments.py
from dataclasses import dataclass
@dataclass
class Arguments:
    model: str = ""
    seed: int = 0
    task: str = ""  # vLLM <2

# file: vllm/entry.py
from pydantic.dataclasses import dataclass
from .arguments import Arguments
class LLM:
    def __init__(self, model, dtype=None, **kwargs):
        kwargs.pop("swap_space", None)
        self.arguments = Arguments(model=model, **kwargs)
    @classmethod
    def make(cls, **kwargs):
        return cls("m", **kwargs)
    def submit(self, **kwargs):
        self.add(**kwargs)
    def add(self, priority=0): ...  # vLLM <3
    def add(self): ...  # vLLM >=3
class Child(LLM):
    def __init__(self, model, **kwargs):
        super().__init__(model, **kwargs)
@dataclass
class Lenient:
    kept: int = 0
    gone: int = 0  # vLLM <2
def relayed(**kwargs):
    return Lenient(**kwargs)
def serve(**kwargs):
    return LLM("m", **kwargs)
def filtered(**kwargs):
    return Arguments(**known(kwargs))
