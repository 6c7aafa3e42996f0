"""`KVConnectorBase` and `KVConnectorDriver`, under vLLM's real engine."""

import multiprocessing
import re
import types

import pytest
import torch
from vllm import SamplingParams
from vllm.distributed.kv_transfer import get_kv_transfer_group, has_kv_transfer_group
from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorRole
from vllm.forward_context import get_forward_context, set_forward_context
from vllm.v1.core.sched.output import SchedulerOutput

from support import connectors
from support.comparison import compares
from support.connectors import CALLS, Metadata, Notes, calls_of, connect, transfer_config
from support.docs import run_examples
from support.engine import GREEDY, generate, make_config, tokens
from support.kinds import build_layers, model_folder, refuse_nothing
from support.kv_tensors import Cache, backend_class
from support.layers import layer_context
from support.models import prompts
from support.releases import release_in
from support.simulation import expected
from support.unknown import add_unknown_field, refuses_unknown
from torch_backend.attention import TorchAttentionImpl
from vllm_compat import (
    HybridKVConnectorBase,
    KVConnectorBase,
    KVConnectorDriver,
    UnsupportedError,
    UsageError,
    build_new_request_data,
    build_scheduler_output,
    import_first,
)

LATE = ("config", "new", "ready", "preemptions", "finish_forward")
WORKER = KVConnectorRole.WORKER


def in_a_fork(function):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    process.start()
    sender.close()
    return receiver.recv()


def config_for(name="Plain", model="dense"):
    refuse_nothing()
    return make_config(model_folder(model), kv_transfer_config=transfer_config(name))


def run(folder, name, is_async):
    llm = connect(folder, name, async_scheduling=is_async)
    assert tokens(generate(llm)) == expected()
    for _ in range(3):  # the steps that have only finished requests
        llm.llm_engine.engine_core.get_output()
    return CALLS


@pytest.mark.parametrize(
    "is_async",
    [
        pytest.param(False, marks=compares("kv_connector", "synchronous scheduling")),
        pytest.param(True, marks=compares("kv_connector", "asynchronous scheduling")),
    ],
)
def test_a_connector_gets_vllms_calls_and_the_later_hooks(tmp_path, is_async):
    theirs = in_a_fork(lambda: run(tmp_path, "Plain", is_async))
    ours = run(tmp_path, "Shimmed", is_async)

    def shared(calls):
        return [call for call in calls if call[0] not in (*LATE, "wait_for_save")]

    assert shared(ours) == shared(theirs)
    assert len(calls_of("allocated")) > 3, "no request was preempted"
    [worker], [scheduler] = calls_of("config")
    if release_in("==0.11.0"):
        assert worker is scheduler is None
    else:
        assert worker.num_blocks == scheduler.num_blocks == 9

    steps = calls_of("load")
    assert len(steps) > len(calls_of("model")), "no step was empty"
    assert calls_of("preemptions") == calls_of("finish_forward") == steps
    assert calls_of("wait_for_save") == steps
    watched = ("register", "ready", "preemptions", "model", "finish_forward", "wait_for_save")
    order = " ".join(name for name, *_ in ours if name in watched)
    assert re.fullmatch(
        r"register ready( preemptions( model)? finish_forward wait_for_save)+", order
    )
    for length in map(len, prompts()):
        hooks = [c[0] for c in ours if c[0] in ("new", "match", "finished") and c[1] == length]
        assert re.fullmatch(r"new( match)+ finished", " ".join(hooks))


@compares("kv_connector", "sliding-window attention")
def test_a_hybrid_connector_gets_the_blocks_of_each_group(tmp_path):
    llm = connect(
        tmp_path,
        "Hybrid",
        layers=("full", "window"),
        num_gpu_blocks_override=40,
        disable_hybrid_kv_cache_manager=False,
    )
    manager = llm.llm_engine.engine_core.engine_core.scheduler.kv_cache_manager
    assert tokens(generate(llm)) == expected()
    # Until 0.13 vLLM puts all layers in one group if there is any connector.
    assert manager.num_kv_cache_groups == (2 if release_in(">=0.13") else 1)
    assert [len(groups) for [groups] in calls_of("groups")] == [manager.num_kv_cache_groups] * 3
    assert [groups[0] for [groups] in calls_of("groups")] == [b for _, b in calls_of("finished")]
    assert len(calls_of("new")) == 3


