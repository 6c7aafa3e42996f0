import gc
import importlib
import os
import sys
import types

import pytest
import torch
import vllm.config
import vllm.platforms
import vllm.plugins
import vllm.v1.engine.core
import vllm.v1.kv_cache_interface
import vllm.v1.request

from support import plugins
from support.engine import Events, generate, make_config, record, start, tokens
from support.layers import layer_context
from vllm_compat import Gate, PatchError, PatchSet, UnsupportedError, adapt_call, moves


def thaw():
    """The heap is then as it is when plugins load. A frozen one is slow to search."""
    gc.unfreeze()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_patches_run_in_the_engine_core_and_in_both_ranks(models, tmp_path, method):
    os.environ["VLLM_WORKER_MULTIPROC_METHOD"] = method
    plugins.install(tmp_path, "general", "support.plugins:apply_start_up_patches_too")
    script = PatchSet("script")

    @script.wrap("vllm.v1.engine.core:EngineCore.add_request", reason="no plugin applies it")
    def in_script_only(original, *args, **kwargs):
        record("script")
        return original(*args, **kwargs)

    script.apply()
    events = Events(tmp_path)
    llm = start(models.path("qwen3"), tensor_parallel_size=2)

    assert tokens(generate(llm)) == models.expected("qwen3")
    [core], workers = events.of("engine core"), events.of("worker patch")
    assert sorted(worker["rank"] for worker in workers) == [0, 1]
    assert len({os.getpid(), core["pid"], *(worker["pid"] for worker in workers)}) == 4
    for target in plugins.IN_ENGINE_CORE:
        assert [event["pid"] for event in events.of(target)] == [core["pid"]]
    for target in plugins.IN_WORKERS:
        assert sorted(e["pid"] for e in events.of(target)) == sorted(w["pid"] for w in workers)
    assert [event["pid"] for event in events.of("script")] == [core["pid"]] * 3


def test_start_up_stops_where_plugins_load_too_late_for_a_patch(tmp_path):
    """As in a Ray actor, which multiprocessing doesn't start."""
    plugins.install(tmp_path, "general", "support.plugins:apply_start_up_patches_too")
    vllm.plugins.plugins_loaded = False
    with pytest.raises(PatchError, match=r"while EngineCore\.__init__ is already running"):
        vllm.v1.engine.core.EngineCore(None, None, False)


def test_start_up_stops_where_plugins_load_inside_a_patched_constructor(models, monkeypatch):
    patches = PatchSet("tests")

    @patches.wrap("vllm.engine.arg_utils:EngineArgs.__post_init__", reason="")
    def seeded(original, self):
        original(self)
        self.seed = 77

    monkeypatch.setattr(vllm.plugins, "load_plugins_by_group", lambda group: {"": patches.apply})
    vllm.plugins.plugins_loaded = False
    with pytest.raises(PatchError, match=r"EngineArgs\.__post_init__ is already running"):
        vllm.EngineArgs(model=models.path("qwen3"))
    vllm.plugins.load_general_plugins()  # as the error advises
    assert vllm.EngineArgs(model=models.path("qwen3")).seed == 77


def test_a_layer_that_has_bound_its_forward_runs_the_patch():
    layers = importlib.import_module("vllm.model_executor.layers.activation")
    with layer_context():
        layer = layers.NewGELU()
    name, patches = layer._forward_method.__name__, PatchSet("tests")
    patches.wrap(f"{layers.__name__}:NewGELU.{name}", reason="")(
        lambda original, *args, **kwargs: 2 * original(*args, **kwargs)
    )
    patches.apply()
    assert layer(torch.tensor([30.0])).item() == 60


def test_vllms_cache_of_a_function_runs_the_patch():
    thaw()
    processors = importlib.import_module("vllm.transformers_utils.processor")
    patches = PatchSet("tests")
    patches.replace(f"{processors.__name__}:get_processor", reason="")(lambda *a, **k: ["mine"])
    patches.apply()
    first = processors.cached_get_processor("no-model")
    assert first == ["mine"] and processors.cached_get_processor("no-model") is first


