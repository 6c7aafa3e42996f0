"""A decoder with a gate on each attention head, and with scaled residual branches."""

from collections.abc import Iterable

import torch
from torch import nn
from vllm.config import VllmConfig
from vllm.model_executor.layers.attention import Attention
from vllm.model_executor.layers.layernorm import RMSNorm
from vllm.model_executor.layers.linear import (
    ColumnParallelLinear,
    QKVParallelLinear,
    RowParallelLinear,
)
from vllm.model_executor.layers.logits_processor import LogitsProcessor
from vllm.model_executor.layers.rotary_embedding import get_rope
from vllm.model_executor.layers.vocab_parallel_embedding import (
    ParallelLMHead,
    VocabParallelEmbedding,
)
from vllm.model_executor.model_loader.weight_utils import default_weight_loader
from vllm.model_executor.models.qwen2 import Qwen2MLP
from vllm.sequence import IntermediateTensors

# vLLM's layer, the checkpoint's layer, and which part of the first the second is.
STACKED = [
    (".qkv_proj", ".q_proj", "q"),
    (".qkv_proj", ".k_proj", "k"),
    (".qkv_proj", ".v_proj", "v"),
    (".gate_up_proj", ".gate_proj", 0),
    (".gate_up_proj", ".up_proj", 1),
]


class PebbleAttention(nn.Module):
    def __init__(self, vllm_config: VllmConfig, prefix: str) -> None:
        super().__init__()
        config = vllm_config.model_config.hf_config
        width, heads, size = config.hidden_size, config.num_attention_heads, config.head_dim
        self.qkv_proj = QKVParallelLinear(
            width, size, heads, config.num_key_value_heads, prefix=f"{prefix}.qkv_proj"
        )
        self.head_gate = ColumnParallelLinear(width, heads, prefix=f"{prefix}.head_gate")
        self.o_proj = RowParallelLinear(heads * size, width, bias=False, prefix=f"{prefix}.o_proj")
        self.rotary_emb = get_rope(
            size,
            max_position=config.max_position_embeddings,
            rope_parameters={"rope_type": "default", "rope_theta": config.rope_base},
        )
        own_heads, own_kv_heads = self.qkv_proj.num_heads, self.qkv_proj.num_kv_heads
        self.sizes = [own_heads * size, own_kv_heads * size, own_kv_heads * size]
        self.attn = Attention(
            own_heads,
            size,
            scale=size**-0.5,
            num_kv_heads=own_kv_heads,
            cache_config=vllm_config.cache_config,
            prefix=f"{prefix}.attn",
        )

    def forward(self, positions: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        query, key, value = self.qkv_proj(hidden)[0].split(self.sizes, dim=-1)
        query, key = self.rotary_emb(positions, query, key)
        gates = self.head_gate(hidden)[0].sigmoid()
        by_head = self.attn(query, key, value).view(*gates.shape, -1)
        return self.o_proj((by_head * gates[..., None]).flatten(-2))[0]


class PebbleLayer(nn.Module):
    def __init__(self, vllm_config: VllmConfig, prefix: str) -> None:
        super().__init__()
        config = vllm_config.model_config.hf_config
        self.residual_scale = config.residual_scale
        self.attn_norm = RMSNorm(config.hidden_size, eps=config.rms_norm_eps)
        self.self_attn = PebbleAttention(vllm_config, f"{prefix}.self_attn")
        self.mlp_norm = RMSNorm(config.hidden_size, eps=config.rms_norm_eps)
        self.mlp = Qwen2MLP(
            config.hidden_size, config.intermediate_size, "silu", prefix=f"{prefix}.mlp"
        )

    def forward(self, positions: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        hidden = hidden + self.residual_scale * self.self_attn(positions, self.attn_norm(hidden))
        return hidden + self.residual_scale * self.mlp(self.mlp_norm(hidden))


class PebbleForCausalLM(nn.Module):
    def __init__(self, *, vllm_config: VllmConfig, prefix: str = "") -> None:
        super().__init__()
        config = vllm_config.model_config.hf_config
        self.embed_tokens = VocabParallelEmbedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList(
            PebbleLayer(vllm_config, f"layers.{index}") for index in range(config.num_hidden_layers)
        )
        self.norm = RMSNorm(config.hidden_size, eps=config.rms_norm_eps)
        self.lm_head = ParallelLMHead(config.vocab_size, config.hidden_size)
        self.logits_processor = LogitsProcessor(config.vocab_size)

    def embed_input_ids(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.embed_tokens(input_ids)

    def forward(
        self,
        input_ids: torch.Tensor,
        positions: torch.Tensor,
        intermediate_tensors: IntermediateTensors | None = None,
        inputs_embeds: torch.Tensor | None = None,
    ) -> torch.Tensor:
        hidden = self.embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds
        for layer in self.layers:
            hidden = layer(positions, hidden)
        return self.norm(hidden)

    def compute_logits(self, hidden_states: torch.Tensor) -> torch.Tensor | None:
        return self.logits_processor(self.lm_head, hidden_states)

    def load_weights(self, weights: Iterable[tuple[str, torch.Tensor]]) -> set[str]:
        parameters, loaded = dict(self.named_parameters()), set()
        for name, weight in weights:
            for whole, part, shard in STACKED:
                if part in name:
                    name = name.replace(part, whole)
                    parameters[name].weight_loader(parameters[name], weight, shard)
                    break
            else:
                if name.endswith("norm.weight"):
                    default_weight_loader(parameters[name], weight)
                else:
                    parameters[name].weight_loader(parameters[name], weight)
            loaded.add(name)
        return loaded
