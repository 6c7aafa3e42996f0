"""The example of each public name runs on vLLM's real objects, and gives what it should.

A config takes a second to build, so the `check_` functions borrow those of the two engines.
"""

import dataclasses
import gc
import importlib
import inspect
import os
import sys
import types
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from packaging.version import Version
from torch.testing import assert_close
from vllm import SamplingParams
from vllm.config import (
    CompilationConfig,
    KVTransferConfig,
    ParallelConfig,
    VllmConfig,
    set_current_vllm_config,
)
from vllm.config.lora import LoRAConfig
from vllm.lora import utils as lora_utils
from vllm.lora.request import LoRARequest
from vllm.model_executor.layers.linear import RowParallelLinear
from vllm.platforms.interface import Platform

from support import lora, moe, rejection
from support.connectors import Notes, calls_of
from support.engine import generate, greedy, make_config, tokens
from support.examples import example, importable
from support.kinds import build_layers, model_folder
from support.layers import layer_context
from support.models import prompts
from support.plugins import pretend_triton
from support.releases import RELEASE, release_in
from support.simulation import SimulatedWorker, engine_core, expected, simulate
from torch_backend.attention import TorchAttentionImpl
from torch_backend.platform import TorchPlatform
from vllm_compat import (
    AttentionRequest,
    CacheHit,
    CircularImportError,
    MoEOutput,
    PatchSet,
    RequestTracker,
    UnsupportedError,
    bad_request,
    build_new_request_data,
    build_scheduler_output,
    compilation_mode,
    compilation_result,
    find_group_cache_hit,
    get_field,
    moves,
    record_cached_tokens,
    resolve,
    uses_v2_model_runner,
)
from vllm_compat._core.version import forget_version

PROMPT = list(range(100))  # six blocks and a part of one
ROOMY = {"max_model_len": 128, "max_num_batched_tokens": 128, "num_gpu_blocks_override": 40}
BadRequest = type(bad_request(""))


def outcome(function, *args, **kwargs):
    """The error that the call ends in, or None."""
    try:
        function(*args, **kwargs)
    except (Exception, SystemExit) as error:
        return error


def failure_of(name, **free_names):
    return outcome(example(name, **free_names).__enter__)


def validate(platform, params):
    """Call the hook as this release does."""
    names = inspect.signature(Platform.validate_request).parameters
    prompt = {"type": "token", "prompt_token_ids": [1]}
    platform.validate_request(*(params if name == "params" else prompt for name in names))


def patches_of(target, **options):
    patches = PatchSet("mine")
    patches.wrap(target, reason="a test", **options)(lambda original, *args, **kwargs: 7)
    return patches


def test_a_function_that_the_block_never_calls_is_noticed():
    with pytest.raises(AssertionError, match="example of require_vllm"), example("require_vllm"):
        pass


def test_versions():
    with example("vllm_version") as ran:
        assert ran.banner == f"my_backend on vLLM {Version(RELEASE).base_version}"
    with example("vllm_version_is") as ran:
        assert ran.lacks_gated_norm == release_in("==0.11.0")
    with example("vllm_version_matches") as ran:
        assert ran.scheduler_counts_cache_lookups == release_in(">=0.27")
    with example("require_vllm") as ran:
        error = outcome(ran.set_up)
        assert isinstance(error, UnsupportedError) if release_in("<0.20") else error is None


