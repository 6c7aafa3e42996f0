"""With drafts, `TorchSampler` and the example backend give what they give without."""

import random
from types import SimpleNamespace

import numpy
import pytest
import torch
from vllm import SamplingParams
from vllm.sampling_params import StructuredOutputsParams

from support.comparison import compares
from support.engine import Events, start
from support.models import NEW_TOKENS, prompts
from support.releases import IS_THOROUGH, release_in
from support.sampling import grammar, new_sampler, plain_config, request, step
from vllm_compat import TorchSampler, UnsupportedError, UsageError

VOCABULARY, LENGTH, MOST_DRAFTS = 12, 30, 3
NGRAM = {
    "method": "ngram",
    "num_speculative_tokens": MOST_DRAFTS,
    "prompt_lookup_min": 1,
    "prompt_lookup_max": 2,
}


def drafting_sampler(**settings):
    config = plain_config()
    config.speculative_config = SimpleNamespace(num_speculative_tokens=MOST_DRAFTS, **settings)
    return TorchSampler(vllm_config=config, verifies_drafts=True)


def step_with_drafts(sampler, requests, drafts, logits, grammar_output=None):
    for each, own in zip(requests, drafts, strict=True):
        each.num_computed_tokens, each.num_scheduled_tokens = len(each.token_ids) - 1, 1 + len(own)
        each.draft_token_ids = own
    return sampler.sample(requests=requests, logits=logits, grammar_output=grammar_output)


def varied_requests():
    options = [
        {"temperature": 0},
        {"temperature": 0, "frequency_penalty": 0.7, "repetition_penalty": 1.3, "logprobs": 2},
        {"seed": 1, "top_p": 0.8, "presence_penalty": 1},
        {"seed": 2, "temperature": 1.5, "top_k": 4, "logprobs": 0},
        {"seed": 3, "min_tokens": 9, "stop_token_ids": [1, 2], "bad_words": [[3, 4], [5, 5]]},
    ]
    return [request(n, prompt=[n], **each) for n, each in enumerate(options)]


def reported(logprobs, place, count):
    """The chosen tokens' logprobs, cut out as the scheduler cuts them."""
    if release_in("<0.12"):
        return [row[0] for row in logprobs.slice(place, place + 1).logprobs]
    return [row[0] for row in logprobs.slice_request(place, count).logprobs]


def test_any_drafts_leave_the_tokens_and_the_logprobs_as_they_are():
    table = torch.randn(VOCABULARY, VOCABULARY, generator=torch.Generator().manual_seed(0)) * 2
    plain, sampler, expected = varied_requests(), new_sampler(), {1: [], 3: []}
    for _ in range(LENGTH * (1 + MOST_DRAFTS)):
        sampled = step(sampler, plain, table[[each.token_ids[-1] for each in plain]])
        for place, values in expected.items():
            values += reported(sampled.logprobs, place, 1)

    requests, sampler, told = varied_requests(), drafting_sampler(), {1: [], 3: []}
    chance, counts = random.Random(0), set()
    for _ in range(LENGTH):
        drafts, inputs = [], []
        for each, known in zip(requests, plain, strict=True):
            right = known.token_ids[len(each.token_ids) :][: chance.randint(0, MOST_DRAFTS)]
            drafts.append([chance.choice([token] * 6 + [0, -1]) for token in right])
            inputs += [each.token_ids[-1], *drafts[-1]]
        sampled = step_with_drafts(sampler, requests, drafts, table[inputs])
        counts.update(map(len, sampled.sampled_token_ids))
        for place, values in told.items():
            values += reported(sampled.logprobs, place, len(sampled.sampled_token_ids[place]))

    assert counts == {1, 2, 3, 4}
    for each, known in zip(requests, plain, strict=True):
        assert each.token_ids == known.token_ids[: len(each.token_ids)]
    for place, values in told.items():
        assert values == pytest.approx(expected[place][: len(requests[place].token_ids) - 1])


