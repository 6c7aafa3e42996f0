"""`StepTracker`, beside the scheduler's own records."""

import os
import types

import pytest

from support import plugins
from support.comparison import compares
from support.engine import generate, tokens
from support.kinds import eagle
from support.releases import release_in
from support.simulation import expected, simulate
from vllm_compat import StepTracker, UsageError
from vllm_compat._core.probes import mentions
from vllm_compat._shims.features import Feature


def case(*features, **settings):
    return pytest.param(settings, marks=compares("scheduled_step", *features), id=features[0].name)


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
        case(Feature.RUNNER_V1, is_v2=False),
        case(Feature.RUNNER_V2, is_v2=True),
        case(Feature.ASYNC_SCHEDULING, async_scheduling=True),
        case(Feature.SPECULATIVE, is_speculative=True),
        case(
            Feature.SLIDING_WINDOW,
            layers=("full", "window"),
            num_gpu_blocks_override=13,
            # 0.20.0 undercounts a window's blocks past a cap, which longer steps raise.
            max_num_batched_tokens=64 if release_in("==0.20.0") else 32,
        ),
    ],
)
def test_each_request_is_as_the_scheduler_has_it(tmp_path, settings):
    llm, scheduler = engine(tmp_path, **settings)
    seen, tables = [], {}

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
            for own, table in zip(each.block_ids, theirs, strict=True):
                # The scheduler puts block 0 where a window has passed, and tells nobody.
                assert [a if b else 0 for a, b in zip(own, table, strict=True)] == table
            kept = tables[each.req_id] if each.status == "running" else [()] * len(theirs)
            assert each.block_ids == tuple(map(tuple.__add__, kept, each.new_block_ids))
            tables[each.req_id] = each.block_ids
            seen.append(each)

    watch(scheduler, check)
    assert tokens(generate(llm)) == expected()
    assert {each.status for each in seen} == {"new", "running", "resumed"}
    assert any(each.num_draft_tokens for each in seen) == ("is_speculative" in settings)
    assert {len(each.block_ids) for each in seen} == {len(settings.get("layers", ["full"]))}


@compares("scheduled_step", Feature.PREEMPTED_IDS)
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


def test_a_missed_step_is_named():
    cached = types.SimpleNamespace(req_ids=["a"], num_computed_tokens=[3])
    step = types.SimpleNamespace(
        finished_req_ids=set(), scheduled_new_reqs=[], scheduled_cached_reqs=cached
    )
    with pytest.raises(UsageError, match="Request a began in a step that"):
        StepTracker().update(scheduler_output=step)