def test_errors():
    with example("CompatError", patches=patches_of("json:missing")) as ran:
        cause = "needs vLLM >=0.20" if release_in("<0.20") else "json:missing"
        assert cause in ran.start_up_problem()

    os.environ["MY_FAST_PATH_RELEASES"] = ">=0.20"
    with example("UsageError") as ran:
        assert ran.is_enabled == release_in(">=0.20")
        os.environ["MY_FAST_PATH_RELEASES"] = "newest"
        assert str(failure_of("UsageError")).startswith("MY_FAST_PATH_RELEASES: ")

    config = ParallelConfig()
    if release_in("<0.12"):
        assert "split prefill off" in str(failure_of("UnsupportedError", parallel_config=config))
    else:
        with example("UnsupportedError", parallel_config=config):
            assert config.prefill_context_parallel_size == 2

    with example("MissingNameError") as ran:
        assert isinstance(ran.V1Sampler, type) == release_in("<0.34")

    has_numa = hasattr(config, "numa_bind")
    with example("MissingAttributeError", parallel_config=config, warnings=mock.Mock()) as ran:
        assert getattr(config, "numa_bind", False) == has_numa
        assert ran.warnings.warn.called != has_numa

    with example("CircularImportError") as ran:
        assert ran.has_kernel_config() == hasattr(sys.modules["vllm.config"], "KernelConfig")
        half_imported = types.ModuleType("vllm.config")
        half_imported.__spec__ = ModuleSpec("vllm.config", None)
        half_imported.__spec__._initializing = True
        with mock.patch.dict(sys.modules, {"vllm.config": half_imported}):
            assert isinstance(outcome(ran.has_kernel_config), CircularImportError)

    speed_ups = patches_of("json:missing")
    with pytest.warns(match="without the speed-ups"), example("PatchError", speed_ups=speed_ups):
        assert [each.state for each in speed_ups.status()] == ["failed"]

    os.environ["VLLM_VERSION"] = "dev"
    forget_version()
    with example("UnknownVersionError") as ran:
        assert ran.banner == "vLLM, of no known release"


def test_probes():
    with example("has_module") as ran:
        assert ran.has_v2_runner == release_in(">=0.12")
    with example("has_attribute") as ran:
        assert ran.reports_two_times == release_in(">=0.20")
    with example("has_field") as ran:
        assert ran.needs_index == release_in("<0.34")
    with example("has_parameter") as ran:
        assert ran.takes_hash_size == release_in(">=0.20")
    with example("import_first") as ran:
        assert isinstance(ran.SharedFusedMoE, type) == release_in("<0.20")
    config = ParallelConfig()
    config.data_parallel_rank, has_index = 3, hasattr(config, "data_parallel_index")
    with example("getattr_first", parallel_config=config) as ran:
        assert ran.engine == (0 if has_index else 3)


def test_moved_names(tmp_path):
    with example("moves", num_tokens=33) as ran:
        assert ran.num_blocks == 3
    with example("resolve") as ran:
        assert ran.Attention.__name__ == "Attention" and issubclass(ran.Attention, torch.nn.Module)
    with example("locate") as ran:
        assert (ran.num_blocks, moves.cdiv(1, 16)) == (7, 1)
    with example("Location", my_cdiv=divmod):
        assert moves.cdiv is divmod

    (tmp_path / "v1/sample").mkdir(parents=True)
    for name in ("__init__.py", "sample/__init__.py", "sample/metadata.py"):
        (tmp_path / "v1" / name).touch()
    with example("prefer_vllm", __path__=[str(tmp_path)]) as ran:
        imported = importlib.import_module(f"{ran.__name__}.v1.sample.metadata")
        source = "vllm" if release_in("<0.34") else ran.__name__
        assert imported.__name__ == f"{source}.v1.sample.metadata"


def test_bridges():
    with example("adapt_call", sampling_params=SamplingParams()) as ran:
        assert (ran.request.request_id, ran.request.num_prompt_tokens) == ("warm-up", 3)
    with example("adapt_override") as ran:
        validate(ran.MyPlatform, SamplingParams())
        assert isinstance(outcome(validate, ran.MyPlatform, SamplingParams(n=2)), BadRequest)


def check_fields(config):
    with example("get_field", vllm_config=config) as ran:
        assert (ran.mode, ran.binds) == (0, getattr(config.parallel_config, "numa_bind", False))
    with example("set_field", vllm_config=config):
        assert config.model_config.max_model_len == 64
        assert vars(config.scheduler_config).get("max_model_len", 64) == 64


def test_gates():
    with example("Gate") as ran:
        assert (ran.start_up_note() == "Fused kernels are on") == release_in(">=0.20")
        os.environ["MY_FUSED_KERNELS"] = "0"
        cause = "MY_FUSED_KERNELS is '0'" if release_in(">=0.20") else "is not in >=0.20"
        assert cause in ran.start_up_note()
    with example("Devices") as ran:
        assert ran.HAS_BFLOAT16
        os.environ["MY_DEVICE"] = "310P"
        assert ran.HAS_BFLOAT16.why_not() == "the device is 310P, not A2 or A3"


