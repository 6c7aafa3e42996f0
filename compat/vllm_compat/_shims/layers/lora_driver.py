"""A model runner's share of LoRA."""

import functools
import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from .lora_loading import load_lora_adapter
from .lora_refusals import refuse_extra_vocabulary, refuse_unused_weights
from .specs import LORA_DRIVER, LORA_MIXIN

if TYPE_CHECKING:
    import torch

_NO_ADAPTER = 0


class LoRADriver:
    """Gives each token its request's adapter, with vLLM's own manager. Without LoRA it is idle.

    Use it to serve adapters from a runner of your own, in place of `LoRAModelRunnerMixin`, which
    needs the input batch of a GPU runner. The platform must name a punica wrapper, such as
    `TorchPunicaWrapper`.

        class MyRunner:
            def __init__(self, vllm_config, model):
                self.model = model
                self.lora = LoRADriver(vllm_config=vllm_config, model=model, device="cpu")

            def run(self, requests, last_rows):
                self.lora.activate(requests=requests)
                hidden = run_model(self.model, requests)
                return self.lora.compute_logits(hidden_states=hidden, rows=last_rows)
    """

    def __init__(self, *, vllm_config: Any, model: Any, device: Any) -> None:
        """Puts LoRA layers into the loaded model. Call it under `set_current_vllm_config`."""
        self._model = model
        self._mixin: Any = None
        self._paths: dict[int, str] = {}
        self._token_adapters: tuple[int, ...] = ()
        if vllm_config.lora_config is None:
            return
        import torch

        self._forgets_moves = LORA_DRIVER.found() in ("extra_vocabulary", "stale_slots")
        LORA_DRIVER.check(vllm_config.lora_config)
        _refuse_other_batches(vllm_config)
        _pin_only_where_the_platform_can()
        self._vocabulary_size = vllm_config.model_config.get_vocab_size()
        self._mixin = resolve(LORA_MIXIN)()
        self._mixin.load_lora_model(model, vllm_config, torch.device(device))
        self._manager = self._mixin.lora_manager
        self._manager._load_adapter = self._load
        self._slots = self._manager._adapter_manager
        self._mapping = resolve("vllm.lora.layers:LoRAMapping")
        logits_layer = resolve("vllm.lora.layers:LogitsProcessorWithLoRA")
        self._adapts_logits = any(isinstance(each, logits_layer) for each in model.modules())

    def activate(self, *, requests: Sequence[Any], num_tokens: int = 0) -> None:
        """Call it before each forward pass, with `RequestTracker`'s requests in the batch's order.

        It loads their adapters, and evicts the least recently used. `num_tokens` is the size of a
        batch that ends in padding, or of a warm-up, which has no requests.
        """
        if self._mixin is None:
            return
        needed: dict[tuple[int, str], Any] = {}  # before 0.34 a set would compare only their names
        tokens: list[int] = []
        for request in requests:
            adapter, lora_id = request.data.lora_request, _NO_ADAPTER
            if adapter is not None:
                lora_id = adapter.lora_int_id
                needed[lora_id, adapter.lora_path] = adapter
            tokens += [lora_id] * request.num_scheduled_tokens
        self._give_slots(list(needed.values()))
        # The wrapper has room for one run of tokens for each request, so padding joins the last.
        tokens += [tokens[-1] if tokens else _NO_ADAPTER] * (num_tokens - len(tokens))
        self._token_adapters = tuple(tokens)
        if self._forgets_moves:  # it would keep an equal mapping's slots, though adapters moved
            self._slots._last_mapping = None
        self._map(())

    def compute_logits(
        self, *, hidden_states: "torch.Tensor", rows: "torch.Tensor | slice"
    ) -> "torch.Tensor":
        """The model's logits for these rows of the step's tokens, each under its own adapter."""
        if self._mixin is None:
            return self._model.compute_logits(hidden_states[rows])
        if self._adapts_logits:
            import torch

            adapters = torch.tensor(self._token_adapters, device=hidden_states.device)
            self._map(tuple(adapters[rows].tolist()))
        logits = self._model.compute_logits(hidden_states[rows])
        # Before 0.12 they have room for an adapter's own tokens. Some ranks get none.
        return None if logits is None else logits[:, : self._vocabulary_size]

    def add_lora(self, *, lora_request: Any) -> bool:
        """For the worker's method of this name."""
        is_added = bool(self._enabled().add_lora(lora_request))
        path = self._paths[lora_request.lora_int_id]
        if path != lora_request.lora_path:
            raise _shared_id(lora_request, path)
        return is_added

    def remove_lora(self, *, lora_id: int) -> bool:
        """For the worker's method of this name."""
        return bool(self._enabled().remove_lora(lora_id))

    def pin_lora(self, *, lora_id: int) -> bool:
        """For the worker's method of this name."""
        return bool(self._enabled().pin_lora(lora_id))

    def list_loras(self) -> set[int]:
        """For the worker's method of this name."""
        return set(self._enabled().list_loras())

    def _enabled(self) -> Any:
        if self._mixin is None:
            raise UsageError("This engine has no LoRA. Start it with enable_lora.")
        return self._mixin

    def _give_slots(self, adapters: list[Any]) -> None:
        """Those that have one go first, so that a newcomer evicts none of them."""
        adapters.sort(key=lambda each: each.lora_int_id not in self._slots.lora_index_to_id)
        for each in adapters:
            self.add_lora(lora_request=each)
        for each in adapters:
            if self._paths[each.lora_int_id] != each.lora_path:
                raise _shared_id(each, self._paths[each.lora_int_id])
            if each.lora_int_id not in self._slots.lora_index_to_id:
                raise UsageError(
                    f"No slot is left for the adapter {each.lora_name}. vLLM's scheduler doesn't "
                    "count those of pinned adapters: raise max_loras, or pin fewer."
                )

    def _load(self, lora_request: Any) -> Any:
        refuse_extra_vocabulary(lora_request)
        adapter = load_lora_adapter(manager=self._manager, lora_request=lora_request)
        refuse_unused_weights(lora_request, adapter, self._slots)
        self._paths[lora_request.lora_int_id] = lora_request.lora_path
        return adapter

    def _map(self, logits_adapters: tuple[int, ...]) -> None:
        mapping = self._mapping(self._token_adapters, logits_adapters, is_prefill=True)
        self._slots.set_adapter_mapping(mapping)


def _shared_id(lora_request: Any, path: str) -> UsageError:
    return UsageError(
        f"The adapter {lora_request.lora_name} has the ID {lora_request.lora_int_id}, under which "
        f"vLLM would serve the one in {path}. Give each adapter an ID of its own."
    )


def _pin_only_where_the_platform_can() -> None:
    """In 0.22 and 0.23, vLLM pins each step's mapping without asking the platform."""
    utils = resolve("vllm.lora.punica_wrapper.utils")
    copy = getattr(utils, "async_tensor_h2d", None)
    if copy is None or resolve("vllm.platforms:current_platform").is_pin_memory_available():
        return
    pinning = inspect.signature(copy).parameters.get("pin_memory")
    if pinning is not None and pinning.default is True:
        utils.async_tensor_h2d = functools.partial(copy, pin_memory=False)


def _refuse_other_batches(vllm_config: Any) -> None:
    features = {
        "pooling models": vllm_config.model_config.runner_type == "pooling",
        "pipeline parallelism": vllm_config.parallel_config.pipeline_parallel_size > 1,
    }
    for feature, is_used in features.items():
        if is_used:
            raise UnsupportedError(f"LoRADriver doesn't support LoRA with {feature}.")