@pytest.mark.parametrize(
    ("allowed", "acceptable", "expected"),
    [
        ([1, 2, 3, 4, 5], None, [[1, 2], [3, 4, 5]]),
        ([1, 2, 0, 0, 3, 4, 5, 0], None, [[1, 2], [3, 4, 5]]),
        ([1, 2, 3, 6, 5], None, [[1, 2], [3, 6]]),
        ([1, 2, 3, 4, 5], [0, 1], [[1], [3, 4]]),
    ],
    ids=["end to end", "in rows of one width", "a draft is forbidden", "some aren't acceptable"],
)
def test_each_draft_has_its_own_row_of_the_grammars_mask(allowed, acceptable, expected):
    masks = grammar({row: [token] for row, token in enumerate(allowed)}, VOCABULARY)
    masks.structured_output_request_ids, masks.num_acceptable_drafts = ["a", "b"], acceptable
    requests, logits = [request("a"), request("b")], torch.zeros(5, VOCABULARY)
    sampled = step_with_drafts(drafting_sampler(), requests, [[1], [3, 4]], logits, masks)
    assert sampled.sampled_token_ids == expected


def test_what_cannot_be_verified_is_refused():
    with pytest.raises(UnsupportedError, match="rejection_sample_method synthetic"):
        drafting_sampler(rejection_sample_method="synthetic")
    with pytest.raises(UsageError, match="1 requests and their 2 drafts"):
        step_with_drafts(drafting_sampler(), [request()], [[1, 2]], torch.zeros(1, VOCABULARY))
    masks = grammar({"a": [1]}, VOCABULARY)
    masks.grammar_bitmask = numpy.tile(masks.grammar_bitmask, (2, 1))
    with pytest.raises(UnsupportedError, match="the mask of structured output"):
        step_with_drafts(drafting_sampler(), [request()], [[1, 2]], torch.zeros(3, 4), masks)


def answers(llm):
    """Few tokens are allowed, so that the answers repeat themselves."""
    common = {"max_tokens": NEW_TOKENS, "ignore_eos": True}
    few = {**common, "allowed_token_ids": [11, 12, 13]}
    digits = StructuredOutputsParams(regex="([01]a[bc]){20}")
    params = [
        SamplingParams(**few, temperature=0, logprobs=1),
        SamplingParams(**few, seed=1, frequency_penalty=0.3),
        SamplingParams(**common, temperature=0, structured_outputs=digits),
        SamplingParams(**common, seed=2, structured_outputs=digits),
        SamplingParams(**few, seed=3, stop=["jj", "kk", "ll"]),
        SamplingParams(**few, temperature=0),
    ]
    inputs = [{"prompt_token_ids": prompt} for prompt in prompts() * 2]
    outputs = [each.outputs[0] for each in llm.generate(inputs, params, use_tqdm=False)]
    logprobs = [row[token].logprob for token, row in zip(*_scored(outputs[0]), strict=True)]
    return [each.text for each in outputs], logprobs


def _scored(output):
    return output.token_ids, output.logprobs


SCHEDULING = [pytest.param(False, marks=compares("sampler", "drafts"))]
if IS_THOROUGH:  # before 0.34, vLLM keeps ngram from an asynchronous scheduler
    ASYNC = compares("sampler", "drafts under asynchronous scheduling", releases=">=0.34")
    SCHEDULING.append(pytest.param(True, marks=ASYNC))


@pytest.mark.parametrize("is_async", SCHEDULING)
def test_the_example_answers_with_ngram_drafts_as_without(models, tmp_path, is_async):
    events, model = Events(tmp_path), models.path("qwen3")
    settings = {"tokenizer": models.tokenizer_path(), "skip_tokenizer_init": False}
    plain = start(model, **settings, async_scheduling=False)
    expected_texts, expected_logprobs = answers(plain)
    plain.llm_engine.engine_core.shutdown()

    texts, logprobs = answers(
        start(
            model,
            **settings,
            async_scheduling=is_async,
            speculative_config=NGRAM,
            worker_cls="support.drafts.DraftCountingWorker",
        )
    )
    assert texts == expected_texts
    assert logprobs == pytest.approx(expected_logprobs, abs=1e-3)
    steps = events.of("drafts")
    for has_grammar in (False, True):
        own = [each for each in steps if each["has_grammar"] == has_grammar]
        assert any(each["accepted"] for each in own)
        assert any(each["accepted"] < each["proposed"] for each in own)
    assert any(each["status"] == "resumed" for each in steps)
