from vllm.holders import Holder, Runner

def prepare(holder: Holder, runner, anything):
    holder.typed = 1
    runner.by_name = 1
    anything.holder.by_spelling = 1
    anything.unrelated = 1
    setattr(holder, "by_setattr", 1)
    object.__setattr__(holder, "frozen", 1)

def update(holder: Holder):
    holder.counted += 1
    holder.doubled = holder.doubled * 2

def fill(holder: Holder):
    if not hasattr(holder, "probed") or holder.probed is None:
        holder.probed = 1

class Mine(Runner):
    def read(self):
        self.holder.unrelated
        self.holder.typed, self.by_name, self.holder.by_spelling, self.holder.by_setattr
        self.holder.frozen, self.holder.probed, self.by_vllm, self.by_subclass, self.by_sibling

class Child(Mine):
    by_subclass = 1

class Sibling:
    by_sibling = 1

class Both(Mine, Sibling): ...

class Open(Runner):
    def load(self, name):
        setattr(self, name, 0)
        return self.dropped

class Closed(Runner):
    def load(self):
        return self.dropped

# file: vllm/holders.py
class Holder:
    kind = 0
    typed = by_spelling = unrelated = by_setattr = frozen = counted = doubled = probed = 0  # vLLM <2
class Runner:
    holder: Holder
    by_name = by_vllm = by_subclass = by_sibling = dropped = 0  # vLLM <2
def prepare(runner):
    runner.by_vllm = 1