@pytest.mark.parametrize(
    "is_async",
    [
        pytest.param(False, marks=compares("kv_connector_driver", "synchronous scheduling")),
        pytest.param(True, marks=compares("kv_connector_driver", "asynchronous scheduling")),
    ],
)
def test_transfers_between_steps_reach_the_scheduler(tmp_path, is_async):
    llm = connect(tmp_path, "Remote", async_scheduling=is_async, num_gpu_blocks_override=20)
    core = llm.llm_engine.engine_core
    pool = core.engine_core.scheduler.kv_cache_manager.block_pool
    num_free = pool.get_num_free_blocks()
    assert tokens(generate(llm)) == expected()
    for _ in range(3):
        core.get_output()

    outputs = [output for [output] in calls_of("output")]
    assert len({each for output in outputs for each in output.finished_recving or ()}) == 3
    assert len({each for output in outputs for each in output.finished_sending or ()}) == 3
    assert pool.get_num_free_blocks() == num_free
    assert calls_of("handshake") == ([] if release_in("==0.11.0") else [[{0: "address"}]])
    core.shutdown()
    assert ["WORKER"] in calls_of("shutdown")


@compares("kv_connector", "failed KV loads", refused="<0.11.1")
def test_a_failed_load_is_computed_again(tmp_path):
    llm = connect(tmp_path, "Failing", connectors.recomputing())
    outputs = llm.generate({"prompt_token_ids": prompts()[0]}, GREEDY, use_tqdm=False)
    assert tokens(outputs) == expected()[:1]
    assert any(output.invalid_block_ids for [output] in calls_of("output"))


@compares("kv_connector", "preempted states of a hybrid model", refused="<0.19")
def test_a_hybrid_models_connector_hears_of_preemptions_in_time():
    connector = connectors.Hybrid(config_for("Hybrid", "hybrid"), WORKER, None)
    connector.handle_preemptions(Metadata(7))
    connector.bind_connector_metadata(Metadata(7))
    assert calls_of("preemptions") == [[7]]


def test_constructors_of_either_age_stack_and_take_any_call():
    class Old(Notes, KVConnectorBase):
        def __init__(self, vllm_config, role):
            super().__init__(vllm_config=vllm_config, role=role)

    class NewOnOld(Old):
        def __init__(self, vllm_config, role, kv_cache_config):
            super().__init__(vllm_config, role, kv_cache_config)
            assert self._kv_cache_config is kv_cache_config

    class OldOnNew(NewOnOld):
        def __init__(self, vllm_config, role):
            super().__init__(vllm_config, role)

    class Bare(Notes, KVConnectorBase): ...

    config, caches = config_for(), object()
    for cls in (Old, NewOnOld, OldOnNew, Bare):
        assert cls(config, WORKER)._kv_cache_config is None
        assert cls(config, WORKER, caches)._kv_cache_config is caches
        connector = cls(vllm_config=config, role=WORKER, kv_cache_config=caches)
        assert connector._kv_cache_config is caches
        assert connector._kv_transfer_config is config.kv_transfer_config
        assert connector.role is WORKER
        assert not connector.has_connector_metadata()


def test_start_load_kv_gets_only_the_options_that_it_declares():
    class Counting(Notes, KVConnectorBase):
        def start_load_kv(self, forward_context, num_tokens=None):
            CALLS.append((forward_context, num_tokens))

    connector = Counting(config_for(), WORKER)
    connector.start_load_kv("context", num_tokens=3, request_ids=["a"])
    assert CALLS == [("context", 3)]


