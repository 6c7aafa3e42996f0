"""The example backend behind vLLM's HTTP server, as an OpenAI client meets it."""

import functools
import json

import openai
import pytest

from support.server import serve

PROMPT = "Once upon a time"
MESSAGES = [{"role": "user", "content": "Hello"}]
SCHEMA = {
    "type": "object",
    "properties": {"way": {"enum": ["left", "right"]}, "sure": {"type": "boolean"}},
    "required": ["way", "sure"],
    "additionalProperties": False,
}


def test_ordinary_requests_are_answered_and_a_refusal_is_a_400(models):
    """One test, since the server takes far longer to start than to answer."""
    model = models.path("qwen3")
    client = serve(
        model,
        *("--tokenizer", models.tokenizer_path(), "--dtype", "float32", "--max-model-len", "256"),
        *("--num-gpu-blocks-override", "128"),
    )
    complete = functools.partial(client.completions.create, model=model, prompt=PROMPT)
    chat = functools.partial(
        client.chat.completions.create, model=model, messages=MESSAGES, max_tokens=12
    )
    for ask in (complete, chat):
        assert_a_refusal_has_its_reason(ask)
    assert_defaults_and_seeds_work(complete, chat)
    assert_streams_tell_the_same(complete, chat)
    assert_logprobs_come_back(complete, chat)
    assert_text_can_be_steered(complete, chat)
    assert_structure_is_kept(complete, chat)


def assert_a_refusal_has_its_reason(ask):
    unsupported = {"vllm_xargs": {"ngram_size": 3}}
    reason = "doesn't support the extra argument ngram_size"
    with pytest.raises(openai.BadRequestError, match=reason):
        ask(extra_body=unsupported)
    # vLLM has sent a stream's status by then, so the error is its first event.
    # The garbage collector would close it later, perhaps while the client holds its pool's lock.
    with (
        pytest.raises(openai.APIError, match=reason) as raised,
        ask(extra_body=unsupported, stream=True) as stream,
    ):
        list(stream)
    assert raised.value.body["code"] == 400


def texts(reply):
    return [choice.text for choice in reply.choices]


def assert_defaults_and_seeds_work(complete, chat):
    assert len(set(texts(complete()) + texts(complete()))) == 2
    assert len({choice.message.content for choice in chat(n=3).choices}) == 3
    seeded = texts(complete(seed=1, n=3, top_p=0.9))
    assert len(set(seeded)) == 3
    assert texts(complete(seed=1, n=3, top_p=0.9)) == seeded


def assert_streams_tell_the_same(complete, chat):
    [whole] = texts(complete(seed=2))
    assert "".join(part.choices[0].text for part in complete(seed=2, stream=True)) == whole
    pieces = [part.choices[0].delta.content or "" for part in chat(seed=2, stream=True)]
    assert "".join(pieces) == chat(seed=2).choices[0].message.content != ""


def assert_logprobs_come_back(complete, chat):
    entries = chat(temperature=0, logprobs=True, top_logprobs=3).choices[0].logprobs.content
    assert {len(entry.top_logprobs) for entry in entries} == {3}
    assert all(entry.logprob == entry.top_logprobs[0].logprob < 0 for entry in entries)

    [echo] = complete(echo=True, logprobs=1, max_tokens=2, temperature=0).choices
    assert echo.text.startswith(PROMPT)
    first, *others = echo.logprobs.token_logprobs
    assert (first, len(others)) == (None, len(PROMPT) + 1)
    [scored] = complete(echo=True, logprobs=0, max_tokens=0).choices
    assert scored.logprobs.token_logprobs[1 : len(PROMPT)] == pytest.approx(others[:-2], abs=1e-3)


def assert_text_can_be_steered(complete, chat):
    [whole] = texts(complete(seed=3, extra_body={"min_tokens": 16}))
    stop = whole[8:11]
    [stopped] = complete(seed=3, stop=stop).choices
    assert (stopped.text, stopped.finish_reason) == (whole[: whole.index(stop)], "stop")

    only_a_or_b = {"temperature": 0, "logit_bias": {"2": 100, "3": 85}, "max_tokens": 16}
    assert texts(complete(**only_a_or_b)) == ["a" * 16]
    assert "b" in texts(complete(**only_a_or_b, frequency_penalty=2, presence_penalty=2))[0]
    reply = chat(**only_a_or_b, extra_body={"bad_words": ["aa"]})
    assert reply.choices[0].message.content == "ab" * 8


def assert_structure_is_kept(complete, chat):
    choice = {"structured_outputs": {"choice": ["left", "right"]}}
    assert set(texts(complete(n=4, extra_body=choice))) <= {"left", "right"}
    form = {"type": "json_schema", "json_schema": {"name": "turn", "schema": SCHEMA}}
    # The grammar allows any number of spaces, and the model is random.
    reply = chat(response_format=form, max_tokens=100, logit_bias={"1": -100})
    answer = json.loads(reply.choices[0].message.content)
    assert answer["way"] in ("left", "right")
    assert isinstance(answer["sure"], bool)
