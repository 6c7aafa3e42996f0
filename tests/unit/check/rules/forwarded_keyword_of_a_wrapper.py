from vllm.entry import LLM

def start(name, **options):
    options.pop("own", None)
    return LLM(name, **options)

class Mine(LLM):
    def __init__(self, *args, colour=None, **kwargs):
        super().__init__(*args, **kwargs)

    def restart(self, **options):
        return start("m", **options)

start("m", task="embed")
Mine("m", task="embed", colour=1)
Mine("m").restart(task="embed")
ARGUMENTS: dict[str, str] = {"task": "embed"}
LLM("m", **ARGUMENTS)

# No finding:
def sometimes(flag, **options):
    if flag:
        LLM("m", **options)

def pruned(**options):
    prune(options)
    LLM("m", **options)

@unknown
def decorated(**options):
    LLM("m", **options)

start(name="m", own=1), sometimes(True, task=1), pruned(task=1), decorated(task=1)

# file: vllm/entry.py
class LLM:
    def __init__(self, model, task=None): ...  # vLLM <2
    def __init__(self, model): ...  # vLLM >=2
