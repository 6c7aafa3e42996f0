"""The model runner: turns one step's requests into a batch, runs it, and picks the next tokens."""

from typing import Any

import torch
from vllm.config import VllmConfig, set_current_vllm_config
from vllm.forward_context import set_forward_context
from vllm.model_executor.model_loader import get_model

from vllm_compat import (
    KVConnectorDriver,
    LoRADriver,
    SampledStep,
    TorchSampler,
    TrackedRequest,
    bind_kv_cache,
    kv_cache_layers,
)

from .attention import Sequence, TorchAttentionMetadata
from .speculation import rows_to_sample


class TorchModelRunner:
    def __init__(self, vllm_config: VllmConfig) -> None:
        self.vllm_config = vllm_config
        self.sampler = TorchSampler(vllm_config=vllm_config, verifies_drafts=True)
        with set_current_vllm_config(vllm_config):
            self.model = get_model(vllm_config=vllm_config)
            self.lora = LoRADriver(vllm_config=vllm_config, model=self.model, device="cpu")

    def allocate_kv_cache(self, num_blocks: int, connector: KVConnectorDriver) -> None:
        self.connector, caches = connector, {}
        self.block_size = self.vllm_config.cache_config.block_size
        self.layers = kv_cache_layers(vllm_config=self.vllm_config)
        for name, layer in self.layers.items():
            shape = (2, num_blocks, self.block_size, layer.num_kv_heads, layer.head_size)
            caches[name] = torch.zeros(shape, dtype=self.vllm_config.model_config.dtype)
            bind_kv_cache(layer=layer, cache=caches[name])
        connector.register(kv_caches=caches)

    def warm_up(self) -> None:
        """Run one token, in block 0, which vLLM gives to no request."""
        self.lora.activate(requests=[], num_tokens=1)
        slot = torch.tensor([0])
        self._run([0], slot, TorchAttentionMetadata([Sequence(slice(0, 1), slot)], slot))

    def forward(self, requests: list[TrackedRequest], **inputs: Any) -> torch.Tensor:
        """The hidden state of each scheduled token, in the order of the requests."""
        self.lora.activate(requests=requests)
        token_ids: list[int] = []
        positions, new_slots, sequences = [], [], []
        for request in requests:
            start = request.num_computed_tokens
            context = torch.arange(start + request.num_scheduled_tokens)
            blocks = torch.tensor(request.block_ids[0])[context // self.block_size]
            slots = blocks * self.block_size + context % self.block_size
            first_row = len(token_ids)
            token_ids += request.scheduled_token_ids
            sequences.append(Sequence(rows=slice(first_row, len(token_ids)), slots=slots))
            positions.append(context[start:])
            new_slots.append(slots[start:])

        metadata = TorchAttentionMetadata(sequences, torch.cat(new_slots))
        return self._run(token_ids, torch.cat(positions), metadata, **inputs)

    @torch.inference_mode()
    def sample(
        self, requests: list[TrackedRequest], hidden: torch.Tensor, grammar_output: Any
    ) -> SampledStep:
        last_rows = rows_to_sample(requests)
        return self.sampler.sample(
            requests=requests,
            logits=self.lora.compute_logits(hidden_states=hidden, rows=last_rows),
            grammar_output=grammar_output,
            prompt_logits=lambda rows: self.lora.compute_logits(hidden_states=hidden, rows=rows),
        )

    def _run(
        self,
        token_ids: list[int],
        positions: torch.Tensor,
        metadata: TorchAttentionMetadata,
        **inputs: Any,
    ) -> torch.Tensor:
        layers = self.vllm_config.compilation_config.static_forward_context  # with a cache or not
        per_layer = dict.fromkeys(layers, metadata)
        context = set_forward_context(per_layer, self.vllm_config, num_tokens=len(token_ids))
        with torch.inference_mode(), context, self.connector.forward():
            return self.model(input_ids=torch.tensor(token_ids), positions=positions, **inputs)
