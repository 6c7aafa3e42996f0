"""`check_sampling_params` in a real engine, with the platform of the manual."""

import math

import pytest
import torch
from vllm import SamplingParams
from vllm.platforms.interface import Platform
from vllm.sampling_params import StructuredOutputsParams

from support.docs import run_examples
from support.engine import make_config, tokens
from support.kinds import WORDS, model_folder, with_tokenizer
from support.releases import release_in
from support.simulation import SimulatedWorker, simulate
from torch_backend.platform import TorchPlatform
from vllm_compat import adapt_override, bad_request, check_sampling_params

BadRequest = type(bad_request(""))
END, YES, NO = range(3)
SECOND_END = 9


def manuals_engine(folder):
    """Its worker is the manual's too, with a model that prefers the lower of two tokens."""
    manual = run_examples("docs/shims/sampling.md")

    class Model:
        def compute_logits(self, hidden):
            return -torch.arange(len(WORDS)).float().expand(len(hidden), -1)

    def init_device(worker, start=SimulatedWorker.init_device):
        start(worker)
        manual.Worker.init_device(worker)
        worker.model = Model()

    SimulatedWorker.init_device = init_device
    SimulatedWorker.execute_model = manual.Worker.execute_model
    SimulatedWorker.sample_tokens = manual.Worker.sample_tokens
    SimulatedWorker.run_model = lambda worker, requests: torch.zeros(
        sum(each.num_scheduled_tokens for each in requests), 1
    )
    TorchPlatform.validate_request = manual.MyPlatform.validate_request
    model = with_tokenizer(model_folder(eos_token_id=[END, SECOND_END]))
    return simulate(folder, **model)[0]


def generate(llm, *options):
    params = [SamplingParams(temperature=0, max_tokens=3, **each) for each in options]
    return llm.generate([{"prompt_token_ids": [5]}] * len(params), params, use_tqdm=False)


def test_a_request_that_allows_no_token_is_refused_and_its_neighbour_is_served(tmp_path):
    llm = manuals_engine(tmp_path)
    for dead, sound in [
        ({"allowed_token_ids": [END], "min_tokens": 3}, {"allowed_token_ids": [END, NO]}),
        (
            {"allowed_token_ids": [SECOND_END], "min_tokens": 3},
            {"allowed_token_ids": [NO, SECOND_END]},
        ),
        ({"allowed_token_ids": [NO], "bad_words": ["no"]}, {"bad_words": ["yes"]}),
        (
            {"allowed_token_ids": [NO], "min_tokens": 3, "stop_token_ids": [NO]},
            {"stop_token_ids": [YES]},
        ),
    ]:
        with pytest.raises(BadRequest, match="allows no token"):
            generate(llm, dead)
        assert tokens(generate(llm, dead | sound)) == [[NO] * 3], sound
    with pytest.raises(BadRequest, match="doesn't support the extra argument other"):
        generate(llm, {"extra_args": {"my_option": 1, "other": 1}})
    assert_a_grammar_without_a_token_fails_alone(llm)


def assert_a_grammar_without_a_token_fails_alone(llm):
    def choosing_yes(bad_word):
        grammar = StructuredOutputsParams(choice=["yes"])
        return {"structured_outputs": grammar, "bad_words": [bad_word]}

    if release_in("<0.20"):
        with pytest.raises(BadRequest, match="structured output together with"):
            generate(llm, choosing_yes("yes"))
        return
    dead, sound = generate(llm, choosing_yes("yes"), choosing_yes("no"))
    assert dead.outputs[0].finish_reason == "error"
    assert (sound.outputs[0].finish_reason, tokens([sound])) == ("stop", [[YES, END]])


def is_refused(allowed, words=(), **options):
    params = SamplingParams(allowed_token_ids=allowed, **options)
    params._bad_words_token_ids = list(words)
    try:
        check_sampling_params(params)
    except BadRequest:
        return True
    return False


def test_a_dead_end_after_some_tokens_is_foreseen():
    assert is_refused([1], [[1, 1]])
    assert not is_refused([1], [[2, 1]])
    assert not is_refused([1, 2], [[1, 1], [2, 2]])
    assert is_refused([1, 2], [[1, 2, 1], [2, 2]])
    assert is_refused([1, 2], [[1, 1]], min_tokens=2, stop_token_ids=[2])
    assert not is_refused([1, 2], [[1, 1]], min_tokens=1, stop_token_ids=[2])
    assert is_refused([1], logit_bias={1: -math.inf})
    assert not is_refused([1], logit_bias={1: -100})


def test_a_request_may_not_ban_the_whole_vocabulary():
    config = make_config(model_folder(vocab_size=8, eos_token_id=0))

    def check(stops):
        params = SamplingParams(min_tokens=1, stop_token_ids=list(stops))
        check_sampling_params(params, vllm_config=config)

    check(range(2, 8))
    with pytest.raises(BadRequest, match="allows no token"):
        check(range(1, 8))


def test_a_platform_may_judge_by_the_parameters_alone():
    seen = []

    class Judge(Platform):
        @adapt_override
        @classmethod
        def validate_request(cls, params):
            seen.append(params)

    params, prompt = SamplingParams(), {"prompt": "a"} if release_in("<0.17") else {}
    Judge.validate_request(processed_inputs={"prompt_token_ids": [1]}, params=params, **prompt)
    assert seen == [params]
