"""The device variants. Real hardware would be asked; here a variable pretends."""

import os

from vllm_compat import Devices

DEVICES = Devices(
    "full", "lite", "plain", detect=lambda: os.environ.get("TORCH_BACKEND_DEVICE", "full")
)
IS_LITE = DEVICES.gate("lite")
"""A small device, with few kernels and only all-gather between ranks."""
IS_PLAIN = DEVICES.gate("plain")
"""A device with no kernels, where vLLM's PyTorch code runs as it is. `verify --host` uses it."""
