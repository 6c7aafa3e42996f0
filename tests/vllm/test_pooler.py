"""`RequestPooler`, in the example backend and by itself, against transformers."""

import os
from types import SimpleNamespace

import pytest
import torch
import transformers
from torch.nn.functional import normalize
from vllm import PoolingParams
from vllm.config import PoolerConfig

from support.comparison import compares
from support.engine import make_config, start
from support.examples import example
from support.first_use import first_use
from support.models import SIZES, prompts
from support.releases import release_in
from support.unknown import FIELD, newer_class, refuses_unknown
from vllm_compat import RequestPooler, TrackedRequest, UnsupportedError, UsageError, resolve

ROWS = "encode" if release_in("==0.11.0") else "token_embed"
WHOLE_PROMPTS = {
    "enable_chunked_prefill": False,
    "enable_prefix_caching": False,
    "max_num_batched_tokens": 256,
    "num_gpu_blocks_override": None,
}


def saved(folder, model):
    with torch.no_grad():
        for weight in model.parameters():
            if weight.dim() == 1:
                weight.add_(torch.randn_like(weight), alpha=0.1)
    model.save_pretrained(folder)
    return model.eval().requires_grad_(False)


def bert(folder, cls, **settings):
    torch.manual_seed(0)
    return saved(folder, cls(transformers.BertConfig(**SIZES | settings)))


def hidden_states(model, prompt):
    with torch.no_grad():
        return model.base_model(torch.tensor([prompt])).last_hidden_state[0]


def pooling_engine(folder, **settings):
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    return start(str(folder), runner="pooling", **settings)


def embedding_engine(models, folder, **settings):
    """It can score texts too, so newer releases insist on a tokenizer."""
    tokenizer = models.tokenizer_path()
    return pooling_engine(folder, tokenizer=tokenizer, skip_tokenizer_init=False, **settings)


def worker_of(llm):
    return llm.collective_rpc(lambda worker: worker)[0]


def pooled(llm, *requests):
    """By the engine itself, since `LLM.encode` takes one task, and on some releases only one."""
    engine, outputs = llm.llm_engine, {}
    for number, (prompt, params) in enumerate(requests):
        if release_in("<0.16"):
            params.verify(params.task, engine.model_config)
        engine.add_request(str(number), {"prompt_token_ids": prompt}, params)
    while engine.has_unfinished_requests():
        outputs.update({int(each.request_id): each.outputs.data for each in engine.step()})
    return [outputs[number] for number in range(len(requests))]


def shares_of(llm):
    """Each request's first position and number of tokens, in each step from now on."""
    runner, shares = worker_of(llm).runner, []
    run = runner.forward

    def forward(requests, **inputs):
        shares.extend((each.num_computed_tokens, each.num_scheduled_tokens) for each in requests)
        return run(requests, **inputs)

    runner.forward = forward
    return shares


def assert_close(got, expected):
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=0)


def tracked(name, prompt, params, start=0, count=None, status=None):
    return TrackedRequest(
        req_id=name,
        status=status or ("running" if start else "new"),
        token_ids=list(prompt),
        num_prompt_tokens=len(prompt),
        num_computed_tokens=start,
        num_scheduled_tokens=count or len(prompt) - start,
        block_ids=[],
        data=SimpleNamespace(pooling_params=params),
    )


@compares("pooler", "last-token pooling", "chunked prefill", "prefix caching", "late interaction")
def test_a_converted_decoder_embeds_in_chunks_and_from_the_cache(models):
    llm = embedding_engine(models, models.path("qwen3"))
    model = transformers.AutoModelForCausalLM.from_pretrained(models.path("qwen3"))
    rows = [normalize(hidden_states(model, each), dim=-1) for each in prompts()]
    shares = shares_of(llm)
    first, second, same_start = ((each, PoolingParams(task="embed")) for each in prompts())

    assert_close(pooled(llm, first, second), [rows[0][-1], rows[1][-1]])
    assert shares[:2] == [(0, 32), (32, 13)]
    assert_close(pooled(llm, same_start), [rows[2][-1]])
    assert shares[-1] == (32, 11)

    worker = worker_of(llm)
    if release_in("<0.13"):
        assert worker.get_supported_tasks() == ("embed",)
        with pytest.raises(UnsupportedError, match=f"{ROWS}.*supports embed"):
            request = tracked("a", [1], PoolingParams(task=ROWS))
            worker.pooler.pool(requests=[request], hidden_states=torch.ones(1, 64))
    else:
        mixed = zip(prompts(), (PoolingParams(task=t) for t in ("embed", ROWS, ROWS)), strict=True)
        assert_close(pooled(llm, *mixed), [rows[0][-1], rows[1], rows[2]])
        check_that_kept_rows_outlive_a_buffer_but_no_preemption(worker.pooler)
    if release_in(">=0.18"):
        check_late_interaction(llm, rows)
    check_the_example(worker)


