from torch_backend.worker import TorchWorker
from vllm_compat import uses_v2_model_runner

from .engine import record


class RecordingWorker(TorchWorker):
    def load_model(self, **kwargs):
        super().load_model(**kwargs)
        run = self.runner.next_tokens

        def next_tokens(requests):
            for request in requests:
                record("request", status=request.status, needs_sample=request.needs_sample)
            return run(requests)

        self.runner.next_tokens = next_tokens
        record(
            "worker",
            scheduler=str(self.vllm_config.scheduler_config.scheduler_cls),
            layers=sorted({type(layer).__name__ for layer in self.get_model().modules()}),
            is_v2=uses_v2_model_runner(self.vllm_config),
        )
