"""`StepTracker`, beside the scheduler's own records."""

import dataclasses
import os
import types

import pytest
import torch
from vllm import SamplingParams
from vllm.v1 import kv_cache_interface as kv
from vllm.v1.core import single_type_kv_cache_manager as managers
from vllm.v1.core.sched import output as records

from support import plugins
from support.comparison import compares
from support.engine import generate, greedy, make_config, tokens
from support.first_use import first_use
from support.kinds import eagle, model_folder
from support.releases import release_in
from support.simulation import SimulatedWorker, expected, simulate
from support.unknown import add_unknown_field, refuses_unknown
from vllm_compat import (
    StepTracker,
    UnsupportedError,
    UsageError,
    build_cached_request_data,
    build_new_request_data,
    build_scheduler_output,
    describe_own_kv_cache,
    model_runner_output,
)
from vllm_compat._core.probes import mentions


def case(*features, releases=">=0.11", **settings):
    marks = compares("scheduled_step", *features, releases=releases)
    return pytest.param(settings, marks=marks, id=features[0])


def watch(scheduler, check):
    tracker, schedule = StepTracker(), scheduler.schedule

    def watched(*args, **kwargs):
        before = {req_id: request.status.name for req_id, request in scheduler.requests.items()}
        output = schedule(*args, **kwargs)
        check(tracker.update(scheduler_output=output), output, before)
        return output

    scheduler.schedule = watched


def engine(folder, is_v2=None, is_speculative=False, **settings):
    if is_v2 is not None and release_in(">=0.12,<0.34"):
        os.environ["VLLM_USE_V2_MODEL_RUNNER"] = str(int(is_v2))
        plugins.pretend_triton(is_v2)
    llm, _ = simulate(folder, **settings, **(eagle() if is_speculative else {}))
    client = llm.llm_engine.engine_core
    get_output = client.get_output
    if not mentions(get_output, "post_step"):  # an early engine in this process takes no drafts
        client.get_output = lambda: (get_output(), client.engine_core.post_step(True))[0]
    return llm, client.engine_core.scheduler


@pytest.mark.parametrize(
    "settings",
    [
        case("model runner V1", releases="<0.34", is_v2=False),
        case("model runner V2", releases=">=0.12", is_v2=True),
        case("asynchronous scheduling", async_scheduling=True),
        case("speculative decoding", is_speculative=True),
        case(
            "sliding-window attention",
            layers=("full", "window"),
            num_gpu_blocks_override=13,
            # 0.20.0 undercounts a window's blocks past a cap, which longer steps raise.
            max_num_batched_tokens=64 if release_in("==0.20.0") else 32,
        ),
    ],
)
def test_each_request_is_as_the_scheduler_has_it(tmp_path, settings):
    llm, scheduler = engine(tmp_path, **settings)
    seen, tables, freed = [], {}, []

    def check(step, output, before):
        assert [each.req_id for each in step.requests] == list(output.num_scheduled_tokens)
        assert step.finished_req_ids == output.finished_req_ids
        for each in step.requests:
            request = scheduler.requests[each.req_id]
            statuses = {"WAITING": "new", "RUNNING": "running", "PREEMPTED": "resumed"}
            assert each.status == statuses[before[each.req_id]]
            assert each.num_prompt_tokens == request.num_prompt_tokens
            end = each.num_computed_tokens + each.num_scheduled_tokens
            assert end == request.num_computed_tokens
            if not settings.get("async_scheduling"):
                assert each.num_draft_tokens == max(end - request.num_tokens, 0)
            theirs = scheduler.kv_cache_manager.get_block_ids(each.req_id)
            assert each.block_ids == tuple(map(tuple, theirs))
            kept = tables[each.req_id] if each.status == "running" else [()] * len(theirs)
            for own, old, new in zip(each.block_ids, kept, each.new_block_ids, strict=True):
                assert own[len(old) :] == new
                freed.extend(set(old) - set(own))
            tables[each.req_id] = each.block_ids
            seen.append(each)

    watch(scheduler, check)
    assert tokens(generate(llm)) == expected()
    assert bool(freed) == ("layers" in settings)
    assert {each.status for each in seen} == {"new", "running", "resumed"}
    assert any(each.num_draft_tokens for each in seen) == ("is_speculative" in settings)
    assert {len(each.block_ids) for each in seen} == {len(settings.get("layers", ["full"]))}