def test_patches():
    gc.unfreeze()  # a frozen heap is slow to search
    with example("PatchSet") as ran:
        ran.set_up()
        with layer_context():
            assert os.environ["MY_BUFFER_MB"] == "1024"

    patches = patches_of("json:detect_encoding", when="<0.1")
    patches.apply()
    with example("PatchStatus", patches=patches) as ran:
        assert list(ran.idle) == ["mine.<lambda>"] and "not in <0.1" in ran.idle["mine.<lambda>"]


def test_the_pytest_plugin(tmp_path):
    patches = patches_of("colorsys:rgb_to_hls")
    with example("pytest_plugin", patches=patches) as ran:
        (tmp_path / "test_mine.py").write_text(f"from {ran.__name__} import test_the_patches_fit")
        assert pytest.main(["-q", "-p", "no:cacheprovider", str(tmp_path)]) == 0
        assert [each.state for each in patches.status()] == ["declared"]


def test_a_platforms_defaults():
    with example("set_backend_defaults") as defaults, example("disable_compilation") as eager:

        def hook(config):
            defaults.MyPlatform.check_and_update_config(config)
            eager.MyPlatform.check_and_update_config(config)

        TorchPlatform.check_and_update_config = staticmethod(hook)
        config = make_config(model_folder(), block_size=None)
        assert config.parallel_config.worker_cls == "my_backend.worker.MyWorker"
        assert config.scheduler_config.scheduler_cls == "my_backend.scheduler.MyScheduler"
        assert config.cache_config.block_size == 32
        assert config.model_config.enforce_eager and "all" in config.compilation_config.custom_ops

    with example("compilation_mode", vllm_config=config) as ran:
        assert (ran.mode.name, ran.is_compiled) == ("NONE", False)
    compilation = CompilationConfig()
    with example("set_compilation_mode", compilation_config=compilation):
        assert compilation_mode(compilation) == get_field(compilation, "mode") == 2

    with example("bad_request") as ran:
        ran.refuse_logprobs(SamplingParams())
        assert type(outcome(ran.refuse_logprobs, SamplingParams(logprobs=1))) is BadRequest

    torch.accelerator.is_available = lambda: False
    torch.accelerator.empty_cache = mock.Mock(side_effect=RuntimeError)
    with example("tolerate_missing_accelerator"):
        assert torch.accelerator.empty_cache() is None


def test_the_choice_of_a_model_runner():
    importlib.import_module("torch_backend").set_up = lambda: None  # which has a policy too
    pretend_triton()
    gc.unfreeze()
    with example("set_model_runner_policy") as ran:
        ran.set_up()
        config = make_config(model_folder())
        assert uses_v2_model_runner(config) == release_in(">=0.12")
    with example("uses_v2_model_runner", vllm_config=config) as ran:
        assert ran.runner_cls == ("MyRunnerV2" if release_in(">=0.12") else "MyRunnerV1")


def test_what_a_worker_reports():
    config = VllmConfig()
    clock = mock.Mock(perf_counter=mock.Mock(side_effect=[1.0, 3.5]))
    with example("compilation_result", time=clock) as ran:
        result = ran.MyWorker.compile_or_warm_up_model(SimpleNamespace(runner=mock.Mock()))
        assert (result.language_model if release_in(">=0.20") else result) == 2.5
    config.compilation_config.compilation_time = 1.5
    with example("compilation_times", vllm_config=config) as ran:
        assert ran.note == "Compiled in 1.5 s"
    with example("CompilationTimes") as ran:
        assert ran.times[:2] == (12.5, 0.0)
        assert type(ran.times).__module__.startswith("vllm.") == release_in(">=0.20")
    worker = SimpleNamespace(vllm_config=config, local_rank=1)
    with example("worker_device_index", self=worker) as ran:
        assert ran.index == 1
    with example("model_runner_output") as ran:
        assert ran.output.req_ids == ["a", "b"]
        assert list(map(list, ran.output.sampled_token_ids)) == [[7], []]

    compilation_result(0.0)
    with example("active_shims") as ran:
        assert any(line.startswith("compilation_result: ") for line in ran.lines)
    with example("ShimStatus") as ran:
        assert ("compilation_result" in ran.bridged) == release_in("<0.34")


