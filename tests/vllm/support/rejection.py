"""Speculative tokens, taken through vLLM's own rejection sampler."""

import dataclasses
import importlib

import torch

from .releases import release_in

LOGITS = torch.randn(5, 12, generator=torch.Generator().manual_seed(0))
DRAFT_ROWS, BONUS_ROWS = [0, 1, 3], [2, 4]
RESULT = torch.tensor([[1, 2, 3], [4, 5, -1]], dtype=torch.int32)


def sample(*, is_greedy, **options):
    """Two requests with two drafts and one, through vLLM's own sampler."""
    from vllm.v1.sample.logits_processor import LogitsProcessors
    from vllm.v1.sample.metadata import SamplingMetadata
    from vllm.v1.sample.sampler import Sampler
    from vllm.v1.spec_decode.metadata import SpecDecodeMetadata

    module = importlib.import_module("vllm.v1.sample.rejection_sampler")
    # In place of a Triton kernel.
    module.expand_batch_to_tokens = lambda x, *_, **__: x.repeat_interleave(torch.tensor([2, 1]))
    drafts = SpecDecodeMetadata.make_dummy([[1, 2], [4]], torch.device("cpu"))
    drafts.target_logits_indices = torch.tensor(DRAFT_ROWS)
    drafts.bonus_logits_indices = torch.tensor(BONUS_ROWS)
    required = [f for f in dataclasses.fields(SamplingMetadata) if f.default is dataclasses.MISSING]
    settings = {
        **dict.fromkeys(field.name for field in required),
        "temperature": None if is_greedy else torch.tensor([0.5, 2.0]),
        "top_k": None if is_greedy else torch.tensor([3, 5]),
        "all_greedy": is_greedy,
        "all_random": not is_greedy,
        "no_penalties": True,
        "generators": {},
        "output_token_ids": [[], []],
        "logitsprocs": LogitsProcessors(),
    }
    metadata = SamplingMetadata(**settings)
    if release_in("==0.11.0"):
        bonus = torch.zeros(2, 1, dtype=torch.int32)
        return module.RejectionSampler()(drafts, None, LOGITS[DRAFT_ROWS], bonus, metadata)
    sampler = module.RejectionSampler(Sampler())
    vars(sampler).update(options)
    return sampler(drafts, None, LOGITS.clone(), metadata).sampled_token_ids
