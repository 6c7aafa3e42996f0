# The class never becomes vLLM's current_platform.
# run: check . --vllm 0.30.0
"""A Platform subclass serves as a placeholder only. vLLM is never given it."""
from vllm.platforms.interface import Platform
from vllm.utils.torch_utils import set_random_seed


class NoDevice(Platform):  # abstract-method >=0.30.0
    device_type = "cpu"


PLACEHOLDER = NoDevice()


def start():
    set_random_seed(0)  # goes to vLLM's own current_platform
