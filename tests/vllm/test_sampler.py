"""`TorchSampler` by known values, and what it refuses."""

import contextlib
import dataclasses
import logging
import math
from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from torch.testing import assert_close
from vllm import PoolingParams, SamplingParams
from vllm.sampling_params import StructuredOutputsParams

from support.comparison import compares
from support.engine import make_config
from support.kinds import model_folder, refuse_nothing
from support.releases import release_in
from support.sampling import by_token, grammar, new_sampler, plain_config, request, step
from support.unknown import FIELD, add_unknown_field, newer_class, refuses_unknown
from vllm_compat import (
    TorchSampler,
    UnsupportedError,
    UsageError,
    accept_unknown,
    bad_request,
    check_sampling_params,
    has_field,
    import_first,
)
from vllm_compat._shims.sampling.specs import SAMPLER

OUT = -math.inf
LOGITS = [2.0, -1.0, 1.0, 0.5]
SHARES = torch.tensor([0.1, 0.5, 0.15, 0.25]).log()
CHOICE = StructuredOutputsParams(choice=["a"])
BadRequest = type(bad_request(""))


def processed(logits, mask=None, **options):
    one = request(logprobs=-1, **options)
    values = by_token(step(new_sampler("processed_logits"), [one], logits, mask).logprobs, 0)
    return [values[token] for token in range(len(logits))]


def support(logits, mask=None, **options):
    return [token for token, value in enumerate(processed(logits, mask, **options)) if value > OUT]


def test_each_parameter_moves_the_logits_as_it_says():
    history = {"prompt": [1, 99], "outputs": [2, 0, 2]}
    for options, expected in [
        ({}, LOGITS),
        ({"temperature": 0}, LOGITS),
        ({"temperature": 0.5}, [4, -2, 2, 1]),
        ({"presence_penalty": 0.5}, [1.5, -1, 0.5, 0.5]),
        ({"frequency_penalty": 0.5}, [1.5, -1, 0, 0.5]),
        ({"repetition_penalty": 2}, [1, -2, 0.5, 0.5]),
        ({"logit_bias": {1: 5, 3: -1}}, [2, 4, 1, -0.5]),
        ({"logit_bias": {1: 5}, "repetition_penalty": 2, "temperature": 2}, [0.5, 1, 0.25, 0.25]),
        ({"allowed_token_ids": [3, 1, 3]}, [OUT, -1, OUT, 0.5]),
        ({"bad_words": [[0], [0, 2, 3], [0, 1], [99, 2, 0, 2, 2]]}, [OUT, -1, 1, OUT]),
        ({"min_tokens": 4, "stop_token_ids": [0, 3]}, [OUT, -1, 1, OUT]),
        ({"min_tokens": 3, "stop_token_ids": [0, 3]}, LOGITS),
        # Older releases don't check these against the vocabulary.
        ({"min_tokens": 4, "stop_token_ids": [4, -1], "bad_words": [[4]]}, LOGITS),
        ({"allowed_token_ids": [0, 4, -1], "logit_bias": {4: 1}}, [2, OUT, OUT, OUT]),
    ]:
        assert processed(LOGITS, **history, **options) == pytest.approx(expected), options


def test_truncation_keeps_the_likeliest():
    for options, expected in [
        ({"top_k": 2}, [1, 3]),
        ({"top_k": 9}, [0, 1, 2, 3]),
        ({"top_p": 1e-12}, [1]),
        ({"top_p": 0.74}, [1, 3]),
        ({"top_p": 0.76}, [1, 2, 3]),
        ({"top_p": 0.6, "top_k": 2}, [1]),
        ({"min_p": 0.25}, [1, 2, 3]),
        ({"min_p": 0.2, "temperature": 0.5}, [1, 3]),
        ({"min_p": 1}, [1]),
    ]:
        assert support(SHARES, **options) == expected, options
    assert support([1.0, 0.0, 1.0, 1.0], top_k=2) == [0, 2, 3]
    assert support([0.0] * 10, top_p=0.25) == [7, 8, 9]


def test_the_mask_allows_only_its_tokens():
    allowed = [0, 7, 8, 31, 32, 63]
    assert support([0.0] * 70, grammar({"other": [1], "a": allowed}, 64)) == allowed
    assert support([0.0] * 40, grammar({"a": allowed}, 64)) == allowed[:-1]


