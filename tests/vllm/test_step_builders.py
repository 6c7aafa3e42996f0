"""The steps that the builders make, beside those of vLLM's scheduler."""

import dataclasses
import pickle
import types

import pytest
import torch
from vllm import SamplingParams

from support.comparison import compares
from support.engine import greedy, make_config
from support.first_use import first_use
from support.kinds import eagle, model_folder, with_tokenizer
from support.releases import release_in
from support.simulation import engine_core, simulate, use_runner
from support.unknown import add_unknown_field, refuses_unknown
from vllm_compat import (
    UnsupportedError,
    UsageError,
    build_cached_request_data,
    build_new_request_data,
    build_scheduler_output,
    import_first,
)

PROMPTS = [list(range(3, 17)), list(range(20, 25))]  # the first soon needs another block


def record_steps(llm):
    core, steps = engine_core(llm), []
    schedule = core.scheduler.schedule

    def recording(*args, **kwargs):
        if core.vllm_config.speculative_config and steps:  # not every in-process engine does it
            core.scheduler.update_draft_token_ids(core.model_executor.take_draft_token_ids())
        step = schedule(*args, **kwargs)
        steps.append(pickle.loads(pickle.dumps(step)))
        return step

    core.scheduler.schedule = recording
    return steps


def rebuilt(step, config):
    """From no more than a warm-up knows."""
    known = ("req_id", "prompt_token_ids", "block_ids", "sampling_params", "pooling_params")
    new = [
        build_new_request_data(
            vllm_config=config,
            prompt_embeds=data.prompt_embeds,
            **{name: getattr(data, name) for name in known},
        )
        for data in step.scheduled_new_reqs
    ]
    cached = step.scheduled_cached_reqs
    return build_scheduler_output(
        vllm_config=config,
        scheduled_new_reqs=new,
        scheduled_cached_reqs=build_cached_request_data(
            req_ids=cached.req_ids,
            num_computed_tokens=cached.num_computed_tokens,
            num_output_tokens=getattr(cached, "num_output_tokens", [0] * cached.num_reqs),
            new_block_ids=cached.new_block_ids,
        ),
        scheduled_spec_decode_tokens=step.scheduled_spec_decode_tokens,
        finished_req_ids=step.finished_req_ids,
    )


def facts(step):
    found = {field.name: getattr(step, field.name) for field in dataclasses.fields(step)}
    # Two hints, each of which only lets a runner save work.
    found.pop("skip_drafts", None)
    found.pop("num_common_prefix_blocks", None)
    found["scheduled_cached_reqs"] = vars(step.scheduled_cached_reqs)
    found["scheduled_new_reqs"] = [
        vars(data) | {"prompt_embeds": id(data.prompt_embeds)} for data in step.scheduled_new_reqs
    ]
    found["types"] = [list(map(type, vars(data).values())) for data in step.scheduled_new_reqs]
    return found


def assert_each_is_rebuilt(steps, llm):
    for step in steps:
        ours = rebuilt(step, llm.llm_engine.vllm_config)
        assert facts(ours) == facts(step)
        if step.scheduled_new_reqs and release_in("<0.32"):  # later, nothing fills or reads it
            assert ours.num_common_prefix_blocks == [0] * len(step.num_common_prefix_blocks)


@compares("step_builders", "sliding-window attention", "speculative decoding", "prompt embeddings")
@pytest.mark.parametrize(
    "is_v2",
    [
        pytest.param(False, marks=compares("step_builders", "model runner V1", releases="<0.34")),
        pytest.param(True, marks=compares("step_builders", "model runner V2", releases=">=0.12")),
    ],
)
def test_prefills_decodes_and_drafts(tmp_path, is_v2):
    use_runner(is_v2=is_v2)
    takes_embeds = not is_v2 or release_in(">=0.34")
    llm, _ = simulate(
        tmp_path,
        layers=("full", "window"),
        **eagle(),
        enable_prompt_embeds=takes_embeds,
        enable_prefix_caching=False,
        num_gpu_blocks_override=16,
    )
    steps = record_steps(llm)
    prompts = [{"prompt_token_ids": prompt} for prompt in PROMPTS]
    if takes_embeds:
        prompts[1] = {"prompt_embeds": torch.tensor(PROMPTS[1]).float()[:, None].repeat(1, 64)}
    llm.generate(prompts, [greedy(20), greedy(1)], use_tqdm=False)
    assert_each_is_rebuilt(steps, llm)
    assert any(step.scheduled_spec_decode_tokens for step in steps)
    assert any(step.finished_req_ids for step in steps)
    assert any(any(step.scheduled_cached_reqs.new_block_ids) for step in steps)


