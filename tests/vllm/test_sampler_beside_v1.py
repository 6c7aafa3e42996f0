"""`TorchSampler` beside vLLM's V1 sampler, on random batches."""

import functools
import random

import pytest
import torch
import xgrammar
from torch.testing import assert_close
from vllm import SamplingParams

from support.comparison import compares
from support.releases import release_in
from support.sampling import V1Sampler, by_token, grammar, new_sampler, plain_config, request, step
from vllm_compat import has_field

MODES = ["raw_logprobs", "raw_logits", "processed_logprobs", "processed_logits"]
# Few tokens are likely, so that outputs repeat and meet the penalties and the bad words.
LIKELY = 12
pytestmark = compares("sampler", "sampling parameters", "logprobs", releases="<0.34")


@pytest.fixture(autouse=True)
def quick_and_repeatable(monkeypatch):
    """Where top-p ends among equal logits, vLLM lets an unstable sort decide which stay."""
    monkeypatch.setattr(
        torch.Tensor, "sort", functools.partialmethod(torch.Tensor.sort, stable=True)
    )
    # Some releases hand xgrammar a tensor of rows, which its CPU kernel takes only as a list.
    apply = xgrammar.apply_token_bitmask_inplace

    def with_listed_rows(*args, indices=None, **kwargs):
        rows = None if indices is None else list(map(int, indices))
        apply(*args, indices=rows, **kwargs)

    monkeypatch.setattr(xgrammar, "apply_token_bitmask_inplace", with_listed_rows)
    with torch.compiler.set_stance("force_eager"):
        yield


def random_request(chance, req_id, vocabulary, **fixed):
    def likely(count):
        return chance.choices(range(LIKELY), k=count)

    offered = {
        "top_k": chance.choice([1, 3, 40, vocabulary + 5]),
        "top_p": chance.choice([1e-6, 0.3, 0.8, 0.97]),
        "min_p": chance.choice([0.003, 0.2, 1.0]),
        "presence_penalty": chance.uniform(-2, 2),
        "frequency_penalty": chance.uniform(-2, 2),
        "repetition_penalty": chance.uniform(0.5, 2),
        "logit_bias": {token: chance.uniform(-4, 4) for token in likely(4)},
        "allowed_token_ids": [*likely(8), *chance.sample(range(vocabulary), 20), vocabulary - 1],
        "bad_words": [likely(length) for length in (1, 2, 2, 2, 2, 3)],
        "min_tokens": chance.randrange(8),
        "logprobs": chance.randrange(6),
    }
    options = {name: value for name, value in offered.items() if chance.random() < 0.4}
    options |= {
        "temperature": chance.choice([0, 0.3, 1, 1, 1.9]),
        "seed": chance.randrange(-(2**63), 2**63),
        "stop_token_ids": likely(3),
    }
    return request(req_id, likely(5), likely(chance.randrange(4)), **options | fixed)


def random_logits(count, vocabulary, is_coarse):
    logits = torch.randn(count, vocabulary) * 2
    logits[:, :LIKELY] += 6
    return (logits * 2).round() / 2 if is_coarse else logits  # coarse logits tie, as in bfloat16


