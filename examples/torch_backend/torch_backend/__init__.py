"""The entry point. vLLM calls it while it is still being imported, so it imports nothing."""


def platform_name() -> str:
    return "torch_backend.platform.TorchPlatform"