@compares("step_builders", "prompt embeddings from the prefix cache", releases=">=0.11.1")
def test_embeddings_after_a_cache_hit(tmp_path):
    llm, _ = simulate(tmp_path, enable_prompt_embeds=True)
    steps, rows = record_steps(llm), torch.arange(20.0)[:, None].repeat(1, 64)
    for _ in range(2):
        llm.generate({"prompt_embeds": rows}, greedy(1), use_tqdm=False)
    step = [each for each in steps if each.scheduled_new_reqs][-1]
    [theirs], config = step.scheduled_new_reqs, llm.llm_engine.vllm_config
    ours = build_new_request_data(
        vllm_config=config,
        req_id=theirs.req_id,
        prompt_token_ids=None,
        prompt_embeds=rows,
        num_computed_tokens=16,
        block_ids=theirs.block_ids,
        sampling_params=theirs.sampling_params,
    )
    built = build_scheduler_output(vllm_config=config, scheduled_new_reqs=[ours])
    assert built.num_scheduled_tokens == step.num_scheduled_tokens
    assert torch.equal(vars(ours).pop("prompt_embeds"), vars(theirs).pop("prompt_embeds"))
    assert vars(ours) == vars(theirs)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=refuses_unknown("step_builders", name))
        for name in ("SchedulerOutput", "NewRequestData", "CachedRequestData")
    ],
)
def test_an_unknown_field_is_refused(name):
    config = make_config(model_folder())
    new = build_new_request_data(
        vllm_config=config,
        req_id="a",
        prompt_token_ids=[3],
        block_ids=([1],),
        sampling_params=SamplingParams(),
    )
    add_unknown_field(import_first(f"vllm.v1.core.sched.output:{name}"))
    build_scheduler_output(vllm_config=config, scheduled_new_reqs=[new])


@compares("step_builders", "pooling models")
def test_pooled_prompts(tmp_path):
    llm, _ = simulate(tmp_path, runner="pooling", **with_tokenizer(model_folder()))
    steps = record_steps(llm)
    llm.embed([{"prompt_token_ids": prompt} for prompt in PROMPTS], use_tqdm=False)
    assert_each_is_rebuilt(steps, llm)
    assert steps[0].total_num_scheduled_tokens == 19


def test_what_is_given_is_kept_and_what_is_wrong_is_named():
    config = make_config(model_folder())

    def new(**changes):
        fields = {"prompt_token_ids": [1, 2, 3], "block_ids": ([1],)}
        fields |= {"sampling_params": SamplingParams(), **changes}
        return build_new_request_data(vllm_config=config, req_id="a", **fields)

    def step(*requests, **fields):
        return build_scheduler_output(vllm_config=config, scheduled_new_reqs=requests, **fields)

    assert step(new(num_computed_tokens=1)).num_scheduled_tokens == {"a": 2}
    chunk = step(new(), num_scheduled_tokens={"a": 1}, num_common_prefix_blocks=[], absent=None)
    assert chunk.total_num_scheduled_tokens == 1
    metadata = types.SimpleNamespace()
    assert step(kv_connector_metadata=metadata).kv_connector_metadata is metadata
    with pytest.raises(UnsupportedError, match="SchedulerOutput has no argument 'absent'"):
        step(absent=1)
    for message, mistake in {
        "for each KV cache group": lambda: new(block_ids=[1, 2]),
        "either sampling_params or": lambda: new(sampling_params=None),
        "prompt_token_ids or prompt_embeds": lambda: new(prompt_token_ids=None),
        "each request once": lambda: step(new(), new()),
        r"scheduled for \['b'\]": lambda: step(new(), num_scheduled_tokens={"b": 1}),
        "needs a scheduled token": lambda: step(new(num_computed_tokens=3)),
        "has 3 tokens left to run, and 4": lambda: step(new(), num_scheduled_tokens={"a": 4}),
        r"finished_req_ids takes .* \['ab'\]": lambda: step(finished_req_ids="ab"),
        r"^req_ids takes .* \['ab'\]": lambda: build_cached_request_data(req_ids="ab"),
        "num_computed_tokens has 0 entries": lambda: build_cached_request_data(req_ids=["a"]),
    }.items():
        with pytest.raises(UsageError, match=message):
            mistake()


@first_use
def build_an_empty_step(core):
    build_scheduler_output(vllm_config=core.vllm_config)
