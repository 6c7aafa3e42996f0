"""vLLM's punica wrapper in plain PyTorch, mended for the tokens that have no adapter."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..._bridges.resolving import resolve
from .specs import LORA_DRIVER, PUNICA

if TYPE_CHECKING:
    import torch
    from vllm.lora.punica_wrapper.punica_cpu import PunicaWrapperCPU as _Upstream
else:
    _Upstream = resolve(PUNICA)


class TorchPunicaWrapper(_Upstream):
    """vLLM's `PunicaWrapperCPU`, which needs no kernel, made right for every batch.

    Name it, or your subclass, in the platform's `get_punica_wrapper`, in place of vLLM's class.
    Before 0.33 that one gives a request without an adapter the adapter in the last slot.

        class MyPlatform(Platform):
            @classmethod
            def get_punica_wrapper(cls):
                return "vllm_compat.TorchPunicaWrapper"
    """

    def add_expand(self, y: "torch.Tensor", *args: Any, **kwargs: Any) -> None:
        """vLLM's method, with this release's arguments."""
        with _sparing(y, self.token_lora_indices):
            super().add_expand(y, *args, **kwargs)

    def add_lora_embedding(self, y: "torch.Tensor", *args: Any, **kwargs: Any) -> None:
        """vLLM's method, with this release's arguments."""
        with _sparing(y, self.token_lora_indices):
            super().add_lora_embedding(y, *args, **kwargs)

    def add_lora_logits(self, y: "torch.Tensor", *args: Any, **kwargs: Any) -> None:
        """vLLM's method, with this release's arguments."""
        with _sparing(y, self.sampler_indices):
            super().add_lora_logits(y, *args, **kwargs)


@contextlib.contextmanager
def _sparing(output: "torch.Tensor", slots: "torch.Tensor") -> Iterator[None]:
    """Put back the rows whose slot is -1, which vLLM's ops take for an index from the end."""
    if LORA_DRIVER.found() == "sound":
        yield
        return
    rows, is_spared = output.view(-1, output.shape[-1]), slots < 0
    kept = rows[is_spared]
    yield
    rows[is_spared] = kept