def test_an_override_that_would_not_be_called_rightly_is_refused():
    config = config_for()
    with pytest.raises(UsageError, match="Take kv_connector_metadata"):

        class WithIds(Notes, KVConnectorBase):
            def handle_preemptions(self, preempted_req_ids): ...

    class Unmarked(Notes, KVConnectorBase):
        def request_finished_all_groups(self, request, block_ids): ...

    class WithoutGroups(Notes, HybridKVConnectorBase): ...

    class WithPool(Notes, KVConnectorBase):
        def bind_gpu_block_pool(self, gpu_block_pool): ...

    with pytest.raises(UsageError, match="HybridKVConnectorBase"):
        Unmarked(config, WORKER)
    with pytest.raises(TypeError, match="request_finished_all_groups"):
        WithoutGroups(config, WORKER)
    if release_in("<0.22"):
        with pytest.raises(UnsupportedError, match="never calls bind_gpu_block_pool"):
            WithPool(config, WORKER)
        WithPool.optional_hooks = ("bind_gpu_block_pool",)
    assert WithPool(config, WORKER).role is WORKER


def a_step(num_tokens):
    return types.SimpleNamespace(
        kv_connector_metadata=Metadata(num_tokens),
        total_num_scheduled_tokens=num_tokens,
        finished_req_ids={"done"},
        preempted_req_ids=set(),
        has_sync_kv_loads=bool(num_tokens),
        has_pending_kv_transfers=False,
        scheduled_new_reqs=[],
        kv_checksum_scheduled=None,
    )


def as_vllms_gpu_runner(config, step):
    if release_in(">=0.34"):
        arguments = (config, None, {}, None) if release_in(">=0.36") else (config, {})
        runner = import_first("vllm.v1.worker.gpu.kv_connector:ActiveKVConnector")(*arguments)
        if not step.total_num_scheduled_tokens:
            return runner.no_forward(step).kv_connector_output
        runner.pre_forward(step)
        return runner.post_forward(step.finished_req_ids)
    module = "vllm.v1.worker.kv_connector_model_runner_mixin"
    runner = import_first(f"{module}:KVConnectorModelRunnerMixin")
    if not step.total_num_scheduled_tokens:
        return runner.kv_connector_no_forward(step, config).kv_connector_output
    with set_forward_context({}, config), runner.maybe_get_kv_connector_output(step) as output:
        return output


@compares("kv_connector_driver", "default settings")
def test_the_driver_makes_the_calls_of_vllms_runner():
    config = config_for()
    with layer_context(config):
        driver = KVConnectorDriver(vllm_config=config, kv_cache_config=object())
    driver.register(kv_caches={})
    get_kv_transfer_group().get_finished = lambda finished: (set(finished), {"loaded"})
    for num_tokens in (5, 0):
        CALLS.clear()
        with driver.step(scheduler_output=a_step(num_tokens)) as step:
            if num_tokens:
                with set_forward_context({}, config), driver.forward():
                    pass
        ours = CALLS.copy()
        CALLS.clear()
        assert step.output == as_vllms_gpu_runner(config, a_step(num_tokens))
        assert step.output.finished_recving == {"loaded"}
        assert ours == [call for call in CALLS if call[0] != "register"] != []


def test_the_driver_names_each_misuse_and_hides_the_connector_from_a_warm_up():
    config = config_for()
    with layer_context(config):
        driver = KVConnectorDriver(vllm_config=config, kv_cache_config=object())
    with pytest.raises(UsageError, match="register"), driver.step(scheduler_output=a_step(1)):
        pass
    driver.register(kv_caches={"own layer": "its cache"})
    with pytest.raises(UsageError, match="loaded nothing"), driver.step(scheduler_output=a_step(1)):
        pass
    with pytest.raises(UsageError, match="set_forward_context"):  # noqa: SIM117
        with driver.step(scheduler_output=a_step(1)), driver.forward():
            pass
    with driver.forward():
        assert not has_kv_transfer_group()
    assert [name for name, *_ in CALLS] == ["register"]

    get_kv_transfer_group().wait_for_save = lambda: CALLS.append(("saved", get_forward_context()))
    with driver.step(scheduler_output=a_step(1)):  # noqa: SIM117
        with set_forward_context({}, config), driver.forward():
            context = get_forward_context()
            assert CALLS[-2:] == [("load", 1), ("wait_for_layer", "own layer")]
            with pytest.raises(UsageError, match="once"), driver.forward():
                pass
    assert calls_of("save_layer") == [["own layer", "its cache"]]
    assert calls_of("saved")[0][0] is context


