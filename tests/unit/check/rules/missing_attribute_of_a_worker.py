def count(worker):
    return worker.stats

def ask(llm):
    llm.collective_rpc(count)

# No finding:
def other(worker):
    return worker.stats

# file: vllm/v1/worker/gpu_worker.py
class Worker:
    def __init__(self):
        self.rank = 0
        self.stats = {}  # vLLM <2
