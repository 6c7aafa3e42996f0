# A function that raises on this release runs first.
# run: check . --vllm 0.24.0
"""A function that raises on old releases is called before the new API is touched."""
import inspect

from vllm.distributed.weight_transfer.base import WeightTransferEngine


def insist_on_new_engine_api():
    if "device" not in inspect.signature(WeightTransferEngine.__init__).parameters:
        raise RuntimeError("this option needs a newer vLLM")


def device_of(engine: WeightTransferEngine):
    insist_on_new_engine_api()
    return engine.device  # missing-attribute >=0.24.0
