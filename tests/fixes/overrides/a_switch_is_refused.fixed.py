# check: >=0.11 --unsafe-fixes
# breaks: >=0.19
import pytest
from vllm.v1.worker.worker_base import WorkerBase

from vllm_compat import has_parameter


class Worker(WorkerBase):
    def load_model(self, load_dummy_weights=False):
        """Loads it."""
        if load_dummy_weights:
            raise NotImplementedError("load_dummy_weights is not supported.")
        return "loaded"


load = getattr(object.__new__(Worker), "load_" + "model")
if has_parameter(WorkerBase.load_model, "load_dummy_weights"):
    assert load(load_dummy_weights=False) == "loaded"
    with pytest.raises(NotImplementedError, match="load_dummy_weights"):
        load(load_dummy_weights=True)
