"""What a platform without an accelerator does to torch."""


def tolerate_missing_accelerator() -> None:
    """Make torch's cache-emptying calls do nothing where torch has no accelerator.

    Use it at the top of your platform's module, if torch doesn't know your device. vLLM makes these
    calls in every process, on load and shutdown, and a CPU build of torch raises.

        tolerate_missing_accelerator()
    """
    import torch

    if not torch.accelerator.is_available():
        torch.accelerator.empty_cache = torch.accelerator.empty_host_cache = lambda: None