def warm_up_steps(config):
    with example("build_new_request_data", vllm_config=config, sampling_params=greedy(4)) as ran:
        new = ran.new
        assert (list(new.prompt_token_ids), new.block_ids) == ([1] * 16, ([1],))
    with example("build_cached_request_data") as ran:
        running = ran.running
        assert (running.req_ids, running.num_computed_tokens) == (["warm-up"], [16])
    with example("build_scheduler_output", vllm_config=config, new=new, running=running) as ran:
        steps = ran.prefill, ran.decode, ran.finish
        assert [step.total_num_scheduled_tokens for step in steps] == [16, 1, 0]
    return steps


def check_a_runners_steps(config):
    prefill, decode, finish = warm_up_steps(config)
    logits = torch.eye(256)[[7]]

    with example("RequestTracker") as ran:
        assert ran.tokens_to_run(prefill) == [1] * 16

    tracker, run_model = RequestTracker(), mock.Mock(return_value=logits)
    [request] = tracker.update(scheduler_output=prefill)
    with example("TrackedRequest", request=request, run_model=run_model):
        run_model.assert_called_once_with([1] * 16, 0, [[1]])
        assert request.token_ids == [1] * 16 + [7]

    step = {"scheduler_output": decode, "requests": tracker.update(scheduler_output=decode)}
    with example("TorchSampler", vllm_config=config, logits=logits, grammar=None, **step) as ran:
        assert ran.sampled.sampled_token_ids == [[7]]
    report = resolve("vllm.v1.outputs:KVConnectorOutput")(finished_sending={"sent"})
    with example("SampledStep", sampled=ran.sampled, connector_output=report) as ran:
        assert (ran.output.req_ids, ran.output.kv_connector_output) == (["warm-up"], report)

    assert tracker.update(scheduler_output=finish) == []
    [new] = prefill.scheduled_new_reqs
    if release_in(">=0.31"):
        new.replay_start = 1
        assert "replay_start" in str(outcome(tracker.update, scheduler_output=prefill))
    with example("accept_unknown"):
        assert len(tracker.update(scheduler_output=prefill)) == 1


def check_the_kv_cache(worker):
    config = worker.vllm_config
    with example("describe_kv_cache") as ran:
        assert list(ran.get_kv_cache_layer_configs(worker)) == ["layers.0.full"]
    with example("kv_cache_layers", vllm_config=config) as ran:
        assert ran.sizes == {"layers.0.full": (2, 16)}
    [layer] = ran.layers.values()
    with example("bind_kv_cache", layer=layer, num_blocks=5, block_size=16) as ran:
        assert (layer.kv_cache[0] if release_in("<0.19") else layer.kv_cache) is ran.cache

    with example("describe_own_kv_cache") as ran:
        described = ran.MyWorker.get_kv_cache_spec(worker)
        assert sorted(described) == [f"layers.{number}.attn" for number in range(4)]
        assert described["layers.0.attn"] != described["layers.1.attn"]
    with example("default_kv_cache_layouts") as ran:
        if release_in("<0.29"):
            error = outcome(ran.get_supported_kv_cache_layouts, worker)
            assert isinstance(error, UnsupportedError)
        else:
            assert "LBNHC" in ran.get_supported_kv_cache_layouts(worker)


class Runner:
    """The simulated worker's work, in the parts that the examples ask of a runner."""

    def __init__(self, worker):
        self.worker = worker

    def allocate(self, kv_cache_config):
        self.worker.kv_cache_config = kv_cache_config
        return {"layers.0.full": torch.rand(2, kv_cache_config.num_blocks, 16, 2, 16)}

    def prepare(self, scheduler_output):
        self.requests = self.worker.tracker.update(scheduler_output=scheduler_output)
        return {}

    def run_prepared(self):
        sampled = [self.worker.sample(each, self.worker.run(each)) for each in self.requests]
        return [each.req_id for each in self.requests], sampled

    def run(self, scheduler_output):
        self.prepare(scheduler_output)
        return self.run_prepared()


def with_a_runner(worker_cls):
    class Driven(worker_cls, SimulatedWorker):
        def init_device(self):
            super().init_device()
            self.runner = Runner(self)

    return importable(Driven)


