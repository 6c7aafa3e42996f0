"""`RequestTracker`, `model_runner_output` and `finish_step`, driven by vLLM's real engine."""

import types

import pytest
import torch
from vllm import SamplingParams
from vllm.config import ModelConfig
from vllm.sampling_params import StructuredOutputsParams
from vllm.v1.outputs import ModelRunnerOutput

from support.comparison import compares
from support.engine import GREEDY, generate, greedy, make_config, record, tokens
from support.kinds import eagle, model_folder, with_tokenizer
from support.models import prompts
from support.releases import release_in
from support.simulation import (
    SimulatedWorker,
    continuation,
    expected,
    next_token,
    raising_refusals,
    simulate,
    use_runner,
)
from support.unknown import add_unknown_field, refuses_unknown
from vllm_compat import (
    RequestTracker,
    UnsupportedError,
    UsageError,
    build_new_request_data,
    build_scheduler_output,
    has_field,
    import_first,
    model_runner_output,
)


def through_all(feature):
    return [compares(shim, feature) for shim in ("requests", "model_runner_output", "worker")]


def seen(events, fact):
    return {request[fact] for request in events.of("request")}


@pytest.mark.parametrize(
    "is_async",
    [
        pytest.param(False, marks=through_all("synchronous scheduling")),
        pytest.param(True, marks=through_all("asynchronous scheduling")),
    ],
)
@pytest.mark.parametrize(
    "is_v2",
    [
        pytest.param(False, marks=compares("requests", "model runner V1", releases="<0.34")),
        pytest.param(True, marks=compares("requests", "model runner V2", releases=">=0.12")),
    ],
)
def test_chunks_cache_hits_and_preemption(tmp_path, is_async, is_v2):
    use_runner(is_v2=is_v2)
    llm, events = simulate(tmp_path, async_scheduling=is_async)
    outputs = generate(llm)
    assert tokens(outputs) == expected()
    assert outputs[2].num_cached_tokens == 32
    assert seen(events, "status") == {"new", "running", "resumed"}
    assert seen(events, "is_resent") == {is_v2}


@pytest.mark.parametrize(
    ("model", "layer"),
    [
        pytest.param("dense", "window", marks=compares("requests", "sliding-window attention")),
        pytest.param("hybrid", "states", marks=compares("requests", "hybrid models")),
    ],
)
def test_each_group_has_its_own_blocks(tmp_path, model, layer):
    # 0.20.0 undercounts a window's blocks past a cap, and crashes. Longer steps raise the cap.
    step_length = 64 if layer == "window" and release_in("==0.20.0") else 32
    llm, events = simulate(
        tmp_path,
        layers=("full", layer),
        model=model,
        num_gpu_blocks_override=13,
        max_num_batched_tokens=step_length,
        enable_prefix_caching=model == "dense",
    )
    assert tokens(generate(llm)) == expected()
    assert seen(events, "groups") == {2}
    assert "resumed" in seen(events, "status")


@pytest.mark.parametrize(
    "is_async",
    [
        pytest.param(
            False,
            marks=[compares(shim, "pipeline parallelism") for shim in ("requests", "worker")],
        ),
        pytest.param(
            True, marks=compares("requests", "asynchronous pipeline parallelism", releases=">=0.16")
        ),
    ],
)
def test_a_stage_that_does_not_sample_gets_its_tokens(tmp_path, is_async):
    if is_async and release_in(">=0.31"):  # where only V2 may run so
        use_runner(is_v2=True)
    llm, events = simulate(
        tmp_path, is_here=False, pipeline_parallel_size=2, async_scheduling=is_async
    )
    with raising_refusals(events):
        assert tokens(generate(llm)) == expected()
        llm.collective_rpc("get_supported_tasks")  # waits for the first stage, which can lag
    assert_both_stages_ran_the_same(events)
    assert "resumed" in seen(events, "status")


