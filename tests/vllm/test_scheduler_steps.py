"""A shimmed subclass against vLLM's own scheduler, step by step, with a made-up model."""

import collections
import copy
import dataclasses
import traceback

import pytest
from vllm import envs
from vllm.config import SpeculativeConfig
from vllm.v1 import kv_cache_interface
from vllm.v1.core import kv_cache_utils
from vllm.v1.core.sched import async_scheduler, scheduler
from vllm.v1.outputs import DraftTokenIds
from vllm.v1.request import Request

from support import schedulers
from support.comparison import compares
from support.engine import GREEDY
from support.models import NEW_TOKENS, prompts
from support.releases import release_in
from vllm_compat import (
    AsyncScheduler,
    Scheduler,
    UnsupportedError,
    adapt_call,
    import_first,
    model_runner_output,
)

SYNC = [Scheduler, schedulers.OldSync, schedulers.NewSync, schedulers.NewOnOld, schedulers.OldOnNew]
ASYNC = [AsyncScheduler, schedulers.OldAsync, schedulers.NewAsync]
make_request = adapt_call(Request, neutral={"eos_token_id": None})


class Scenario:
    """The arguments that a real engine gave its scheduler, to be changed for one feature."""

    def __init__(self, given):
        self.arguments = dict(given)
        self.config = self.arguments["vllm_config"] = copy.copy(given["vllm_config"])
        for part in ("parallel_config", "scheduler_config", "cache_config"):
            setattr(self.config, part, copy.copy(getattr(self.config, part)))
        self.cache = self.arguments["kv_cache_config"] = copy.deepcopy(given["kv_cache_config"])
        self.hash_block_size = 16
        self.in_flight = 1
        self.throttles = False

    def set_block_sizes(self, block_size, hash_block_size):
        self.hash_block_size = hash_block_size
        for name, size in [("block_size", block_size), ("hash_block_size", hash_block_size)]:
            if name in self.arguments:
                self.arguments[name] = size

    def steps(self, cls):
        built = cls(**self.arguments)
        hasher = kv_cache_utils.get_request_block_hasher(
            self.hash_block_size, import_first("vllm.utils.hashing:sha256", "vllm.utils:sha256")
        )
        waiting = [
            make_request(
                request_id=str(number),
                prompt_token_ids=prompt,
                sampling_params=GREEDY,
                pooling_params=None,
                eos_token_id=None,
                block_hasher=hasher,
            )
            for number, prompt in enumerate(prompts())
        ]
        requests = {request.request_id: request for request in waiting}
        log, pending = [], collections.deque()
        for number in range(300):
            if waiting and number % 3 == 0:
                built.add_request(waiting.pop(0))
            step = built.schedule(number % 4 != 0) if self.throttles else built.schedule()
            log.append(summary(step))
            pending.append((step, answer(step, requests)))
            if len(pending) == self.in_flight:
                step, output = pending.popleft()
                for result in (built.update_from_output(step, output) or {}).values():
                    tokens = [(each.request_id, each.new_token_ids) for each in result.outputs]
                    log.append((tokens, result.finished_requests))
                if self.config.speculative_config:
                    ids = [i for i, request in requests.items() if request.num_output_tokens]
                    built.update_draft_token_ids(DraftTokenIds(ids, [[7, 7] for _ in ids]))
        assert [request.num_output_tokens for request in requests.values()] == [NEW_TOKENS] * 3
        return log

    def compare(self):
        """vLLM's steps, once every shimmed class has given the same."""
        is_async = self.config.scheduler_config.async_scheduling
        expected = self.steps(async_scheduler.AsyncScheduler if is_async else scheduler.Scheduler)
        for cls in ASYNC if is_async else SYNC:
            assert self.steps(cls) == expected, cls
        return expected


def summary(step):
    new = [(r.req_id, r.num_computed_tokens, r.block_ids) for r in step.scheduled_new_reqs]
    cached = step.scheduled_cached_reqs
    return copy.deepcopy(
        [
            step.num_scheduled_tokens,
            step.scheduled_spec_decode_tokens,
            step.finished_req_ids,
            new,
            (cached.req_ids, cached.num_computed_tokens, cached.new_block_ids),
        ]
    )


def answer(step, requests):
    """A token for each request whose prompt is done, and one more if it had drafts."""
    sampled = []
    for req_id in step.num_scheduled_tokens:
        request = requests[req_id]
        if request.num_computed_tokens < request.num_tokens:
            sampled.append([])
        else:
            sampled.append([7, 7] if req_id in step.scheduled_spec_decode_tokens else [7])
    return model_runner_output(req_ids=list(step.num_scheduled_tokens), sampled_token_ids=sampled)


def overlap_steps(scenario):
    scenario.config.scheduler_config.async_scheduling = True
    scenario.in_flight = 2


def add_a_stage(scenario):
    scenario.config.parallel_config.pipeline_parallel_size = scenario.in_flight = 2


