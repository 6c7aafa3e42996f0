# run: check .
# run: check . --vllm 3.0
from vllm.heads import Head

class Mine(Head):
    def _gather(self): print()
    def _scale(self): print()
    def _pad(self): print()
    def describe(self): print()
    # No finding:
    def _moved_to_a_helper(self): print()
    def _always_conditional(self): print()
    def _in_both_arms(self): print()
    def _utility(self): print()
    def _after_a_return(self): print()
    def _called_here(self): print()
    def run(self):
        self._called_here()

# No finding: the caller is its own.
class Replacing(Head):
    def logits(self): print()
    def _gather(self): print()
    def _scale(self): print()

# No finding: the caller has gone, and with it what it did.
class Extending(Head):
    def legacy(self):
        return super().legacy()
    def _helper(self): print()

# file: vllm/heads.py
class Head:
    def legacy(self):  # vLLM <3
        self._helper()
    def logits(self):
        self._gather()  # vLLM <2
        if self.ranks > 1:  # vLLM >=2
            self._gather()
        self._scale()  # vLLM <3
        self._pad()  # vLLM <2
        self._utility()  # vLLM <2
        self.describe()  # vLLM <2
        self._called_here()  # vLLM <2
        self._moved_to_a_helper()  # vLLM <2
        self._helper()  # vLLM >=2
        if self.is_on:
            self._always_conditional()
        self._in_both_arms()  # vLLM <2
        if self.is_on:  # vLLM >=2
            self._in_both_arms()
        else:  # vLLM >=2
            self._in_both_arms()
    def draft(self):
        if self.is_cached:  # vLLM <2
            return
        self._after_a_return()  # vLLM <2
        if not self.is_cached:  # vLLM >=2
            self._after_a_return()
    def _after_a_return(self): ...
    def top_tokens(self):
        self._scale()
        self._utility()
    def probabilities(self):
        self._utility()
    def _utility(self): ...
    def _helper(self):
        finish(self)
    def _gather(self): ...
    def _scale(self): ...
    def _pad(self): ...
    def describe(self): ...
    def _moved_to_a_helper(self): ...
    def _always_conditional(self): ...
    def _in_both_arms(self): ...
    def _called_here(self): ...
def finish(head):
    head._moved_to_a_helper()