def assert_both_stages_ran_the_same(events):
    steps = {}
    for request in events.of("request"):
        steps.setdefault(request.pop("pid"), []).append(request)
    first, last = steps.values()
    assert first == last


@pytest.mark.parametrize(
    "is_async",
    [
        pytest.param(
            False,
            marks=compares(
                "requests", "speculative decoding in a synchronous pipeline", refused=">=0.11"
            ),
        ),
        pytest.param(
            True,
            marks=compares(
                "requests", "speculative decoding in an asynchronous pipeline", releases=">=0.16"
            ),
        ),
    ],
)
def test_every_stage_learns_which_drafts_were_accepted(tmp_path, is_async):
    use_runner(is_v2=release_in(">=0.31"))
    # Most releases ask that the draft model can be split too.
    ModelConfig.verify_with_parallel_config = lambda self, parallel_config: None
    llm, events = simulate(
        tmp_path, is_here=False, **eagle(), pipeline_parallel_size=2, async_scheduling=is_async
    )
    with raising_refusals(events):
        assert tokens(generate(llm)) == expected()
        llm.collective_rpc("get_supported_tasks")
    assert_both_stages_ran_the_same(events)
    assert seen(events, "rejected") == {0, 1, 2}


@pytest.mark.parametrize(
    "is_async",
    [
        pytest.param(
            False,
            marks=[
                compares(s, "speculative decoding") for s in ("requests", "model_runner_output")
            ],
        ),
        pytest.param(
            True,
            marks=compares("requests", "asynchronous speculative decoding", releases=">=0.11.1"),
        ),
    ],
)
def test_drafts_are_verified(tmp_path, is_async):
    # The first releases fetch drafts only in an engine that has a process of its own.
    # They schedule ahead only of an output that isn't ready, so only of a worker that has one too.
    llm, events = simulate(
        tmp_path,
        is_here=is_async,
        **eagle(),
        async_scheduling=is_async,
        distributed_executor_backend="mp" if is_async else "uni",
    )
    with raising_refusals(events):
        assert tokens(generate(llm)) == expected()
    assert 3 in seen(events, "drafts")
    assert len(events.of("request")) < sum(map(len, expected())), "no draft was accepted"
    # Before 0.14 a resumed request brings stale placeholders, and all three are rejected.
    # So are those that pad a request as it joins, which depends on when the requests arrive.
    has_padding = True in seen(events, "is_padded") or (is_async and release_in("<0.14"))
    assert seen(events, "rejected") - ({3} if has_padding else set()) == {0, 1, 2}
    assert "resumed" in seen(events, "status")
    assert bool(events.of("correction")) is is_async


class Constrained(SimulatedWorker):
    """Says the last word that the grammar allows. Its third draft is always forbidden."""

    def execute_model(self, scheduler_output):
        self.requests = self.tracker.update(scheduler_output=scheduler_output)
        return None if self.requests else model_runner_output(req_ids=[], sampled_token_ids=[])

    def sample_tokens(self, grammar_output):
        [request], accepted = self.requests, []
        masks = grammar_output.grammar_bitmask
        for mask, draft in zip(masks, [*request.draft_token_ids, None], strict=False):
            accepted.append(int(mask[0] & 0b1111).bit_length() - 1)
            if accepted[-1] != draft:
                break
        request.token_ids += accepted
        request.next_draft_token_ids = [2, 1, 3] if accepted[-1] == 1 else [1, 2, 3]
        record("accepted", count=len(accepted))
        return model_runner_output(req_ids=[request.req_id], sampled_token_ids=[accepted])


