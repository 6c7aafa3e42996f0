"""`TorchSampler` in the example backend, beside what follows from transformers' logits."""

import pytest
import torch
from vllm import SamplingParams
from vllm.sampling_params import StructuredOutputsParams

from support.comparison import compares
from support.engine import Events, start
from support.models import NEW_TOKENS, prompts
from support.releases import release_in
from vllm_compat import has_field

SYNC = compares("sampler", "synchronous scheduling", "structured output")
ASYNC = compares("sampler", "asynchronous scheduling")
CHOICES = ["left", "right"]


def seeded_tokens(logits_of, prompt, seed):
    """At a temperature of 0.8, with a frequency penalty of 1."""
    generator, outputs = torch.Generator().manual_seed(seed), []
    for _ in range(NEW_TOKENS):
        logits = logits_of(prompt + outputs)[-1]
        logits = logits - torch.tensor(outputs, dtype=torch.long).bincount(minlength=len(logits))
        noise = torch.empty(len(logits)).exponential_(generator=generator)
        outputs.append(int(((logits / 0.8).softmax(dim=0) / noise).argmax()))
    return outputs


def assert_reported(reports, tokens, logits, count):
    for report, token, row in zip(reports, tokens, logits.log_softmax(dim=1), strict=True):
        order = row.argsort(descending=True).tolist()
        assert report.keys() == {token, *order[:count]}
        for each, entry in report.items():
            assert entry.logprob == pytest.approx(float(row[each]), abs=1e-3)
        assert abs(row[order[report[token].rank - 1]] - row[token]) < 1e-3


@compares("sampler", "prompt logprobs")
@pytest.mark.parametrize(
    "is_async", [pytest.param(False, marks=SYNC), pytest.param(True, marks=ASYNC)]
)
def test_sampling_holds_across_chunks_and_preemptions(models, tmp_path, is_async):
    events, logits_of = Events(tmp_path), models.reference("qwen3")
    llm = start(
        models.path("qwen3"),
        tokenizer=models.tokenizer_path(),
        skip_tokenizer_init=False,
        async_scheduling=is_async,
        worker_cls="support.workers.RecordingWorker",
    )
    common = {"temperature": 0.8, "frequency_penalty": 1, "max_tokens": NEW_TOKENS}
    params = [
        SamplingParams(**common, ignore_eos=True, seed=n, logprobs=n, prompt_logprobs=2 - n)
        for n in range(3)
    ]
    outputs = llm.generate([{"prompt_token_ids": p} for p in prompts()], params, use_tqdm=False)

    for n, (prompt, output) in enumerate(zip(prompts(), outputs, strict=True)):
        [completion] = output.outputs
        tokens = list(completion.token_ids)
        assert tokens == seeded_tokens(logits_of, prompt, n)
        logits = logits_of(prompt + tokens[:-1])
        assert_reported(completion.logprobs, tokens, logits[len(prompt) - 1 :], n)
        assert output.prompt_logprobs[0] is None
        assert_reported(output.prompt_logprobs[1:], prompt[1:], logits[: len(prompt) - 1], 2 - n)
    requests = events.of("request")
    assert any(request["status"] == "resumed" for request in requests)
    assert not all(request["needs_sample"] for request in requests)

    assert_choices_are_kept(llm, is_async)
    assert_newer_options_hold(llm, logits_of)


def assert_choices_are_kept(llm, is_async):
    params = SamplingParams(n=3, structured_outputs=StructuredOutputsParams(choice=CHOICES))
    if is_async and release_in("<0.11.1"):
        with pytest.raises(ValueError, match="structured output under asynchronous scheduling"):
            llm.generate("Which way?", params, use_tqdm=False)
        return
    free, bound = llm.generate(["Which way?"] * 2, [SamplingParams(), params], use_tqdm=False)
    assert free.outputs[0].text not in CHOICES
    assert [each.text in CHOICES for each in bound.outputs] == [True] * 3


def assert_newer_options_hold(llm, logits_of):
    prompt = prompts()[0]
    logits = logits_of(prompt)

    def run(**options):
        params = SamplingParams(max_tokens=1, **options)
        return llm.generate({"prompt_token_ids": prompt}, params, use_tqdm=False)[0]

    assert llm.generate("a", SamplingParams(prompt_logprobs=1))[0].prompt_logprobs == [None]
    if has_field(SamplingParams, "logprob_token_ids"):
        [report] = run(logprobs=2, logprob_token_ids=[9, 200]).outputs[0].logprobs
        expected = logits[-1].log_softmax(dim=0)[[9, 200]].tolist()
        assert [report[9].logprob, report[200].logprob] == pytest.approx(expected, abs=1e-3)
    if release_in(">=0.34"):
        output = run(prompt_logprobs=1, prompt_logprob_start=20, skip_reading_prefix_cache=False)
        assert output.num_cached_tokens == 16
        assert output.prompt_logprobs[:21] == [None] * 21
        assert_reported(output.prompt_logprobs[21:], prompt[21:], logits[20:-1], 1)
