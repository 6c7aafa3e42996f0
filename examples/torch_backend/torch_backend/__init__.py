"""The entry points. vLLM may load them while it is half imported, so this imports none of it."""

from vllm_compat import set_model_runner_policy


def platform_name() -> str:
    """vLLM swallows this function's exceptions, so nothing that can fail belongs here."""
    return "torch_backend.platform.TorchPlatform"


def set_up() -> None:
    """Runs once in each of vLLM's processes, before any config exists. An exception stops it."""
    # The runner is this backend's own, so no model gains from V2's way of scheduling.
    set_model_runner_policy(architectures=[])