@pytest.mark.parametrize(
    "executor",
    [
        pytest.param(name, marks=compares("requests", "structured output", releases=">=0.14"))
        for name in ("uni", "mp")
    ],
)
def test_no_draft_escapes_the_grammar(tmp_path, executor):
    llm, events = simulate(
        tmp_path,
        f"{__name__}.Constrained",
        **with_tokenizer(model_folder(eos_token_id=0)),
        **eagle(),
        async_scheduling=True,
        distributed_executor_backend=executor,
    )
    grammar = StructuredOutputsParams(regex="(yesno)+")
    params = SamplingParams(temperature=0, max_tokens=12, structured_outputs=grammar)
    outputs = llm.generate({"prompt_token_ids": [5]}, params, use_tqdm=False)
    assert tokens(outputs) == [[1, 2] * 6]
    if executor == "mp":  # otherwise some releases don't schedule ahead, and fetch no drafts
        assert max(step["count"] for step in events.of("accepted")) == 3


def test_a_request_that_joins_with_padded_drafts_gets_its_own_tokens(tmp_path):
    llm, events = simulate(tmp_path, **eagle(), max_num_seqs=2)
    # The last needs one token computed, and joins when the second ends and the first still decodes.
    short_prompts, lengths = [[3, 4], [5, 6], [7]], [24, 2, 8]
    outputs = llm.generate(
        [{"prompt_token_ids": prompt} for prompt in short_prompts],
        [greedy(length) for length in lengths],
        use_tqdm=False,
    )
    assert tokens(outputs) == list(map(continuation, short_prompts, lengths))
    if release_in(">=0.27"):
        assert True in seen(events, "is_padded")


@pytest.mark.parametrize("is_async", [pytest.param(True, marks=through_all("pooling models"))])
def test_a_pooling_model_gives_its_embeddings(tmp_path, is_async):
    llm, _ = simulate(
        tmp_path, runner="pooling", **with_tokenizer(model_folder()), async_scheduling=is_async
    )
    outputs = llm.embed([{"prompt_token_ids": prompt} for prompt in prompts()], use_tqdm=False)
    assert [each.outputs.embedding for each in outputs] == [[next_token(p)] for p in prompts()]


@compares("requests", "prompt embeddings")
def test_prompt_embeddings_reach_a_runner_that_asks_for_them(tmp_path):
    llm, _ = simulate(tmp_path, enable_prompt_embeds=True, enable_prefix_caching=False)
    requests = [{"prompt_embeds": as_rows(prompt)} for prompt in prompts()]
    assert tokens(llm.generate(requests, GREEDY, use_tqdm=False)) == expected()

    llm.collective_rpc(lambda worker: setattr(_unwrapped(worker), "tracker", RequestTracker()))
    with pytest.raises(UnsupportedError, match="prompt embeddings"):
        llm.generate(requests[0], GREEDY, use_tqdm=False)


def as_rows(prompt):
    return torch.tensor(prompt).float()[:, None].repeat(1, 64)


@compares("requests", "prompt embeddings from the prefix cache", releases=">=0.11.1")
def test_prompt_embeddings_hold_after_a_cache_hit_and_a_preemption(tmp_path):
    llm, events = simulate(tmp_path, enable_prompt_embeds=True)
    requests = [{"prompt_embeds": as_rows(prompt)} for prompt in prompts()]
    assert tokens(llm.generate(requests, GREEDY, use_tqdm=False)) == expected()
    after_a_hit = {each["status"] for each in events.of("request") if each["start"]}
    assert after_a_hit == {"new", "running", "resumed"}


def as_the_scheduler_sends(prompt, flags, num_cached):
    """A step with a prompt of tokens and rows, in which 200 stands for a row."""
    from vllm.v1.core.sched.output import NewRequestData
    from vllm.v1.request import Request

    request = Request(
        request_id="a",
        prompt_token_ids=[each if flag else 200 for each, flag in zip(prompt, flags, strict=True)],
        prompt_embeds=as_rows(prompt),
        prompt_is_token_ids=flags,
        sampling_params=GREEDY,
        pooling_params=None,
    )
    request.num_computed_tokens = num_cached
    data = NewRequestData.from_request(
        request, ([1],), request.prefill_token_ids, strip_computed_prompt_embeds=True
    )
    return step_with([data])


