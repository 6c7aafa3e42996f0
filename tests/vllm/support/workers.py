from torch_backend.moe import AllGatherMoE
from torch_backend.worker import TorchWorker
from vllm_compat import uses_v2_model_runner

from .engine import record


class RecordingWorker(TorchWorker):
    def load_model(self, **kwargs):
        super().load_model(**kwargs)
        run_experts = AllGatherMoE.run_experts

        def recorded_experts(method, *, settings, **arguments):
            record("experts", method=type(method).__name__, local=settings.local_num_experts)
            return run_experts(method, settings=settings, **arguments)

        AllGatherMoE.run_experts = recorded_experts
        run = self.runner.forward

        def forward(requests):
            for request in requests:
                record("request", status=request.status, needs_sample=request.needs_sample)
            return run(requests)

        self.runner.forward = forward
        record(
            "worker",
            scheduler=str(self.vllm_config.scheduler_config.scheduler_cls),
            layers=sorted({type(layer).__name__ for layer in self.get_model().modules()}),
            is_v2=uses_v2_model_runner(self.vllm_config),
        )