def test_a_complete_grammar_outranks_min_tokens():
    options = {"min_tokens": 5, "stop_token_ids": [2], "structured_outputs": CHOICE}
    assert support(LOGITS, grammar({"a": [2]}, 4), **options) == [2]
    assert support(LOGITS, grammar({"a": [1, 2]}, 4), **options) == [1]


@pytest.mark.parametrize("is_seeded", [False, True])
def test_tokens_are_drawn_as_often_as_they_are_likely(is_seeded):
    shares, draws = {0: 0.1, 511: 0.3, 512: 0.05, 700: 0.15, 1024: 0.15, 1029: 0.25}, 3000
    logits = torch.full((1030,), OUT)
    logits[list(shares)] = torch.tensor(list(shares.values())).log()
    requests = [request(row, seed=row if is_seeded else None) for row in range(draws)]
    counts = Counter(token for [token] in step(new_sampler(), requests, logits).sampled_token_ids)
    assert counts.keys() == shares.keys()
    chi_square = sum(
        (counts[t] - draws * share) ** 2 / (draws * share) for t, share in shares.items()
    )
    assert chi_square < 20.5  # chance exceeds it once in a thousand times


def test_greedy_takes_the_first_of_equals():
    logits = torch.zeros(3, 1030)
    logits[0, [600, 601, 1029]] = logits[1, 1029] = 1
    requests = [request(row, temperature=0) for row in range(3)]
    assert step(new_sampler(), requests, logits).sampled_token_ids == [[600], [1029], [0]]


def outputs(sampler, requests, count):
    for _ in range(count):
        step(sampler, requests, torch.zeros(1000))
    return requests[0].token_ids[1:]


def test_a_seed_gives_its_tokens_whatever_happens_to_the_request():
    expected = outputs(new_sampler(), [request(seed=5)], 8)
    assert len(set(expected)) > 4
    sampler, mine = new_sampler(), request(seed=5)
    outputs(sampler, [mine, request("b"), request("c", seed=5)], 4)

    mine.num_computed_tokens = 0  # it was preempted, and its prefill is chunked
    assert step(sampler, [mine], torch.zeros(1000)).sampled_token_ids == [[]]
    resent = request(seed=5, outputs=mine.token_ids[1:])
    resent.status = "resumed"
    outputs(sampler, [resent], 2)
    del resent.token_ids[-2:]  # the scheduler discarded them
    resent.num_computed_tokens -= 2
    assert outputs(sampler, [resent], 4) == expected

    same_id = dataclasses.replace(request(seed=5), status="new")
    assert outputs(sampler, [same_id], 8) == expected
    sampler.forget(req_ids=["a", "never seen"])
    assert outputs(sampler, [request(seed=5)], 8) == expected


def test_ranks_agree_without_a_seed_and_the_engines_seed_decides():
    first = outputs(new_sampler(seed=1), [request()], 8)
    assert outputs(new_sampler(seed=1), [request()], 8) == first
    assert outputs(new_sampler(seed=2), [request()], 8) != first


def test_logprobs_keep_to_their_rows_and_the_logits_stay():
    logits = SHARES.repeat(4, 1)
    requests = [
        request("chunk", prompt=[1, 2, 3], logprobs=1),
        request("none", temperature=0, logit_bias={0: 9}),
        request("two", temperature=0.5, allowed_token_ids=[2], logprobs=2),
        request("all", temperature=0, logprobs=20),
    ]
    requests[0].num_computed_tokens = 0
    sampled = step(new_sampler(), requests, logits)
    assert sampled.sampled_token_ids == [[], [0], [2], [1]]
    assert [each.token_ids for each in requests] == [[1, 2, 3], [0, 0], [0, 2], [0, 1]]
    assert list(sampled.logprobs.logprob_token_ids[2][:3]) == [2, 1, 3]
    assert list(sampled.logprobs.logprobs[2][:3]) == pytest.approx(SHARES[[2, 1, 3]].tolist())
    assert list(sampled.logprobs.logprob_token_ids[3]) == [1, 1, 3, 2, 0]
    assert list(sampled.logprobs.sampled_token_ranks[2:]) == [3, 1]
    assert torch.equal(logits, SHARES.repeat(4, 1))
    assert sampled.to_output().logprobs is sampled.logprobs