def check_that_kept_rows_outlive_a_buffer_but_no_preemption(pooler):
    params, hidden = PoolingParams(task=ROWS, use_activation=False), torch.randn(5, 64)
    buffer = torch.zeros(8, 64)

    def step(start, count, status=None):
        buffer[:count] = hidden[start : start + count]
        request = tracked("a", [1] * 5, params, start, count, status)
        return pooler.pool(requests=[request], hidden_states=buffer)

    assert step(0, 2) == step(0, 3, "resumed") == [None]
    [rows] = step(3, 2)
    buffer.zero_()
    assert_close(normalize(rows, dim=-1), normalize(hidden, dim=-1))


def check_late_interaction(llm, rows):
    builders = resolve("vllm.v1.pool.late_interaction")
    query = builders.build_late_interaction_query_params(query_key="q", query_uses=2)
    document = builders.build_late_interaction_doc_params(query_key="q")
    pooled(llm, (prompts()[0], PoolingParams(task=ROWS, late_interaction_params=query)))
    scoring = (prompts()[1], PoolingParams(task=ROWS, late_interaction_params=document))
    assert_close(pooled(llm, scoring), [(rows[0] @ rows[1].T).max(dim=-1).values.sum()])
    if release_in(">=0.33"):
        llm.collective_rpc("release_late_interaction_query_cache", args=(["q"],))
        with pytest.raises(ValueError, match="cache miss"):
            request = tracked("late", *scoring)
            worker_of(llm).pooler.pool(requests=[request], hidden_states=rows[1])


def check_the_example(worker):
    hidden, params = torch.randn(3, 64), PoolingParams(task="embed")
    past_its_prompt = tracked("past", [1, 2], params, start=2, count=1)
    requests = [past_its_prompt, tracked("a", [1, 2], params)]
    names = {
        "model": worker.get_model(),
        "vllm_config": worker.vllm_config,
        "tracker": SimpleNamespace(update=lambda scheduler_output: requests),
        "run_model": lambda requests: hidden,
    }
    with example("RequestPooler", **names) as ran:
        output = ran.execute_model(SimpleNamespace(finished_req_ids={"gone"}))
        assert output.req_ids == ["past", "a"]
    assert output.pooler_output[0] is None
    assert_close(normalize(output.pooler_output[1], dim=-1), normalize(hidden[2], dim=-1))
    with pytest.raises(UsageError, match="3 tokens, and hidden_states 2 rows"):
        ran.pooler.pool(requests=requests, hidden_states=hidden[:2])


@compares("pooler", "encoder-only models", "classification", "token types")
def test_a_cross_encoder_classifies_pairs_by_their_first_token(tmp_path):
    model = bert(tmp_path, transformers.BertForSequenceClassification, num_labels=3)
    llm = pooling_engine(tmp_path, **WHOLE_PROMPTS)
    assert "score" not in worker_of(llm).get_supported_tasks()
    compress = resolve("vllm.entrypoints.pooling.scoring.utils:compress_token_type_ids")
    requests, expected = [], []
    for prompt, first_text in zip(prompts(), (10, None, 30), strict=True):
        types = [int(bool(first_text) and place >= first_text) for place in range(len(prompt))]
        extras = {"compressed_token_type_ids": compress(types)} if first_text else None
        requests.append((prompt, PoolingParams(task="classify", extra_kwargs=extras)))
        logits = model(torch.tensor([prompt]), token_type_ids=torch.tensor([types])).logits
        expected.append(logits[0].softmax(dim=-1))
    assert_close(pooled(llm, *requests), expected)


