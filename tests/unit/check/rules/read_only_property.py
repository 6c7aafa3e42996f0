from vllm.request import Request

def finish(request: Request):
    request.length = 0
    # No finding:
    request.settable = 0
    request.always = 0
    request.hidden = 0

class Mine(Request):
    def __init__(self):
        super().__init__()
        self.length = 0

# No finding:
class Hides(Request):
    hidden = 0
    def reset(self):
        self.hidden = 0

# file: vllm/request.py
class Request:
    def __init__(self):
        self.name = ""
        self.length = 0  # vLLM <2
        self.settable = self.hidden = 0  # vLLM <2
    @property  # vLLM >=2
    def hidden(self): ...  # vLLM >=2
    @property  # vLLM >=2
    def length(self): ...  # vLLM >=2
    @property  # vLLM >=2
    def settable(self): ...  # vLLM >=2
    @settable.setter  # vLLM >=2
    def settable(self, value): ...  # vLLM >=2
    @property
    def always(self): ...
def read(request): return request.length, request.settable, request.hidden