KINDS = [{"temperature": 0}, {}, {"seed": 1}, {"top_p": 0.5, "top_k": 3, "min_p": 0.1}]


def test_logits_that_are_no_numbers_harm_no_other_request():
    lines = []
    logging.getLogger("vllm.compat").addFilter(lambda entry: lines.append(entry.getMessage()))
    for kind in KINDS:
        requests = [request("nan", allowed_token_ids=[2], **kind), request("fine", **kind)]
        logits, sampler = torch.tensor([[math.nan] * 4, [OUT, OUT, OUT, 0]]), new_sampler()
        for _ in range(2):
            assert step(sampler, requests, logits).sampled_token_ids == [[2], [3]]
    assert [line.split()[1] for line in lines] == ["nan:"] * len(KINDS)


def test_a_request_with_no_possible_token_raises():
    for kind in KINDS:
        for dead, logits in [
            (request(allowed_token_ids=[2], bad_words=[[2]], **kind), LOGITS),
            (request(**kind), [OUT] * 4),
        ]:
            with pytest.raises(UnsupportedError, match="Request a allows no token"):
                step(new_sampler(), [dead], logits)


def test_a_penalty_that_overflows_leaves_the_allowed_token():
    for kind in KINDS:
        one = request(prompt=[1], allowed_token_ids=[1], repetition_penalty=1e38, **kind)
        assert step(new_sampler(), [one], [0.0, -9.0]).sampled_token_ids == [[1]]


def test_the_mask_holds_against_a_logit_that_is_no_number():
    assert support([math.nan, 1.0, 0.0], grammar({"a": [1, 2]}, 3)) == [1, 2]


def counted_by_vllm(logits, req_ids):
    if release_in(">=0.34"):
        counts = import_first("vllm.v1.worker.cpu.sampler:get_num_nans")(logits)
        return dict(zip(req_ids, counts.tolist(), strict=True))
    rows = {req_id: row for row, req_id in enumerate(req_ids)}
    runner = SimpleNamespace(input_batch=SimpleNamespace(req_ids=req_ids, req_id_to_index=rows))
    cls = import_first("vllm.v1.worker.gpu_model_runner:GPUModelRunner")
    return cls._get_nans_in_logits(runner, logits)


@compares("sampler", "the count of logits that aren't numbers")
def test_logits_that_are_no_numbers_are_counted_on_request(monkeypatch):
    logits = torch.zeros(4, 4)
    logits[1:, :3] = math.nan

    def counts():
        requests = [request(name, prompt=[1, 2]) for name in ("fine", "nan", "chunk", "bound")]
        requests[2].num_computed_tokens = 0
        sampled = step(new_sampler(), requests, logits, grammar({"bound": [2, 3]}, 4))
        return sampled.to_output().num_nans_in_logits

    assert counts() is None
    monkeypatch.setenv("VLLM_COMPUTE_NANS_IN_LOGITS", "1")
    as_masked = logits.clone()
    as_masked[3, :2] = OUT
    assert counts() == counted_by_vllm(as_masked, ["fine", "nan", "chunk", "bound"])
    assert counts() == {"fine": 0, "nan": 3, "chunk": 3, "bound": 1}

    monkeypatch.setenv("VLLM_RAISE_ON_LOGIT_NANS", "1")
    raising = pytest.raises(RuntimeError, match="NaNs detected")
    with raising if release_in(">=0.28") else contextlib.nullcontext():
        counts()


class Prefill:
    """A long prompt that asks for its logprobs, behind another request in each step."""

    def __init__(self, mode="raw_logprobs", **options):
        torch.manual_seed(0)
        self.logits, self.prompt = torch.randn(310, 20), torch.randint(20, (300,)).tolist()
        self.request = request(prompt=self.prompt, prompt_logprobs=2, **options)
        self.sampler, self.rows_scored = new_sampler(mode), 0

    def run(self, start, end):
        self.request.num_computed_tokens, self.request.num_scheduled_tokens = start, end - start
        rows = torch.cat([torch.zeros(1, 20), self.logits[start:end]])

        def prompt_logits(wanted):
            self.rows_scored += len(rows[wanted])
            return rows[wanted]

        requests = [request("other"), self.request]
        sampled = step(self.sampler, requests, rows[[0, -1]], prompt_logits=prompt_logits)
        return sampled.prompt_logprobs_dict.get("a")


