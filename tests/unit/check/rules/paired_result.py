# run: check .
# run: check . --vllm 3.0
from vllm import sampling

def whole():
    tokens = sampling.parse()
    print(tokens)

# No finding:
def handed_on():
    return sampling.parse()

def others(is_new):
    first = sampling.indexed()
    print(first[0] if is_new else first, sampling.was_none(), sampling.longer())
    second = sampling.unpacked()
    if sampling.__dict__.get("PAIRS"):
        second, _ = second

# file: vllm/sampling.py
def parse() -> list[int]: ...  # vLLM <2
def parse() -> tuple[list[int], int]: ...  # vLLM >=2
def indexed() -> list[int]: ...  # vLLM <2
def indexed() -> tuple[list[int], int]: ...  # vLLM >=2
def unpacked() -> list[int]: ...  # vLLM <2
def unpacked() -> tuple[list[int], int]: ...  # vLLM >=2
def was_none() -> None: ...  # vLLM <2
def was_none() -> tuple[int, int]: ...  # vLLM >=2
def longer() -> tuple[int, int]: ...  # vLLM <2
def longer() -> tuple[int, int, int]: ...  # vLLM >=2
