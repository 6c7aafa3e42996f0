# The only vLLM caller that passes the argument is replaced by the backend. A warning would do.
# run: check . --vllm 0.30.0
"""vLLM passes profile_only from one place, which this worker no longer reaches."""
from vllm.v1.worker.gpu.model_runner import GPUModelRunner
from vllm.v1.worker.gpu_worker import Worker


class Runner(GPUModelRunner):
    def capture_model(self):  # override-mismatch >=0.30.0
        return 0


class OwnWorker(Worker):
    def determine_available_memory(self):
        return 1 << 30  # so profile_cudagraph_memory() is never called
