"""The worker of a pooling model, which gives embeddings or scores in place of tokens."""

from dataclasses import replace
from typing import Any

import torch
from vllm.v1.core.sched.output import SchedulerOutput

from vllm_compat import RequestPooler, model_runner_output

from .worker import TorchWorker


class TorchPoolingWorker(TorchWorker):
    def load_model(self, *, load_dummy_weights: bool = False) -> None:
        super().load_model(load_dummy_weights=load_dummy_weights)
        self.pooler = RequestPooler(model=self.runner.model, vllm_config=self.vllm_config)

    def get_supported_tasks(self) -> tuple[str, ...]:
        return self.pooler.get_supported_tasks()

    def forward(self) -> torch.Tensor:
        # An encoder has no cache. The runner wants a block table, so it gets one that nobody reads.
        requests = [
            each if each.block_ids else replace(each, block_ids=[[0] * len(each.token_ids)])
            for each in self.requests
        ]
        return self.runner.forward(requests, **self.pooler.model_inputs(requests=requests))

    def execute_model(self, scheduler_output: SchedulerOutput) -> Any:
        """The engine makes no second call, since nothing is sampled."""
        self.pooler.forget(req_ids=scheduler_output.finished_req_ids)
        output = super().execute_model(scheduler_output)
        if not self.requests:
            return output
        return model_runner_output(
            req_ids=[request.req_id for request in self.requests],
            sampled_token_ids=[],
            pooler_output=self.pooler.pool(requests=self.requests, hidden_states=self.hidden),
            kv_connector_output=self.step.output,
        )

    def release_late_interaction_query_cache(self, query_keys: list[str]) -> None:
        self.pooler.release_queries(query_keys=query_keys)