def test_an_engine_and_its_prefix_cache(tmp_path):
    with example("WorkerBase") as worker, example("Scheduler") as scheduling:
        worker_cls = with_a_runner(worker.MyWorker)
        settings = {"scheduler_cls": scheduling.MyScheduler, "disable_log_stats": False, **ROOMY}
        llm, _ = simulate(tmp_path, worker_cls, **settings)
        assert tokens(generate(llm)) == expected()
        scheduler = engine_core(llm).scheduler
        assert scheduler.hashes_per_block == 1 and scheduler.step_sizes[0] > 3

    def ask():
        return llm.generate({"prompt_token_ids": PROMPT}, greedy(1), use_tqdm=False)[0]

    def waiting_request():
        llm.llm_engine.add_request(str(len(caught)), {"prompt_token_ids": PROMPT}, greedy(2))
        return caught[-1]

    assert ask().num_cached_tokens == 0
    manager, caught = scheduler.kv_cache_manager, []
    with example("cache_lookup_override") as ran:
        plain, manager.__class__ = type(manager), ran.MyManager
        assert ask().num_cached_tokens == 32  # the whole blocks before the last 64 tokens
        manager.__class__ = plain

    scheduler.add_request = caught.append
    check_lookups(scheduler, waiting_request())
    check_cached_tokens(scheduler, waiting_request())

    with example("AsyncScheduler", MyScheduler=scheduling.MyScheduler) as ran:
        asynchronous = ran.MyAsyncScheduler(
            vllm_config=scheduler.vllm_config,
            kv_cache_config=scheduler.kv_cache_config,
            structured_output_manager=scheduler.structured_output_manager,
            block_size=16,
            hash_block_size=16,
        )
        asynchronous.add_request(waiting_request())
        asynchronous.schedule()
        asynchronous.schedule()  # before the first step's token is known
        assert asynchronous.step_sizes == [100, 1]


def check_lookups(scheduler, request):
    manager, at_hand = scheduler.kv_cache_manager, {"self": scheduler, "request": request}
    manager.make_prefix_cache_stats()  # which starts the counts again
    with example("get_computed_blocks", **at_hand) as ran:
        assert (ran.hit.num_tokens, manager.prefix_cache_stats.hits) == (96, 0)
    with example("record_prefix_cache_stats", **at_hand):
        assert manager.prefix_cache_stats.hits == 96
    hashes = request.block_hashes
    with example("find_longest_cache_hit", self=scheduler, block_hashes=hashes) as ran:
        assert (ran.hit.num_tokens, len(ran.hit.blocks[0])) == (64, 4)
    with example("CacheQuery", self=manager.coordinator, request=request) as ran:
        query = ran.query
        assert (query.block_size, query.max_length) == (16, 99)
    with example("find_group_cache_hit", query=query) as ran:
        assert ran.hit.num_tokens == 96
    with example("CacheHit") as ran:
        assert find_group_cache_hit(ran.NeverHits, query) == CacheHit(([],), 0)
    with example("ComputedBlocks", **at_hand) as ran:
        [blocks] = manager.get_block_ids(request.request_id)
        assert (ran.num_new_tokens, len(blocks)) == (4, 7)


def check_cached_tokens(scheduler, request):
    with example("cached_tokens", request=request) as ran:
        assert ran.num_to_compute == 100
    with (
        example("record_cached_tokens", request=request),
        example("cached_tokens", request=request) as ran,
    ):
        assert ran.num_to_compute == 52
    with example("CachedTokens", request=request) as ran:
        assert ran.is_transferred and (ran.hits.local, ran.hits.external) == (32, 16)
    record_cached_tokens(request, local=32)
    with example("take_cached_token_fields", self=scheduler, request=request) as ran:
        counts = ran.output.prefill_stats if release_in(">=0.20") else ran.output
        assert counts.num_cached_tokens == 32


