def configure(config):
    config.worker_cls = "vllm.workers.Old"
    config.backend = "vllm.dropped.Backend"

def backend():
    return "vllm.workers.Old"

# No finding: not a class that vLLM ever had, or not handed over.
def others(config):
    config.logger = "vllm.workers.Never"
    config.function = "vllm.utils.old"
    name = "vllm.workers.Old"

# file: vllm/workers.py
class Old: ...  # vLLM <2
# file: vllm/dropped.py <3
class Backend: ...
