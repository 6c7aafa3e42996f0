"""The device variants. Real hardware would be asked; here a variable pretends."""

import os

from vllm_compat import Devices

DEVICES = Devices("full", "lite", detect=lambda: os.environ.get("TORCH_BACKEND_DEVICE", "full"))
IS_LITE = DEVICES.gate("lite")
"""A small device, with few kernels and only all-gather between ranks."""