def add_a_data_rank(scenario):
    scenario.arguments["include_finished_set"] = True


def throttle(scenario):
    scenario.throttles = True


def split_context(scenario):
    scenario.config.parallel_config.decode_context_parallel_size = 2
    scenario.set_block_sizes(32, 16 if release_in("==0.11.0") else 32)


def add_a_window(scenario):
    [full] = scenario.cache.kv_cache_groups
    size = 32 if release_in(">=0.20") else 16  # before, all groups have the size that is hashed
    if release_in(">=0.35"):
        manager = import_first("vllm.v1.core.single_type_kv_cache_manager:SlidingWindowManager")
        policy = kv_cache_interface.ManagerConfig(manager, manager.Params(sliding_window=32))
        spec = dataclasses.replace(next(iter(full.kv_cache_specs.values())), block_size=size)
        fields = {"kv_cache_specs": {"window": spec}, "manager_config": policy, "block_size": size}
    else:
        spec = kv_cache_interface.SlidingWindowSpec(
            block_size=size,
            num_kv_heads=2,
            head_size=16,
            dtype=full.kv_cache_spec.dtype,
            sliding_window=32,
        )
        fields = {"layer_names": ["window"], "kv_cache_spec": spec}
    groups = [full, dataclasses.replace(full, **fields)]
    scenario.cache = dataclasses.replace(scenario.cache, num_blocks=40, kv_cache_groups=groups)
    scenario.arguments["kv_cache_config"] = scenario.cache
    scenario.config.cache_config.num_gpu_blocks = 40
    scenario.set_block_sizes(size, 16)


def draft(scenario):
    scenario.config.speculative_config = SpeculativeConfig(
        method="ngram",
        num_speculative_tokens=2,
        prompt_lookup_max=2,
        target_model_config=scenario.config.model_config,
        target_parallel_config=scenario.config.parallel_config,
    )


def engine_arguments(models):
    schedulers.record = lambda *args, **kwargs: None
    return schedulers.start_and_capture(models)[1]


@compares(
    "scheduler",
    "synchronous scheduling",
    "asynchronous scheduling",
    "pipeline parallelism",
    "data parallelism",
    "context parallelism",
    "hybrid models",
    "speculative decoding",
)
def test_the_steps_are_vllms(models):
    given = engine_arguments(models)
    plain = Scenario(given).compare()

    changes = [overlap_steps, add_a_stage, add_a_data_rank, split_context, add_a_window, draft]
    if release_in(">=0.24"):
        changes.append(throttle)
    failures = []  # an engine is slow to start, so one run tells of every feature
    for change in changes:
        scenario = Scenario(given)
        try:
            change(scenario)
            assert scenario.compare() != plain, "The feature changed no step."
        except Exception:
            failures.append(f"{change.__name__}: {traceback.format_exc()}")
    assert not failures, "\n".join(failures)

    context = Scenario(given)
    split_context(context)

    class Asking(Scheduler):
        def __init__(self, vllm_config, hash_block_size=None, **kwargs):
            super().__init__(vllm_config, hash_block_size=hash_block_size, **kwargs)
            self.told = hash_block_size

    # With context parallelism, only 0.11.0's engine still hashes blocks of the cache's size.
    assert Asking(**context.arguments).told == (16 if release_in("==0.11.0") else 32)


@pytest.mark.parametrize(
    "is_v2",
    [
        pytest.param(False, marks=compares("scheduler", "model runner V1", releases="<0.34")),
        pytest.param(True, marks=compares("scheduler", "model runner V2", releases=">=0.12")),
    ],
)
def test_the_steps_for_each_runner_are_vllms(models, is_v2):
    scenario = Scenario(engine_arguments(models))
    envs.VLLM_USE_V2_MODEL_RUNNER = is_v2  # the engine has cached the environment
    if hasattr(scenario.config, "use_v2_model_runner"):
        type(scenario.config).use_v2_model_runner = is_v2
    if release_in(">=0.12,<0.34"):  # where there are two
        assert Scheduler(**scenario.arguments).use_v2_model_runner == is_v2
    scenario.compare()


@compares("scheduler", "diffusion models", releases=">=0.31", refused=">=0.31")
def test_a_diffusion_model_needs_vllms_own_scheduler_among_the_bases(models):
    own = import_first("vllm.v1.core.sched.diffusion_scheduler:DiffusionAsyncScheduler")
    scenario = Scenario(engine_arguments(models))
    scenario.config.scheduler_config.async_scheduling = True
    expected = scenario.steps(own)

    class Mine(schedulers.OldAsync, own): ...

    assert scenario.steps(Mine) == expected
    diffusion = import_first("vllm.config.diffusion:DiffusionConfig")
    scenario.config.diffusion_config = diffusion(canvas_length=4)
    try:
        Mine(**scenario.arguments)
    except UnsupportedError as error:
        pytest.fail(f"The remedy was refused: {error}")
    schedulers.OldAsync(**scenario.arguments)
