"""Inside a worker: the logits of the model's own forward pass, before any sampler has them."""

import base64
from typing import Any

import torch


class ForwardPass:
    def __init__(self, worker: Any) -> None:
        self._model = worker.get_model()
        self._hidden: list[torch.Tensor] = []
        self._num_tokens = 0
        execute, forward = worker.execute_model, self._model.forward

        def counting(scheduler_output: Any, *args: object, **kwargs: object) -> object:
            self._num_tokens = scheduler_output.total_num_scheduled_tokens
            return execute(scheduler_output, *args, **kwargs)

        def keeping(*args: object, **kwargs: object) -> object:
            hidden = forward(*args, **kwargs)
            self._hidden.append(hidden[: self._num_tokens].clone())  # a runner may pad its batch
            return hidden

        worker.execute_model, self._model.forward = counting, keeping

    def logits(self, start: int, end: int) -> str:
        """Those after each of these tokens of the only request since the last call, as float32."""
        hidden, self._hidden = self._hidden, []
        with torch.inference_mode():
            logits = self._model.compute_logits(torch.cat(hidden)[start:end])
        if logits is None:  # another rank has them
            return ""
        return base64.b64encode(logits.float().cpu().contiguous().numpy().tobytes()).decode()
