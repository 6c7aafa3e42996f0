# The project replaces the method at import.
# run: check . --vllm 0.30.0
"""The method is swapped for another before any instance exists."""
from vllm.v1.request import Request


class Copied:
    def step(self, request: Request):
        return request.discard_latest_async_tokens  # missing-attribute >=0.30.0


def own_step(self, request):
    return False


Copied.step = own_step