@pytest.mark.parametrize("mode", ["processed_logprobs", "raw_logits"])
def test_prompt_logprobs_arrive_whole_and_once(mode):
    prefill = Prefill(mode, temperature=0.5)
    for chunk in [(0, 40), (0, 30), (30, 299)]:  # the second follows a preemption
        assert prefill.run(*chunk) is None
    token_ids, values, ranks, *_ = prefill.run(299, 300)
    assert prefill.run(0, 301) is None
    assert prefill.rows_scored == 299

    expected = prefill.logits[:299]
    if mode != "raw_logits" or release_in("<0.26"):
        expected = expected.log_softmax(dim=1)
    order, following = expected.argsort(descending=True), torch.tensor(prefill.prompt[1:])[:, None]
    assert token_ids.tolist() == torch.cat([following, order[:, :2]], dim=1).tolist()
    assert_close(values, expected.gather(1, token_ids.long()))
    assert ranks.tolist() == ((order == following).nonzero()[:, 1] + 1).tolist()


def test_prompt_logprobs_are_sent_again_with_a_first_token_that_was_discarded():
    prefill = Prefill()
    first = prefill.run(0, 300)
    del prefill.request.token_ids[300:]
    assert torch.equal(prefill.run(0, 300).logprobs, first.logprobs)


def test_a_streamed_input_has_only_its_new_tokens_scored():
    prefill = Prefill()
    prefill.run(0, 300)
    prefill.request = request(prompt=[*prefill.prompt, 4, 5, 6], prompt_logprobs=0)
    prefill.request.status = "resumed"
    assert prefill.run(300, 303).logprob_token_ids.tolist() == [[5], [6]]


def test_a_placeholder_outside_the_vocabulary_scores_nothing():
    prefill = Prefill()
    prefill.request.token_ids[2] = 25
    token_ids, values, ranks, *_ = prefill.run(0, 300)
    assert (token_ids[1, 0], values[1, 0], ranks[1]) == (25, OUT, 21)
    assert token_ids[1, 1:].tolist() == prefill.logits[1].topk(2).indices.tolist()
    assert values[:, 0].isinf().sum() == 1


def test_prompt_logprobs_that_cannot_be_known_are_refused():
    with pytest.raises(UnsupportedError, match="first 16 tokens came from a cache"):
        Prefill().run(16, 300)
    with pytest.raises(UnsupportedError, match="Pass prompt_logits"):
        step(new_sampler(), [request(prompt=[1, 2], prompt_logprobs=0)], LOGITS)


def test_prompt_embeddings_are_not_penalised_as_tokens():
    mixed = request(prompt=[0, 2], repetition_penalty=2, logprobs=-1)
    mixed.prompt_is_token_ids = [False, True]
    values = by_token(step(new_sampler("processed_logits"), [mixed], LOGITS).logprobs, 0)
    assert (values[0], values[2]) == (2, 0.5)


FutureParams = newer_class(SamplingParams)


class OwnParams(SamplingParams):
    typical_p: float = 1.0


def unsupported():
    """Each with the words of its refusal."""
    yield FutureParams(**{FIELD: 0.5}), FIELD
    yield SamplingParams(extra_args={"ngram_size": 3}), "ngram_size"
    for name, value in {
        "logits_processors": [print],
        "thinking_token_budget": 0,
        "trace_decode_token_ids": [1],
        "prompt_logprob_token_ids": [[1, 2]],
    }.items():
        if has_field(SamplingParams, name):
            yield SamplingParams(**{name: value}), name


def test_a_parameter_that_is_not_honoured_is_refused_unless_the_backend_handles_it():
    for params, name in unsupported():
        with pytest.raises(BadRequest, match=f"doesn't support .*{name}"):
            check_sampling_params(params)
        one = request()
        one.data.sampling_params = params
        with pytest.raises(UnsupportedError, match=f"doesn't support .*{name}"):
            step(new_sampler(), [one], LOGITS)

        check_sampling_params(params, handled=[name])
        sampler = TorchSampler(vllm_config=plain_config(), handled=[name])
        assert step(sampler, [one], [OUT, 0.0]).sampled_token_ids == [[1]]