@compares("scheduled_step", "the IDs of preempted requests", refused="<0.12")
def test_the_preempted_requests(tmp_path):
    llm, scheduler = engine(tmp_path)
    seen = []

    def check(step, output, before):
        now = {req_id: request.status.name for req_id, request in scheduler.requests.items()}
        lost = {each for each in now if (before[each], now[each]) == ("RUNNING", "PREEMPTED")}
        assert step.preempted_req_ids == lost
        seen.extend(lost)

    watch(scheduler, check)
    generate(llm)
    assert seen


def one_group(block_size=16, **window):
    sizes = {"num_kv_heads": 2, "head_size": 16, "dtype": torch.float32, "block_size": block_size}
    layers = describe_own_kv_cache(layers=1, **sizes, **window)
    if release_in(">=0.35"):
        return kv.KVCacheConfig(9, [], [kv.KVCacheGroup.from_layers(layers)])
    return kv.KVCacheConfig(9, [], [kv.KVCacheGroupSpec(list(layers), *layers.values())])


def two_steps(tracker):
    """A prompt of three blocks, and its first output token."""
    config = make_config(model_folder())
    new = build_new_request_data(
        vllm_config=config,
        req_id="a",
        prompt_token_ids=[1] * 48,
        block_ids=([1, 2, 3],),
        sampling_params=SamplingParams(),
    )
    running = build_cached_request_data(
        req_ids=["a"], num_computed_tokens=[48], num_output_tokens=[1], new_block_ids=[([4],)]
    )
    steps = [
        build_scheduler_output(vllm_config=config, scheduled_new_reqs=[new]),
        build_scheduler_output(vllm_config=config, scheduled_cached_reqs=running),
    ]
    return lambda: [tracker.update(scheduler_output=step).requests[0] for step in steps]


class Idle(SimulatedWorker):
    """It reads no cache, so it runs any kind of layer."""

    def compile_or_warm_up_model(self):
        self.steps = StepTracker()
        return super().compile_or_warm_up_model()

    def execute_model(self, scheduler_output):
        requests = self.steps.update(scheduler_output=scheduler_output).requests
        assert all(each.block_ids for each in requests), "it has found this worker's config"
        ends = [each.num_computed_tokens + each.num_scheduled_tokens for each in requests]
        sampled = [
            [1] if end >= each.num_prompt_tokens else []
            for each, end in zip(requests, ends, strict=True)
        ]
        req_ids = [each.req_id for each in requests]
        output = model_runner_output(req_ids=req_ids, sampled_token_ids=sampled)
        return self.finish_step(output=output)


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({"layers": ["window"], "async_scheduling": True}, id="only a window"),
        case("chunked local attention", layers=["chunked"], model="chunked"),
        case("state-space models", layers=["states"], model="state_space"),
    ],
)
def test_no_table_holds_a_block_that_the_scheduler_has_freed(tmp_path, settings):
    if "states" in settings["layers"]:  # only a cache of prefixes has several states
        settings = {**settings, "enable_prefix_caching": release_in(">=0.14")}
    llm, scheduler = engine(
        tmp_path, worker=f"{__name__}.Idle", num_gpu_blocks_override=200, **settings
    )
    given, freed = {}, set()

    def check(step, output, before):
        for each in step.requests:
            [own], [theirs] = each.block_ids, scheduler.kv_cache_manager.get_block_ids(each.req_id)
            # It may give a block up earlier than the scheduler, but none that the step writes.
            assert [block and their for block, their in zip(own, theirs, strict=True)] == list(own)
            assert own[-1] == theirs[-1]
            given.setdefault(each.req_id, set()).update(each.new_block_ids[0])
            freed.update(given[each.req_id] - set(theirs))

    watch(scheduler, check)
    llm.generate([{"prompt_token_ids": [n] * 50} for n in (3, 4)], greedy(30), use_tqdm=False)
    assert bool(freed) == settings.get("enable_prefix_caching", True)