@compares("requests", "a prompt's embeddings without their cached rows", releases=">=0.36")
def test_the_rows_and_flags_of_a_cached_prefix_keep_their_positions():
    prompt, flags = [3, 4, 0, 6, 7], [True, False, True, False, True]
    tracker = RequestTracker(prompt_embeds=True)
    for num_cached, num_unknown in [(3, 3), (1, 1), (5, 1)]:  # it is resumed twice
        [request] = tracker.update(
            scheduler_output=as_the_scheduler_sends(prompt, flags, num_cached)
        )
        assert request.prompt_is_token_ids == flags
        assert request.prompt_embeds[:num_unknown].isnan().all()
        assert torch.equal(request.prompt_embeds[num_unknown:], as_rows(prompt)[num_unknown:])


def real_step():
    config = make_config(model_folder())
    new = build_new_request_data(
        vllm_config=config,
        req_id="a",
        prompt_token_ids=[3, 4],
        block_ids=([1],),
        sampling_params=GREEDY,
    )
    return build_scheduler_output(vllm_config=config, scheduled_new_reqs=[new])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=refuses_unknown("requests", name))
        for name in ("SchedulerOutput", "NewRequestData", "CachedRequestData")
    ],
)
def test_an_unknown_field_is_refused(name):
    step = real_step()
    add_unknown_field(import_first(f"vllm.v1.core.sched.output:{name}"))
    RequestTracker().update(scheduler_output=step)


def test_work_that_the_tracker_cannot_show_is_refused():
    step = real_step()
    for record_, name, value, releases in [
        (step, "kv_cache_block_copies", [(1, 2)], ">=0.26"),
        (step, "mamba_prefill_checkpoints", {0: {"a": (1, 2)}}, ">=0.36"),
        (step.scheduled_new_reqs[0], "replay_start", 1, ">=0.31"),
    ]:
        assert has_field(record_, name) is release_in(releases)
        if release_in(releases):
            default = getattr(record_, name)
            setattr(record_, name, value)
            with pytest.raises(UnsupportedError, match=rf"doesn't support \w+\.{name}"):
                RequestTracker().update(scheduler_output=step)
            setattr(record_, name, default)
    assert RequestTracker().update(scheduler_output=step)[0].scheduled_token_ids == [3, 4]


def _unwrapped(worker):
    return worker if isinstance(worker, SimulatedWorker) else worker.worker


def step_with(new=(), **fields):
    cached = types.SimpleNamespace(
        req_ids=[], new_token_ids=[], resumed_from_preemption=[], resumed_req_ids=set()
    )
    return types.SimpleNamespace(
        scheduled_new_reqs=new,
        scheduled_cached_reqs=cached,
        scheduled_spec_decode_tokens={},
        finished_req_ids=(),
        num_scheduled_tokens={"a": 3},
        **fields,
    )


def new_request(**fields):
    known = {"prompt_token_ids": [3, 200, 5], "prompt_embeds": None, "block_ids": ([1],)}
    return types.SimpleNamespace(req_id="a", num_computed_tokens=0, **known | fields)


def test_a_placeholder_among_tokens_is_marked_or_refused():
    mixed = new_request(prompt_embeds=torch.ones(3, 4), prompt_is_token_ids=[True, False, True])
    [request] = RequestTracker(prompt_embeds=True).update(scheduler_output=step_with([mixed]))
    assert request.prompt_is_token_ids == [True, False, True]
    assert request.prompt_embeds is mixed.prompt_embeds
    with pytest.raises(UnsupportedError, match="prompt embeddings"):
        RequestTracker().update(scheduler_output=step_with([mixed]))


def test_a_replaced_block_table_is_followed():
    tracker = RequestTracker()
    tracker.update(scheduler_output=step_with([new_request()]))
    [request] = tracker.update(scheduler_output=step_with(block_table_updates={"a": ([7, 8],)}))
    assert request.block_ids == [[7, 8]]