def random_grammar(chance, requests, vocabulary):
    constrained = chance.sample(requests, len(requests) // 3)
    allowed = {
        each.req_id: [*chance.sample(range(vocabulary), vocabulary // 2), vocabulary - 1]
        for each in constrained
    }
    return grammar(allowed, vocabulary)


def both(mode, requests, vocabulary, **model):
    return new_sampler(mode, **model), V1Sampler(plain_config(mode, **model), requests, vocabulary)


@pytest.mark.parametrize("mode", MODES)
def test_tokens_logprobs_and_ranks_are_equal(mode):
    for seed, vocabulary in enumerate([50, 512, 1300, 1300]):
        chance, is_coarse = random.Random(f"{mode}{seed}"), seed % 2
        torch.manual_seed(seed)
        requests = [random_request(chance, row, vocabulary) for row in range(40)]
        ours, vllms = both(mode, requests, vocabulary, use_fp64_gumbel=False)
        for _ in range(5):
            logits = random_logits(len(requests), vocabulary, is_coarse)
            mask = random_grammar(chance, requests, vocabulary)
            sampled = step(ours, requests, logits, mask)
            tokens, logprobs = vllms.sample(logits, mask)

            assert sampled.sampled_token_ids == tokens
            assert type(sampled.logprobs.logprobs) is type(logprobs.logprobs)
            for row, each in enumerate(requests):
                if (count := each.data.sampling_params.logprobs) is not None:
                    assert_same_row(sampled.logprobs, logprobs, row, count, is_coarse)


def assert_same_row(ours, vllms, row, count, has_ties):
    values = torch.tensor(vllms.logprobs[row][: count + 1])
    assert_close(torch.tensor(ours.logprobs[row][: count + 1]), values)
    assert ours.sampled_token_ranks[row] == vllms.sampled_token_ranks[row]
    num_certain = 1 if has_ties else int(values.isfinite().sum())  # equals come in any order
    assert list(ours.logprob_token_ids[row][:num_certain]) == list(
        vllms.logprob_token_ids[row][:num_certain]
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_requests_without_a_seed_have_the_same_distribution(dtype):
    chance, vocabulary = random.Random(1), 1300
    torch.manual_seed(1)
    requests = [
        random_request(chance, row, vocabulary, seed=None, logprobs=-1) for row in range(60)
    ]
    logits = random_logits(len(requests), vocabulary, False).to(dtype)
    ours, vllms = both("processed_logprobs", requests, vocabulary)
    sampled = step(ours, requests, logits)
    _, logprobs = vllms.sample(logits, None)
    for row, [token] in enumerate(sampled.sampled_token_ids):
        expected = by_token(logprobs, row)
        assert by_token(sampled.logprobs, row) == pytest.approx(expected, abs=1e-4)
        assert expected[token] > -torch.inf


def test_a_real_vocabulary_gives_the_same_tokens():
    """It takes several batches. A release that has 64-bit noise is asked for it."""
    chance, vocabulary = random.Random(2), 150_000
    torch.manual_seed(2)
    requests = [request(row, seed=row) for row in range(7)]
    requests += [random_request(chance, row, vocabulary) for row in range(7, 12)]
    logits = random_logits(len(requests), vocabulary, False).bfloat16()
    is_fp64 = has_field("vllm.config:ModelConfig", "use_fp64_gumbel")
    ours, vllms = both("raw_logprobs", requests, vocabulary, use_fp64_gumbel=is_fp64)
    assert step(ours, requests, logits).sampled_token_ids == vllms.sample(logits, None)[0]


def test_the_logprobs_of_named_tokens_are_equal(monkeypatch):
    if not has_field(SamplingParams, "logprob_token_ids"):
        with pytest.raises(TypeError, match="logprob_token_ids"):
            request(logprob_token_ids=[3])
        return
    # Where vLLM gathers them with a Triton kernel, it gets the same sum in plain PyTorch.
    monkeypatch.setattr(
        "vllm.v1.sample.sampler.compute_token_logprobs",
        lambda logits, token_ids: logits.log_softmax(dim=-1).gather(-1, token_ids.long()),
        raising=False,
    )
    named = [[7, 3, 40], [9]]
    requests = [
        request(row, seed=row, logprobs=len(ids), logprob_token_ids=ids)
        for row, ids in enumerate(named)
    ]
    logits = random_logits(len(requests), 50, False)
    ours, vllms = both("raw_logprobs", requests, 50)
    sampled = step(ours, requests, logits)
    _, logprobs = vllms.sample(logits, None)
    if release_in(">=0.20,<0.22"):  # for named tokens alone, it counts ranks from 0, not from 1
        logprobs.sampled_token_ranks[:] += 1
    for row, ids in enumerate(named):
        assert_same_row(sampled.logprobs, logprobs, row, len(ids), False)