def test_every_other_parameter_of_this_release_is_known():
    params = SamplingParams()
    for name in SamplingParams.__struct_fields__:
        setattr(params, name, object())
    refused = {field.name for field in SAMPLER.fields_in_use(params)}
    # 0.11 moves guided_decoding to structured_outputs as it builds the parameters.
    expected = {name for _, name in unsupported()} | {"guided_decoding"}
    assert refused == expected & set(SamplingParams.__struct_fields__)
    check_sampling_params(FutureParams())
    check_sampling_params(OwnParams(typical_p=0.5))
    check_sampling_params(PoolingParams())


@refuses_unknown("sampler", "SamplingParams")
def test_an_unknown_parameter_is_refused():
    one = request()
    one.data.sampling_params = FutureParams(**{FIELD: 7})
    step(new_sampler(), [one], LOGITS)


def test_an_unknown_parameter_is_admitted_once_it_is_accepted():
    params, label = FutureParams(**{FIELD: 7}), f"SamplingParams.{FIELD}"
    with pytest.raises(BadRequest, match=rf'accept_unknown\("TorchSampler", "{label}"\)'):
        check_sampling_params(params)
    accept_unknown("TorchSampler", label)
    check_sampling_params(params)


@refuses_unknown("sampler", "GrammarOutput", releases=">=0.11.1")
def test_an_unknown_field_of_the_grammar_is_refused():
    cls = import_first("vllm.v1.core.sched.output:GrammarOutput")
    add_unknown_field(cls)
    step(new_sampler(), [request()], LOGITS, cls(**vars(grammar({"a": [1]}, 4))))


def test_prompt_logprobs_are_refused_where_the_prefix_cache_could_skip_them():
    params = SamplingParams(prompt_logprobs=0)
    if release_in(">=0.11.1"):
        params.skip_reading_prefix_cache = False
    if release_in(">=0.11.1,<0.34"):
        with pytest.raises(BadRequest, match="skip_reading_prefix_cache"):
            check_sampling_params(params)
    else:
        check_sampling_params(params)


def test_misuse_is_named():
    with pytest.raises(UsageError, match=r"each of the 1 requests, but its shape is \(2, 4\)"):
        new_sampler().sample(requests=[request()], logits=torch.zeros(2, 4), grammar_output=None)
    with pytest.raises(UsageError, match="collection of names"):
        check_sampling_params(SamplingParams(), handled="typical_p")
    with pytest.raises(UsageError, match="collection of IDs"):
        new_sampler().forget(req_ids="ab")
    scored = request(prompt=[0, 1, 2], prompt_logprobs=1)
    scored.num_computed_tokens, scored.num_scheduled_tokens = 0, 3
    with pytest.raises(UsageError, match=r"each of the 2 tokens in its slice, .* \(3, 4\)"):
        step(new_sampler(), [scored], LOGITS, prompt_logits=lambda rows: torch.zeros(3, 4))
    pooled, drafted = request(), dataclasses.replace(request(), draft_token_ids=[1])
    pooled.data.sampling_params = None
    with pytest.raises(UsageError, match="for pooling"):
        step(new_sampler(), [pooled], LOGITS)
    with pytest.raises(UnsupportedError, match="speculative decoding"):
        step(new_sampler(), [drafted], LOGITS)
    for settings, words in [
        ({"mode": "raw_odds"}, "raw_odds"),
        ({"return_sampling_mask": True}, "return_sampling_mask"),
        ({"is_diffusion": True}, "diffusion"),
    ]:
        with pytest.raises(UnsupportedError, match=words):
            new_sampler(**settings)


NGRAMS = {"method": "ngram", "num_speculative_tokens": 2, "prompt_lookup_max": 2}


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param(
            {"speculative_config": NGRAMS},
            marks=compares(
                "sampler", "speculative decoding without verifies_drafts", refused=">=0.11"
            ),
        ),
        pytest.param(
            {"async_scheduling": True},
            marks=compares(
                "sampler", "structured output under asynchronous scheduling", refused="<0.11.1"
            ),
        ),
    ],
)
def test_an_engines_settings_are_honoured_or_refused(settings):
    refuse_nothing()
    sampler = TorchSampler(vllm_config=make_config(model_folder(), **settings))
    sampled = step(sampler, [request(structured_outputs=CHOICE)], LOGITS, grammar({"a": [1]}, 4))
    assert sampled.sampled_token_ids == [[1]]