def test_vllms_subclass_of_a_replaced_class_runs_the_replacement():
    thaw()
    asynchronous = importlib.import_module("vllm.v1.core.sched.async_scheduler").AsyncScheduler
    patches = PatchSet("tests")

    @patches.replace("vllm.v1.core.sched.scheduler:Scheduler", reason="")
    class Counting(asynchronous.__base__):
        def get_request_counts(self):
            return 7, 7

    patches.apply()
    assert object.__new__(asynchronous).get_request_counts() == (7, 7)


def test_a_class_with_instances_that_its_replacement_would_construct_is_refused():
    thaw()
    params, patches = vllm.SamplingParams(), PatchSet("tests")
    request = adapt_call(vllm.v1.request.Request, neutral={"eos_token_id": None})(
        request_id="a",
        prompt_token_ids=[1],
        sampling_params=params,
        pooling_params=None,
        eos_token_id=None,
    )

    @patches.replace("vllm.v1.request:Request", reason="")
    class Timed(vllm.v1.request.Request):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.deadline = 1

    with pytest.raises(PatchError, match="an instance of Request exists"):
        patches.apply()
    assert type(request) is vllm.v1.request.Request


def test_a_configs_validator_is_refused_but_its_class_may_be_replaced():
    thaw()
    original, patches, refused = vllm.config.ParallelConfig, PatchSet("tests"), PatchSet("refused")
    validator = next(iter(original.__pydantic_decorators__.model_validators))
    refused.wrap(f"vllm.config:ParallelConfig.{validator}", reason="")(lambda original, self: self)
    with pytest.raises(PatchError, match="pydantic has compiled the target"):
        refused.apply()
    mine = patches.replace("vllm.config:CacheConfig", reason="")(
        type("Mine", (vllm.config.CacheConfig,), {})
    )
    patches.apply()
    assert type(vllm.config.CacheConfig()) is mine


def test_a_registered_op_runs_the_patch():
    thaw()
    state = importlib.import_module("vllm.distributed.parallel_state")
    group = types.SimpleNamespace(_all_reduce_out_place=lambda tensor: tensor + 1)
    state._groups["mine"] = lambda: group
    patches = PatchSet("tests")

    @patches.wrap("vllm.distributed.parallel_state:all_reduce", reason="")
    def tenfold(original, tensor, group_name):
        return 10 * original(tensor, group_name)

    @patches.replace("vllm.distributed.parallel_state:all_reduce_fake", reason="")
    def longer(tensor, group_name):
        return tensor.new_empty(7)

    def results():
        reduce = torch.ops.vllm.all_reduce
        real, fake = reduce(torch.ones(1), "mine"), reduce(torch.ones(1, device="meta"), "mine")
        return real.item(), len(fake)

    for _ in range(2):
        assert results() == (2, 1)
        patches.apply()
        assert results() == (20, 7)
        assert [status.state for status in patches.status()] == ["applied"] * 2
        patches.undo()
    assert results() == (2, 1)


OPS = """
import torch
from vllm_compat import resolve
direct_register_custom_op = resolve("vllm.utils:direct_register_custom_op")
def inner(x: torch.Tensor) -> torch.Tensor: return x + 1
direct_register_custom_op("decorated", torch.no_grad()(inner), mutates_args=[])
@torch.library.custom_op("vllm::declared", mutates_args=())
def declared(x: torch.Tensor) -> torch.Tensor: return x + 1
def shared(x: torch.Tensor) -> torch.Tensor: return x + 1
"""
OTHER_OPS = """
import made_up_ops as ops
from made_up_ops import direct_register_custom_op
direct_register_custom_op(op_name="shared", op_func=ops.shared, mutates_args=[])
"""


