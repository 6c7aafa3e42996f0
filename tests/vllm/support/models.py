"""Tiny random models, and what transformers generates with them."""

import json
import random

import torch
import transformers

from vllm_compat._tools.verify.models import make_tokenizer

VOCABULARY = 256
NEW_TOKENS = 24
SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "initializer_range": 0.2,  # wide enough that the next token depends on the whole context
    "tie_word_embeddings": False,
}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
CONFIGS = {
    "llama": lambda: transformers.LlamaConfig(**SIZES),
    "qwen3": lambda: transformers.Qwen3Config(**SIZES, head_dim=16),
    "qwen2_moe": lambda: transformers.Qwen2MoeConfig(
        **SIZES, **EXPERTS, shared_expert_intermediate_size=48
    ),
    "qwen3_moe": lambda: transformers.Qwen3MoeConfig(
        **SIZES, **EXPERTS, head_dim=16, norm_topk_prob=True
    ),
}


def prompts():
    """Three prompts longer than a step's 32 tokens. The last shares two blocks with the first."""
    generator = random.Random(0)
    first, second, tail = (generator.choices(range(3, VOCABULARY), k=n) for n in (45, 41, 7))
    return [first, second, first[:36] + tail]


class TinyModels:
    def __init__(self, folder):
        self.folder = folder

    def path(self, name):
        folder = self.folder / name
        if not (folder / "expected.json").exists():
            torch.manual_seed(0)
            model = transformers.AutoModelForCausalLM.from_config(CONFIGS[name]()).eval()
            model.save_pretrained(folder)
            expected = [_greedy(model, prompt) for prompt in prompts()]
            (folder / "expected.json").write_text(json.dumps(expected))
        return str(folder)

    def expected(self, name):
        self.path(name)
        return json.loads((self.folder / name / "expected.json").read_text())

    def reference(self, name):
        """A function from tokens to transformers' logits at each of them."""
        model = transformers.AutoModelForCausalLM.from_pretrained(self.path(name)).eval()
        return torch.inference_mode()(lambda tokens: model(torch.tensor([tokens])).logits[0])

    def tokenizer_path(self):
        """Token 0 ends a text. The others are printable ASCII, so that they can spell JSON."""
        folder = self.folder / "tokenizer"
        if not folder.exists():
            make_tokenizer().save_pretrained(folder)
        return str(folder)


@torch.inference_mode()
def _greedy(model, prompt):
    tokens = list(prompt)
    for _ in range(NEW_TOKENS):
        tokens.append(model(torch.tensor([tokens])).logits[0, -1].argmax().item())
    return tokens[len(prompt) :]