def test_a_window_is_known_from_the_config_that_is_given_or_that_the_caller_has():
    new, running = two_steps(StepTracker(kv_cache_config=one_group(sliding_window=17)))()
    assert (new.block_ids, running.block_ids) == (((1, 2, 3),), ((0, 0, 3, 4),))

    class Runner:
        def __init__(self):
            self.caches = one_group(sliding_window=18)

        def execute_model(self):
            return two_steps(StepTracker())()

    assert Runner().execute_model()[1].block_ids == ((0, 2, 3, 4),)
    assert two_steps(StepTracker(kv_cache_config=one_group()))()[1].block_ids == ((1, 2, 3, 4),)


def test_a_table_that_cannot_be_known_is_refused():
    class OwnManager(managers.FullAttentionManager):
        def remove_skipped_blocks(self, *args): ...

    own = one_group()
    [group] = own.kv_cache_groups
    if release_in(">=0.35"):
        group.manager_config = dataclasses.replace(group.manager_config, manager_cls=OwnManager)
    elif release_in(">=0.23"):
        managers.KVCacheSpecRegistry.get_manager_class = lambda *args: OwnManager
    else:
        managers.spec_manager_map[kv.FullAttentionSpec] = OwnManager
    for config, cause in [(None, r"StepTracker\(kv_cache_config="), (own, "OwnManager frees")]:
        new, running = two_steps(StepTracker(kv_cache_config=config))()
        assert (new.block_ids, running.new_block_ids) == (((1, 2, 3),), ((4,),))
        with pytest.raises(UnsupportedError, match=cause):
            _ = running.block_ids[0]


def test_a_window_whose_blocks_span_several_ranks_is_refused():
    _, running = two_steps(StepTracker(kv_cache_config=one_group(8, sliding_window=9)))()
    with pytest.raises(UnsupportedError, match="span more tokens"):
        _ = running.block_ids[0]


@compares("scheduled_step", "prompt embeddings")
def test_a_prompt_of_embeddings_keeps_its_length_after_a_cache_hit(tmp_path):
    llm, scheduler = engine(tmp_path, worker=f"{__name__}.Idle", enable_prompt_embeds=True)
    seen = []
    watch(scheduler, lambda step, output, before: seen.extend(step.requests))
    for _ in ("cold", "from the cache"):
        llm.generate({"prompt_embeds": torch.ones(40, 64)}, greedy(2), use_tqdm=False)
    assert {each.num_prompt_tokens for each in seen} == {40}
    is_hit = [each.num_computed_tokens > 0 for each in seen if each.status == "new"]
    assert is_hit == [False, scheduler.cache_config.enable_prefix_caching]


def unknown(name, releases=">=0.11"):
    return pytest.param(name, marks=refuses_unknown("scheduled_step", name, releases=releases))


@pytest.mark.parametrize(
    "name",
    [
        *map(unknown, ("SchedulerOutput", "NewRequestData", "CachedRequestData", "KVCacheConfig")),
        unknown("KVCacheGroupSpec", "<0.35"),
        unknown("KVCacheGroup", ">=0.35"),
        unknown("AttentionSpec", "<0.35"),
    ],
)
def test_an_unknown_field_is_refused(name):
    run = two_steps(StepTracker(kv_cache_config=one_group(sliding_window=17)))
    add_unknown_field(getattr(records, name, None) or getattr(kv, name))
    run()


def test_a_missed_step_is_named():
    cached = types.SimpleNamespace(req_ids=["a"], num_computed_tokens=[3])
    step = types.SimpleNamespace(
        finished_req_ids=set(), scheduled_new_reqs=[], scheduled_cached_reqs=cached
    )
    with pytest.raises(UsageError, match="Request a began in a step that"):
        StepTracker().update(scheduler_output=step)


@first_use
def make_a_tracker(core):
    StepTracker()