def test_an_op_runs_the_patch_or_refuses_it(tmp_path):
    thaw()
    (tmp_path / "made_up_ops.py").write_text(OPS)
    (tmp_path / "other_ops.py").write_text(OTHER_OPS)
    sys.path.append(str(tmp_path))
    importlib.import_module("other_ops")
    patches, refused = PatchSet("tests"), PatchSet("refused")
    declared = sys.modules["made_up_ops"].declared
    patches.replace("made_up_ops:declared", reason="")(lambda *a, **k: declared(*a, **k) + 4)
    patches.replace("made_up_ops:shared", reason="")(lambda x: x + 5)
    refused.replace("made_up_ops:inner", reason="")(lambda x: x + 5)

    def results():
        ops = ("decorated", "declared", "shared")
        return [getattr(torch.ops.vllm, op)(torch.zeros(1)).item() for op in ops]

    patches.apply()
    with pytest.raises(PatchError, match="decorated was registered inside a decorator"):
        refused.apply()
    assert results() == [1, 5, 5]
    assert sys.modules["made_up_ops"].declared(torch.zeros(1)).item() == 5
    patches.undo()
    assert results() == [1, 1, 1]


def test_a_patch_causes_no_graph_break():
    thaw()
    home = sys.modules[moves.cdiv.__module__]
    layers = importlib.import_module("vllm.model_executor.layers.activation")
    first, second = PatchSet("first"), PatchSet("second")
    first.replace("vllm.utils:cdiv", reason="")(lambda a, b: a * b)
    second.wrap("vllm.utils:cdiv", reason="")(lambda original, a, b: original(a, b) + 100)
    for name in ("forward_native", "extra_repr"):  # its own, and an inherited one
        second.wrap(f"{layers.__name__}:NewGELU.{name}", reason="")(
            lambda original, *args, **kwargs: 2 * original(*args, **kwargs)
        )
    with layer_context():
        layer = layers.NewGELU()

    @torch.compile(fullgraph=True, backend="eager")
    def step(x):
        return home.cdiv(x, 2), layer.forward_native(x), layer.extra_repr()

    x = torch.tensor([30.0])
    first.apply()
    second.apply()
    assert step(x) == (160, 60, "")
    second.undo()
    assert step(x) == (60, 30, "")


def test_a_moved_target_is_patched_under_its_aliases():
    thaw()
    patches = PatchSet("tests")
    patches.wrap("vllm.utils:cdiv", reason="")(lambda original, a, b: -original(a, b))
    patches.apply()
    assert vllm.v1.kv_cache_interface.cdiv(7, 2) == moves.cdiv(7, 2) == -4
    patches.undo()
    assert vllm.v1.kv_cache_interface.cdiv(7, 2) == 4


def test_a_general_plugins_failure_stops_start_up(models, tmp_path):
    plugins.install(tmp_path, "general", "support.plugins:refuse")
    with pytest.raises(UnsupportedError, match="test_plugin needs vLLM"):
        make_config(models.path("qwen3"))


def test_a_platform_plugins_failure_is_swallowed(tmp_path):
    plugins.install(tmp_path, "platform", "support.plugins:refuse")
    assert vllm.platforms.resolve_current_platform_cls_qualname().endswith("TorchPlatform")


def test_a_failure_while_importing_a_general_plugin_is_swallowed(models, tmp_path):
    (tmp_path / "refusing.py").write_text("from support.plugins import refuse\nrefuse()")
    plugins.install(tmp_path, "general", "refusing:refuse")
    assert make_config(models.path("qwen3")).model_config is not None


def test_a_gate_causes_no_graph_break():
    gate = Gate.vllm(">=0.11") & ~Gate.env("NO_SUCH_VARIABLE", "1") & Gate.package("torch")

    @torch.compile(fullgraph=True, backend="eager")
    def step(x):
        return x + 1 if gate else x

    assert step(torch.zeros(1)).item() == 1