def step_past_the_prompt(pooling_params):
    tracker = RequestTracker()
    tracker.update(scheduler_output=step_with([new_request(pooling_params=pooling_params)]))
    step = step_with()
    step.num_scheduled_tokens = {"a": 1}
    vars(step.scheduled_cached_reqs).update(
        req_ids=["a"],
        resumed_from_preemption=[False],
        num_computed_tokens=[3],
        num_output_tokens=[0],
        new_block_ids=[None],
    )
    [request] = tracker.update(scheduler_output=step)
    return request


def test_only_a_pooled_prompt_is_padded_for_a_step_past_its_end():
    assert step_past_the_prompt(pooling_params=object()).scheduled_token_ids == [0]
    with pytest.raises(UnsupportedError, match="needs 4 tokens"):
        _ = step_past_the_prompt(pooling_params=None).scheduled_token_ids


def decode(tracker, num_computed, drafts):
    """A step of the request that `new_request` starts, under asynchronous scheduling."""
    step = step_with()
    step.num_scheduled_tokens = {"a": 1 + len(drafts)}
    step.scheduled_spec_decode_tokens = {"a": drafts}
    vars(step.scheduled_cached_reqs).update(
        req_ids=["a"],
        resumed_from_preemption=[False],
        num_computed_tokens=[num_computed],
        num_output_tokens=[num_computed - 2],
        new_block_ids=[None],
    )
    return tracker.update(scheduler_output=step)[0]


def test_a_missed_step_is_named():
    with pytest.raises(UsageError, match="Request a began in a step that this RequestTracker"):
        decode(RequestTracker(), 3, [])


def test_placeholders_are_filled_padded_or_refused():
    tracker = RequestTracker()
    [request] = tracker.update(
        scheduler_output=step_with([new_request(sampling_params=GREEDY, pooling_params=None)])
    )
    request.token_ids.append(10)
    request.next_draft_token_ids = [11, 12]
    assert decode(tracker, 3, [-1] * 3).draft_token_ids == [11, 12, -1]
    request.token_ids += [11, 40]
    request.next_draft_token_ids = [41, 42, 43]
    assert decode(tracker, 7, [-1] * 2).scheduled_token_ids == [40, 41, 42]
    assert (request.num_computed_tokens, request.num_rejected_drafts) == (5, 2)
    request.token_ids.append(50)
    with pytest.raises(UnsupportedError, match="set its next_draft_token_ids"):
        decode(tracker, 8, [-1])


def test_a_count_is_not_corrected_for_a_step_whose_tokens_are_unknown():
    tracker = RequestTracker()
    [request] = tracker.update(
        scheduler_output=step_with([new_request(sampling_params=GREEDY, pooling_params=None)])
    )
    request.token_ids.append(10)
    request.next_draft_token_ids = [11]
    decode(tracker, 3, [-1]).next_draft_token_ids = []
    with pytest.raises(UnsupportedError, match="Append each sampled token"):
        _ = decode(tracker, 5, [-1]).scheduled_token_ids


def test_an_index_with_a_spare_row_is_kept_or_refused():
    fields = {"req_ids": ["a"], "req_id_to_index": {"a": 1}, "sampled_token_ids": [[7], [8]]}
    if release_in("<0.34"):
        assert model_runner_output(**fields).req_id_to_index == {"a": 1}
    else:
        with pytest.raises(UnsupportedError, match="must have the first rows"):
            model_runner_output(**fields)


def test_building_an_output_breaks_no_graph():
    @torch.compile(fullgraph=True, backend="eager")
    def step(x):
        output = model_runner_output(req_ids=["a"], sampled_token_ids=[], pooler_output=[x + 1])
        return isinstance(output, ModelRunnerOutput), output.pooler_output[0]

    assert step(torch.zeros(1)) == (True, 1)
