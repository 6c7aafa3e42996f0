# hasattr guards the very next line.
# run: check . --vllm 0.30.0
"""hasattr guards a local variable that holds an inherited attribute."""
from vllm.v1.worker.gpu_model_runner import GPUModelRunner


class Runner(GPUModelRunner):
    def drain(self):
        recorder = self.routed_experts_capturer
        if recorder is not None and hasattr(recorder, "finalize_pending_copy"):
            recorder.finalize_pending_copy()
