import copy
import functools
import os
import pickle
import subprocess
import sys

import cloudpickle
import pytest
from vllm.v1.core.sched import async_scheduler, scheduler

from support import schedulers
from support.engine import GREEDY, Events, generate, make_config, start, tokens
from support.releases import release_in
from vllm_compat import AsyncScheduler, Scheduler, UnsupportedError, adapt_override

EXPLICIT = [
    schedulers.OldSync,
    schedulers.NewSync,
    schedulers.NewOnOld,
    schedulers.OldOnNew,
    schedulers.OldOnOld,
]


@pytest.mark.parametrize(
    ("cls", "levels"),
    [
        (schedulers.OldSync, {"old"}),
        (schedulers.OldAsync, {"old"}),
        (schedulers.NewAsync, {"new"}),
        (schedulers.NewOnOld, {"old", "new"}),
    ],
)
def test_subclass_runs_in_a_real_engine(models, tmp_path, cls, levels):
    events = Events(tmp_path)
    is_async = issubclass(cls, AsyncScheduler)
    schedulers.choose_in_platform_hook(cls)
    llm = start(models.path("qwen3"), async_scheduling=is_async, disable_log_stats=is_async)

    assert tokens(generate(llm)) == models.expected("qwen3")
    built = events.of("scheduler")
    assert {event["level"] for event in built} == levels
    for event in built:
        assert event["cls"] == cls.__name__
        assert event["pid"] != os.getpid()
        assert event["block_size"] == event["received"]["block_size"] == 16
        assert event["stats"] == [event["received"]["stats"]] * 2 == [not is_async] * 2
    assert {event["level"] for event in events.of("step")} == levels


@pytest.mark.parametrize("is_async", [False, True])
def test_which_class_a_users_own_choice_gives(models, is_async):
    chosen = "support.schedulers.OldAsync"
    config = make_config(models.path("qwen3"), scheduler_cls=chosen, async_scheduling=is_async)
    assert config.scheduler_config.scheduler_cls == chosen


def spy_on(method):
    calls = []
    original = getattr(scheduler.Scheduler, method)

    @functools.wraps(original)
    def spy(self, *args, **kwargs):
        calls.append((args, kwargs))
        return original(self, *args, **kwargs) if method == "schedule" else None

    setattr(scheduler.Scheduler, method, spy)
    return calls


def test_arguments_reach_vllms_scheduler_or_raise(models, tmp_path):
    Events(tmp_path)
    llm, given = schedulers.start_and_capture(models)
    assert llm.generate({"prompt_token_ids": [5]}, GREEDY)
    given = {name: value for name, value in given.items() if not name.endswith("_stats")}

    for cls in EXPLICIT:
        built = cls(**given, log_stats=True)
        assert built.log_stats is built.collect_stats is True
        built.log_stats = False
        assert built.collect_stats is False
        built.collect_stats = True
        assert built.log_stats is True

        steps = spy_on("schedule")
        if release_in(">=0.24"):
            built.schedule(True)
            assert steps[-1] in [((True,), {}), ((), {"throttle_prefills": True})]
        built.schedule()
        assert steps[-1] in [((), {}), ((False,), {}), ((), {"throttle_prefills": False})]

    constructions = spy_on("__init__")
    schedulers.report = lambda *args, **kwargs: None
    async_scheduler.AsyncScheduler.__init__ = scheduler.Scheduler.__init__
    registry = object()
    for cls in [*EXPLICIT, schedulers.OldAsync]:
        cls(**{**given, "hash_block_size": 16, "mm_registry": registry})
        assert constructions[-1][1]["mm_registry"] is registry
        if release_in(">=0.20"):
            cls(**{**given, "hash_block_size": 8})
            assert constructions[-1][1]["hash_block_size"] == 8
        else:
            with pytest.raises(UnsupportedError, match=r"'hash_block_size' in vLLM 0\.1.*>=0\.20"):
                cls(**{**given, "hash_block_size": 8})
        if release_in("==0.11.0"):
            with pytest.raises(UnsupportedError, match="'block_size'"):
                cls(**{**given, "block_size": 32})


def test_classes_and_instances_pickle():
    for cls in [Scheduler, AsyncScheduler, *EXPLICIT]:
        assert pickle.loads(pickle.dumps(cls)) is cls
        instance = cls.__new__(cls)
        instance.log_stats = True
        for clone in (pickle.loads(pickle.dumps(instance)), copy.copy(instance)):
            assert (type(clone), clone.log_stats, clone.collect_stats) == (cls, True, True)


LOAD_AND_RUN = """
import pickle, sys
from vllm.v1.core.sched.async_scheduler import AsyncScheduler
from vllm.v1.core.sched.scheduler import Scheduler
import vllm_compat

vllm_compat.Scheduler  # reads vLLM's signatures, before they are replaced below
calls = []
Scheduler.schedule = lambda self, *args, **kwargs: calls.append([*args, *kwargs.values()])
Scheduler.__init__ = lambda self, **kwargs: calls.append(kwargs["include_finished_set"])
AsyncScheduler.__init__ = Scheduler.__init__
for instance in pickle.load(sys.stdin.buffer):
    class Later(type(instance)): ...

    assert Later.schedule is type(instance).schedule
    instance.schedule(*[True for _ in sys.argv[1:]])
    Later(vllm_config=None, include_finished_set=instance.state)
print(calls)
"""


def test_local_classes_relay_in_another_process():
    def define(base):
        class Mine(base):
            def __init__(self, vllm_config, option=None):
                super().__init__(vllm_config)

            def schedule(self):
                return super().schedule()

        instance = Mine.__new__(Mine)
        instance.state = 5
        return copy.deepcopy(instance)

    instances = [define(Scheduler), define(AsyncScheduler)]
    assert type(pickle.loads(cloudpickle.dumps(instances[0]))) is type(instances[0])
    passed = [True] if release_in(">=0.24") else []
    run = subprocess.run(
        [sys.executable, "-c", LOAD_AND_RUN, *map(str, passed)],
        input=cloudpickle.dumps(instances),
        capture_output=True,
    )
    assert run.returncode == 0, run.stderr.decode()
    assert run.stdout.decode().splitlines()[-1] == str([passed, 5] * 2)


def test_adapt_override_on_a_scheduler_and_a_parents_own_option():
    class Parent(Scheduler):
        def __init__(self, vllm_config, option=None, include_finished_set=False):
            super().__init__(vllm_config, include_finished_set)
            self.option = option

    class Child(Parent):
        def __init__(self, vllm_config, mine=None, option=None):
            super().__init__(vllm_config, option)

    class Decorated(Scheduler):
        @adapt_override
        def __init__(self, vllm_config, include_finished_set=False):
            super().__init__(vllm_config, True)

    constructions = spy_on("__init__")
    assert Child(None, mine=None, option=None, include_finished_set=True).option is None
    assert Child(None, mine=1, option=2, include_finished_set=True).option == 2
    Decorated(vllm_config=None, include_finished_set=False)
    expected = {"vllm_config": None, "include_finished_set": True}
    assert [kwargs for _, kwargs in constructions] == [expected] * 3


def test_bases_are_vllms():
    assert issubclass(Scheduler, scheduler.Scheduler)
    assert issubclass(AsyncScheduler, async_scheduler.AsyncScheduler)
    assert not issubclass(Scheduler, async_scheduler.AsyncScheduler)