def test_each_of_vllms_layers_reaches_the_connector_once():
    TorchAttentionImpl.forward = lambda *args, **kwargs: CALLS.append(("attention",))
    config = config_for()
    with layer_context(config):
        [(name, layer)] = build_layers(config, "full").items()
        driver = KVConnectorDriver(vllm_config=config, kv_cache_config=object())
    driver.register(kv_caches={name: torch.zeros(1)})
    query, key = torch.rand(3, 64), torch.rand(3, 32)
    with driver.step(scheduler_output=a_step(3)):  # noqa: SIM117
        with set_forward_context({name: "metadata"}, config), driver.forward():
            layer(query, key, key)
    assert [hook for hook, *_ in CALLS] == [
        *("register", "load", "wait_for_layer", "attention", "save_layer"),
        *("wait_for_save", "get_finished"),
    ]


def driver_for(config):
    with layer_context(config):
        driver = KVConnectorDriver(vllm_config=config, kv_cache_config=object())
    driver.register(kv_caches={})
    return driver


def test_a_connector_hears_of_preemptions_before_the_runner_writes_to_a_block():
    config = config_for("Shimmed")
    driver = driver_for(config)
    with driver.step(scheduler_output=a_step(1)):
        # Before 0.19 the base class makes the call, and no runner clears a dense model's blocks.
        assert calls_of("preemptions") == ([[1]] if release_in(">=0.19") else [])
        with set_forward_context({}, config), driver.forward():
            pass
    assert calls_of("preemptions") == [[1]]


def test_a_producer_reports_the_shift_that_images_give_the_positions():
    config = config_for()
    type(config.model_config).uses_mrope = True
    driver, scheduled = driver_for(config), a_step(1)
    params = SamplingParams(extra_args={"kv_transfer_params": {"do_remote_decode": True}})
    new = types.SimpleNamespace(req_id="a", mm_features=["image"], sampling_params=params)
    scheduled.scheduled_new_reqs = [new]

    def run_step(**deltas):
        with driver.step(scheduler_output=scheduled) as step:  # noqa: SIM117
            with set_forward_context({}, config), driver.forward():
                step.mrope_position_deltas.update(deltas)
        return getattr(step.output, "mrope_position_deltas", None)

    if release_in(">=0.35"):
        assert run_step(a=-7) == {"a": -7}
        with pytest.raises(UsageError, match="needs its M-RoPE offset"):
            run_step()
    else:
        assert run_step(a=-7) is run_step() is None


@refuses_unknown("kv_connector_driver", "SchedulerOutput")
def test_the_driver_refuses_an_unknown_field_of_a_step():
    config = config_for()
    driver, step = driver_for(config), build_scheduler_output(vllm_config=config)
    add_unknown_field(SchedulerOutput)
    with driver.step(scheduler_output=step):
        pass


def test_the_manuals_connector_and_backend_work():
    manual, config = run_examples("docs/shims/connectors.md"), config_for()
    manual.MyConnector.__abstractmethods__ = frozenset()  # the manual shows only two hooks
    cache = Cache(backend_class("flash_attn"))
    configs = cache.configs()
    connector = manual.MyConnector(config, WORKER, configs["kv_cache_config"])
    new = build_new_request_data(
        vllm_config=config,
        req_id="a",
        prompt_token_ids=[1] * 40,
        block_ids=([1, 2],),
        sampling_params=SamplingParams(),
    )
    step = build_scheduler_output(vllm_config=config, scheduled_new_reqs=[new])
    assert connector.build_connector_meta(step) == {"a": ((1, 2),)}

    cache.backend = run_examples("docs/shims/kv-cache.md").MyAttentionBackend
    connector._vllm_config, own = configs["vllm_config"], torch.rand(2, 5, 32, 3, 64)
    connector.register_kv_caches({"layer": own})
    assert torch.equal(connector.views["layer"].values, own[1])
