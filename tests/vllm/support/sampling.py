"""Drive `TorchSampler` without an engine."""

import runpy
from types import SimpleNamespace

import numpy
import torch
from vllm import SamplingParams

from vllm_compat import TorchSampler

from .docs import ROOT

_V1 = runpy.run_path(str(ROOT / "benchmarks/v1_sampler.py"))
V1Sampler, tracked = _V1["V1Sampler"], _V1["tracked"]


def plain_config(mode="raw_logprobs", **model):
    """All that a sampler reads. A real config takes a second to build."""
    settings = {"logprobs_mode": mode, "logits_processors": None, "seed": 0, **model}
    return SimpleNamespace(
        model_config=SimpleNamespace(**settings),
        scheduler_config=SimpleNamespace(async_scheduling=False, max_num_seqs=64),
        speculative_config=None,
        reasoning_config=None,
    )


def new_sampler(mode="raw_logprobs", **model):
    return TorchSampler(vllm_config=plain_config(mode, **model))


def request(req_id="a", prompt=(0,), outputs=(), bad_words=None, **options):
    params = SamplingParams(**{"max_tokens": 100, **options})
    params._bad_words_token_ids = bad_words  # as vLLM's front end does, with the tokenizer
    return tracked(str(req_id), params, list(prompt), list(outputs))


def grammar(allowed, vocabulary):
    """A `GrammarOutput`, from each request's allowed tokens."""
    masks = numpy.zeros((len(allowed), -(-vocabulary // 32)), dtype="uint32")
    for row, tokens in enumerate(allowed.values()):
        for token in tokens:
            masks[row, token // 32] |= 1 << token % 32
    return SimpleNamespace(
        structured_output_request_ids=list(allowed), grammar_bitmask=masks.view("int32")
    )


def step(sampler, requests, logits, grammar_output=None, **options):
    """One row of logits serves every request."""
    logits = torch.as_tensor(logits).expand(len(requests), -1)
    sampled = sampler.sample(
        requests=requests, logits=logits, grammar_output=grammar_output, **options
    )
    for each in requests:
        each.num_computed_tokens += each.num_scheduled_tokens
        each.num_scheduled_tokens, each.status = 1, "running"
    return sampled


def by_token(logprobs, row):
    pairs = zip(logprobs.logprob_token_ids[row], logprobs.logprobs[row], strict=True)
    return {int(token): float(value) for token, value in pairs}