@compares("pooler", "mean pooling")
def test_an_encoder_embeds_the_mean(models, tmp_path):
    model = bert(tmp_path, transformers.BertModel)
    settings = {"pooler_config": PoolerConfig(pooling_type="MEAN"), **WHOLE_PROMPTS}
    llm = embedding_engine(models, tmp_path, **settings)
    expected = [normalize(hidden_states(model, each).mean(dim=0), dim=-1) for each in prompts()]
    assert_close(
        pooled(llm, *((each, PoolingParams(task="embed")) for each in prompts())), expected
    )


@compares("pooler", "an encoder's sliding window", releases=">=0.36")
def test_an_encoders_window_reaches_both_ways(models, tmp_path):
    torch.manual_seed(0)
    sizes = SIZES | {"num_key_value_heads": 4, "pad_token_id": 0}
    config = transformers.ModernBertConfig(**sizes, local_attention=8)
    model = saved(tmp_path, transformers.ModernBertModel(config))
    llm = embedding_engine(models, tmp_path, **WHOLE_PROMPTS)
    expected = normalize(hidden_states(model, prompts()[0]), dim=-1)
    assert_close(pooled(llm, (prompts()[0], PoolingParams(task=ROWS))), [expected])


@compares("pooler", "a decoder that classifies")
def test_a_decoder_classifies_in_chunks(tmp_path):
    torch.manual_seed(0)
    config = transformers.Qwen3Config(**SIZES, head_dim=16, num_labels=3)
    model = saved(tmp_path, transformers.Qwen3ForSequenceClassification(config))
    llm = pooling_engine(tmp_path)
    expected = [model(torch.tensor([each])).logits[0].softmax(dim=-1) for each in prompts()]
    got = pooled(llm, *((each, PoolingParams(task="classify")) for each in prompts()))
    assert_close(got, expected)


class PromptReader:
    """A plugin's pooler, which gives each prompt's tokens."""

    def get_supported_tasks(self):
        return {"embed", "classify"}

    def get_pooling_updates(self, task):
        update = resolve("vllm.model_executor.layers.pooler:PoolingParamsUpdate")
        return update(requires_token_ids=True)

    def __call__(self, hidden_states, pooling_metadata):
        if release_in(">=0.19"):
            assert (pooling_metadata.prompt_token_ids is None) == release_in(">=0.29")
            return pooling_metadata.get_prompt_token_ids_cpu()
        pairs = zip(pooling_metadata.prompt_token_ids, pooling_metadata.prompt_lens, strict=True)
        return [tokens[:length] for tokens, length in pairs]


def prompt_reader(models, lora_config=None):
    model = SimpleNamespace(pooler=PromptReader(), forward=lambda input_ids, positions: None)
    config = make_config(models.path("qwen3"), runner="pooling")
    config.lora_config = lora_config
    return RequestPooler(model=model, vllm_config=config)


@compares("pooler", "a pooler that reads the prompt")
def test_a_pooler_gets_the_tokens_that_it_asks_for(models):
    params = PoolingParams(task="embed", extra_kwargs={"compressed_token_type_ids": 1})
    requests = [tracked("a", [5, 6, 7], params), tracked("b", [8], params)]
    pooler = prompt_reader(models)
    outputs = pooler.pool(requests=requests, hidden_states=torch.ones(4, 64))
    assert [each.tolist() for each in outputs] == [[5, 6, 7], [8]]
    assert pooler.model_inputs(requests=requests) == {}, "the model has no token types"


def test_an_adapters_head_never_gets_part_of_a_step(models):
    requests = [tracked(task, [1], PoolingParams(task=task)) for task in ("embed", "classify")]
    pooler = prompt_reader(models, lora_config=object())
    assert len(pooler.pool(requests=requests[1:], hidden_states=torch.ones(1, 4))) == 1
    with pytest.raises(UnsupportedError, match="With LoRA"):
        pooler.pool(requests=requests, hidden_states=torch.ones(2, 4))


@refuses_unknown("pooler", "PoolingParams")
def test_an_unknown_parameter_is_refused(models):
    params = newer_class(PoolingParams)(task="embed", **{FIELD: 7})
    prompt_reader(models).pool(requests=[tracked("a", [1], params)], hidden_states=torch.ones(1, 4))


@first_use
def make_one_for_a_model_that_generates(core):
    with pytest.raises(UsageError, match="runner is 'pooling'"):
        RequestPooler(model=None, vllm_config=core.vllm_config)