def test_an_engine_with_a_connector_and_its_worker(tmp_path):
    with (
        example("KVConnectorBase") as plain,
        example("HybridKVConnectorBase") as hybrid,
        example("KVConnectorDriver") as hosting,
    ):

        class Connector(Notes, hybrid.MyConnector, plain.MyConnector):
            store = mock.Mock()

        module, _, name = importable(Connector).rpartition(".")
        transfer = KVTransferConfig(
            kv_connector=name, kv_connector_module_path=module, kv_role="kv_both"
        )
        settings = {"kv_transfer_config": transfer, "distributed_executor_backend": "uni", **ROOMY}
        llm, _ = simulate(tmp_path, with_a_runner(hosting.MyWorker), **settings)
        assert tokens(generate(llm)) == expected()
        scheduler, [worker] = engine_core(llm).scheduler, llm.collective_rpc(lambda own: own)
        assert list(map(list, scheduler.connector.to_prefetch)) == prompts()
        assert [call.args[0] for call in Connector.store.save.mock_calls] == [0, 0, 0]
        assert calls_of("load") and worker.get_kv_connector_handshake_metadata() is None

        Connector.get_finished = lambda self, finished_req_ids: ({"sent"}, None)
        with example("KVConnectorStep", self=worker, scheduler_output=scheduler.schedule()) as ran:
            assert ran.output.kv_connector_output.finished_sending == {"sent"}
        worker.shutdown()
        assert calls_of("shutdown") == [["WORKER"]]

    [[kv_caches]] = calls_of("register")
    check_views(worker, kv_caches)
    check_scheduled_steps(worker)
    check_a_runners_steps(worker.vllm_config)
    with set_current_vllm_config(worker.vllm_config):  # as the engine does for a worker
        check_the_kv_cache(worker)
    check_fields(worker.vllm_config)


def check_views(worker, kv_caches):
    configs = {"vllm_config": worker.vllm_config, "kv_cache_config": worker.kv_cache_config}
    cache = kv_caches["layers.0.full"]
    with example("KVCacheAxes") as declared:
        layer = worker.vllm_config.compilation_config.static_forward_context["layers.0.full"]
        layer.attn_backend = declared.MyBackend
        with example("view_kv_cache", kv_caches=kv_caches, **configs) as ran:
            view = ran.views["layers.0.full"]
            assert torch.equal(view.values, cache[1])
    with example("KVCacheView", view=view, slot=35) as ran:
        assert torch.equal(cache[:, 3:5], cache[:, 1:3])
        assert torch.equal(ran.key, cache[0, 2, 3])


def check_scheduled_steps(worker):
    config = worker.vllm_config
    prefill, decode, finish = warm_up_steps(config)
    with example("StepTracker", kv_cache_config=worker.kv_cache_config) as ran:
        assert ran.tables_to_load(prefill) == {"warm-up": ((1,),)}
        assert ran.tables_to_load(decode) == {}
    tracker, tables = ran.tracker, {"warm-up": ((1, 2),)}

    with example("ScheduledStep", tracker=tracker, tables=tables, scheduler_output=finish):
        assert tables == {}
    new = build_new_request_data(
        vllm_config=config,
        req_id="long",
        prompt_token_ids=PROMPT[:40],
        block_ids=([4, 5, 6],),
        sampling_params=greedy(1),
        num_computed_tokens=16,
    )
    step = build_scheduler_output(vllm_config=config, scheduled_new_reqs=[new])
    [request] = tracker.update(scheduler_output=step).requests
    with example("ScheduledRequest", request=request, block_size=16) as ran:
        assert ran.to_save == [5]


def test_an_attention_layer_gets_the_platforms_backend():
    config = make_config(model_folder())
    with (
        example("CustomAttentionBackend", MyAttentionImpl=TorchAttentionImpl) as backend,
        example("attention_selector") as selector,
        example("AttentionRequest") as checking,
    ):
        sys.modules["my_backend"] = sys.modules["my_backend.attention"] = backend
        TorchPlatform.get_attn_backend_cls = selector.MyPlatform.get_attn_backend_cls
        with layer_context(config):
            [layer] = build_layers(config, "full").values()
        assert layer.attn_backend is backend.MyBackend and type(layer.impl) is TorchAttentionImpl

        fields = dict.fromkeys(each.name for each in dataclasses.fields(AttentionRequest))
        mla, sinks = (
            AttentionRequest(**{**fields, "features": frozenset([flag])})
            for flag in ("use_mla", "has_sink")
        )
        assert selector.MyPlatform.get_attn_backend_cls(mla).endswith(".MyMLABackend")
        checking.check_attention(mla)
        assert "with has_sink" in str(outcome(checking.check_attention, sinks))


def test_attention_metadata():
    tensors = {"device": "cpu", "block_table": torch.zeros(2, 1), "slots": torch.arange(4)}
    with example("build_attention_metadata", **tensors) as ran:
        name = "seq_lens_cpu_upper_bound" if release_in(">=0.20") else "seq_lens_cpu"
        assert getattr(ran.metadata, name).tolist() == [8, 0]
    with example("unpad_attention_metadata", metadata=ran.metadata) as ran:
        assert ran.unpadded.seq_lens.tolist() == [8]
        assert ran.unpadded.slot_mapping.tolist() == [0, 1, 2]


