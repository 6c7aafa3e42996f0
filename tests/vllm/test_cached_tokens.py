"""A request's hits as a backend records and reads them, beside those of vLLM's scheduler."""

import copy
import types
from unittest import mock

import pytest
from vllm.config import KVTransferConfig
from vllm.distributed.kv_transfer.kv_connector.v1.base import (
    KVConnectorBase_V1,
    KVConnectorMetadata,
)
from vllm.v1.engine import EngineCoreOutput
from vllm.v1.request import Request, RequestStatus

from support.comparison import compares
from support.engine import greedy
from support.first_use import first_use
from support.releases import release_in
from support.simulation import SimulatedWorker, engine_core, simulate
from support.unknown import add_unknown_field, refuses_unknown
from vllm_compat import (
    CachedTokens,
    UsageError,
    adapt_call,
    cached_tokens,
    record_cached_tokens,
    take_cached_token_fields,
)

HAS_SIXTEEN_MORE = list(range(3, 73))


class Remote(KVConnectorBase_V1):
    """Has one more block of one prompt than the engine has."""

    def __init__(self, vllm_config, role, kv_cache_config=None):
        adapt_call(super().__init__, hints="kv_cache_config")(
            vllm_config, role, kv_cache_config=kv_cache_config
        )

    def get_num_new_matched_tokens(self, request, num_computed_tokens):
        return (16 if request.prompt_token_ids == HAS_SIXTEEN_MORE else 0), False

    def build_connector_meta(self, scheduler_output):
        return KVConnectorMetadata()

    def nothing(self, *args, **kwargs): ...

    start_load_kv = wait_for_layer_load = save_kv_layer = wait_for_save = nothing
    update_state_after_alloc = nothing


class Trusting(SimulatedWorker):
    """Reads no cache, so the connector needn't fill it."""

    def run(self, request):
        return request.token_ids.copy()

    def get_kv_connector_handshake_metadata(self):
        return None


def observe(llm, prompt, after_scheduling):
    """What the engine sends of the hits, what we would send, and what the user sees."""
    scheduler, seen = engine_core(llm).scheduler, types.SimpleNamespace(sent=[], taken=[])

    def schedule(*args, **kwargs):
        step = type(scheduler).schedule(scheduler, *args, **kwargs)
        for req_id in step.num_scheduled_tokens:
            after_scheduling(scheduler.requests[req_id])
        return step

    def update_from_output(step, output):
        twins = {req_id: copy.copy(scheduler.requests[req_id]) for req_id in output.req_ids}
        for twin in twins.values():
            twin.prefill_stats = copy.copy(getattr(twin, "prefill_stats", None))
        outputs = type(scheduler).update_from_output(scheduler, step, output)
        for each in (each for batch in outputs.values() for each in batch.outputs):
            manager = scheduler.kv_cache_manager
            fields = take_cached_token_fields(twins[each.request_id], kv_cache_manager=manager)
            seen.taken.append(hits_in(EngineCoreOutput("a", [], **fields)))
            seen.sent.append(hits_in(each))
        return outputs

    scheduler.schedule, scheduler.update_from_output = schedule, update_from_output
    [output] = llm.generate({"prompt_token_ids": prompt}, greedy(2), use_tqdm=False)
    seen.num_cached_tokens = output.num_cached_tokens
    return seen


def hits_in(output):
    names = ("num_cached_tokens", "num_external_computed_tokens", "prefill_stats")
    return [getattr(output, name) for name in names if hasattr(output, name)]


@compares("cached_tokens", "default settings", "hits in an external cache")
def test_recorded_hits_reach_the_output_as_the_schedulers_own_do(tmp_path):
    transfer = KVTransferConfig(
        kv_connector="Remote", kv_connector_module_path=__name__, kv_role="kv_both"
    )
    llm, _ = simulate(tmp_path, f"{__name__}.Trusting", kv_transfer_config=transfer)
    llm.generate({"prompt_token_ids": HAS_SIXTEEN_MORE[:40]}, greedy(1), use_tqdm=False)
    read = []
    theirs = observe(llm, HAS_SIXTEEN_MORE, lambda request: read.append(cached_tokens(request)))
    external = 16 if release_in(">=0.12") else None
    assert read == [CachedTokens(total=48, external=external), None]
    assert theirs.num_cached_tokens == 48
    assert theirs.taken == theirs.sent

    without_hits = list(range(100, 170))
    ours = observe(llm, without_hits, lambda r: record_cached_tokens(r, local=32, external=16))
    assert ours == theirs


def new_request():
    return adapt_call(Request, hints="eos_token_id")(
        request_id="a",
        prompt_token_ids=[1] * 32,
        sampling_params=greedy(2),
        pooling_params=None,
        eos_token_id=None,
    )


def test_only_the_first_prefill_counts():
    request = new_request()
    assert cached_tokens(request) is None
    record_cached_tokens(request, local=0)
    assert cached_tokens(request) == CachedTokens(total=0, external=0)
    record_cached_tokens(request, local=16, external=4)
    request.status = RequestStatus.PREEMPTED
    record_cached_tokens(request, local=31)
    assert (cached_tokens(request).local, cached_tokens(request).external) == (16, 4)


def test_a_preemption_is_remembered_when_the_request_runs_again(tmp_path):
    llm, _ = simulate(tmp_path, num_gpu_blocks_override=7, long_prefill_token_threshold=16)
    scheduler, resumed = engine_core(llm).scheduler, []

    def schedule(*args, **kwargs):
        preempted = [
            each for each in scheduler.requests.values() if each.status.name == "PREEMPTED"
        ]
        step = type(scheduler).schedule(scheduler, *args, **kwargs)
        for request in scheduler.running:
            if request in preempted and not request.num_output_tokens:
                resumed.append(request)
            record_cached_tokens(request, local=9 if request in resumed else 1)
        return step

    scheduler.schedule = schedule
    if hasattr(scheduler, "scheduler_reserve_full_isl"):  # or the second prompt would only wait
        scheduler.scheduler_reserve_full_isl = False
    prompts = [{"prompt_token_ids": [token] * 60} for token in (3, 4)]
    outputs = llm.generate(prompts, greedy(2), use_tqdm=False)
    assert resumed
    # There vLLM's own scheduler counts again, and finds the two blocks from before the preemption.
    second = 32 if release_in(">=0.20,<0.26") else 1
    assert [each.num_cached_tokens for each in outputs] == [1, second]


@refuses_unknown("cached_tokens", "PrefillStats", releases=">=0.20")
@pytest.mark.parametrize("use", [cached_tokens, lambda each: record_cached_tokens(each, local=1)])
def test_an_unknown_count_is_refused(use):
    request = new_request()
    add_unknown_field(type(request.prefill_stats))
    use(request)


def test_a_whole_prompt_may_be_cached_and_no_more():
    request = new_request()
    record_cached_tokens(request, local=16, external=16)
    assert cached_tokens(request) == CachedTokens(total=32, external=16)
    if release_in("<0.20"):
        assert request.num_cached_tokens == 31
    with pytest.raises(UsageError, match="in a prompt of 32 tokens"):
        record_cached_tokens(request, local=32, external=1)
    with pytest.raises(UsageError, match="negative"):
        record_cached_tokens(request, local=-1)


@first_use
def ask_about_an_answered_request(core):
    assert cached_tokens(mock.Mock(num_output_tokens=1)) is None