def test_layers():
    gc.unfreeze()
    x, gate = torch.randn(2, 3, 8)
    with layer_context():
        with example("register_ops") as ran:
            result = ran.SiluAndMul()(torch.cat([gate, x], dim=-1))
            assert_close(result, gate * gate.sigmoid() * x)
            assert type(ran.SiluAndMul()) is ran.MySiluAndMul

        tensors = {"hidden_size": 8, "hidden_states": x, "gate": gate}
        if release_in("==0.11.0"):
            assert isinstance(failure_of("RMSNormGated", **tensors), UnsupportedError)
        else:
            with example("RMSNormGated", **tensors) as ran:
                normed = torch.nn.functional.rms_norm(x * gate.sigmoid(), [8], eps=1e-5)
                assert torch.allclose(ran.output, normed, atol=1e-5)

        with example("register_lora_classes") as ran:
            config = LoRAConfig(max_lora_rank=8, lora_dtype=torch.float32)
            wrapped = lora_utils.from_layer(RowParallelLinear(8, 8), 1, config, [])
            assert type(wrapped) is ran.MyRowWithLoRA


def test_a_lora_adapter_in_memory(tmp_path):
    settings = {"r": 4, "lora_alpha": 4, "target_modules": ["down_proj", "o_proj", "q_proj"]}
    received = {1: (lora.weights(), settings)}
    with example("load_lora_adapter", received=received) as ran, lora.lora_manager() as manager:
        manager.__class__ = ran.MyLoRAManager
        manager.add_adapter(LoRARequest("sent", 1, str(tmp_path)))  # which is empty
        assert manager.list_adapters() == {1}


def experts(hidden_states, w13, w2, weights, ids):
    assert torch.equal(hidden_states, moe.TOKENS)
    return moe.expected(weights, ids, *w13.float().chunk(2, dim=1), w2.float())


def test_mixtures_of_experts():
    gc.unfreeze()
    config = VllmConfig()
    with layer_context(config), example("MoESettings") as routing:
        router = mock.Mock(wraps=routing.my_router)
        with example("MoEMethod", my_router=router, my_experts=experts):
            layer, holder = moe.build()
            moe.load(holder)
            assert torch.allclose(moe.run(layer, config), moe.expected(), atol=1e-5)

        with example("make_expert_params_mapping", self=layer) as ran:
            assert len(ran.rows) == 24 and ran.rows[-1][1:] == ("experts.7.up_proj.", 7, "w3")

        with example("QuantizedMoEMethod", my_router=router, my_int8_experts=experts) as ran:
            layer, holder = moe.build(quant_config=moe.Choosing(ran.MyInt8MoE))
            gate, up, down = ((4 * each).round() for each in (moe.GATE, moe.UP, moe.DOWN))
            holder.w13.copy_(torch.cat([gate, up], dim=1))
            holder.w2.copy_(down)
            wanted = moe.expected(gate=gate, up=up, down=down)
            assert torch.allclose(moe.run(layer, config), wanted, rtol=1e-4, atol=1e-3)

        with example("MoEOutput") as ran:
            settings = router.call_args.args[2]
            assert ran.combine(wanted, settings) == MoEOutput(wanted, is_reduced=True)


def test_sampling():
    with example("check_sampling_params") as ran:
        validate(ran.MyPlatform, SamplingParams(extra_args={"my_option": 1}))
        error = outcome(validate, ran.MyPlatform, SamplingParams(extra_args={"another": 1}))
        assert isinstance(error, BadRequest) and "another" in str(error)

    gc.unfreeze()
    accept = mock.Mock(return_value=rejection.RESULT)
    uncalled = ["my_rejection_sample"] if release_in(">=0.34") else []
    with example("replace_rejection_sample", my_accept=accept, uncalled=uncalled):
        if release_in("<0.34"):
            assert torch.equal(rejection.sample(is_greedy=True), rejection.RESULT)
            best = rejection.LOGITS[rejection.DRAFT_ROWS].argmax(dim=-1)
            assert torch.equal(accept.call_args.args[2], best)
