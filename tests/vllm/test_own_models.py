"""A backend with its own model code: its KV cache, its warm-up, its output and its compilation."""

import dataclasses
import pickle

import pytest
import torch
from vllm import SamplingParams
from vllm.config import CompilationConfig
from vllm.v1.outputs import ModelRunnerOutput

from support.comparison import compares
from support.engine import generate, make_config, record, tokens
from support.first_use import first_use
from support.kinds import WINDOW, build_layers, model_folder, refuse_nothing
from support.layers import layer_context
from support.releases import release_in
from support.simulation import SimulatedWorker, continuation, engine_core, expected, simulate
from torch_backend.attention import TorchAttentionBackend
from torch_backend.platform import TorchPlatform
from vllm_compat import (
    UnsupportedError,
    UsageError,
    build_cached_request_data,
    build_new_request_data,
    build_scheduler_output,
    compilation_mode,
    default_kv_cache_layouts,
    describe_kv_cache,
    describe_own_kv_cache,
    model_runner_output,
    set_compilation_mode,
)

SIZES = {"num_kv_heads": 2, "head_size": 16, "dtype": torch.float32, "block_size": 16}


def full_and_window():
    full = describe_own_kv_cache(layers=["layers.0.full"], **SIZES)
    return full | describe_own_kv_cache(layers="layers.1.window", **SIZES, sliding_window=WINDOW)


@compares("own_kv_cache", "full attention", "sliding-window attention")
def test_the_sizes_describe_what_vllms_layers_of_those_sizes_do():
    refuse_nothing()
    # In some releases a window's layer takes the smallest block that its kernel has.
    TorchAttentionBackend.get_supported_kernel_block_sizes = staticmethod(lambda *spec: [16])
    config = make_config(model_folder())
    with layer_context(config):
        build_layers(config, "full", "window")
    theirs = describe_kv_cache(vllm_config=config)
    # An attention backend adds its kernels' alignment, which is no size.
    for name, layer in theirs.items():
        if release_in(">=0.35"):
            spec = dataclasses.replace(layer.spec, block_stride_alignment=None)
            theirs[name] = dataclasses.replace(layer, spec=spec)
        elif release_in(">=0.32"):
            theirs[name] = dataclasses.replace(layer, block_stride_alignment=None)
    assert (full_and_window(), repr(full_and_window())) == (theirs, repr(theirs))


def test_layers_are_counted_or_numbered_and_bad_sizes_are_named():
    assert list(describe_own_kv_cache(layers=2, **SIZES)) == ["layers.0.attn", "layers.1.attn"]
    assert list(describe_own_kv_cache(layers=range(3, 4), **SIZES)) == ["layers.3.attn"]
    bad = {"layers": [1, 1], "head_size": 0, "block_size": None, "sliding_window": 0, "dtype": "a"}
    for name, value in bad.items():
        with pytest.raises(UsageError, match=name):
            describe_own_kv_cache(**{"layers": 1, **SIZES, name: value})


@dataclasses.dataclass(kw_only=True)
class OwnOutput(ModelRunnerOutput):
    lengths: dict[str, int]
    note: str = "none"


class OwnModelWorker(SimulatedWorker):
    def load_model(self, **options):
        """None of vLLM's layers."""

    def get_kv_cache_spec(self):
        return full_and_window()

    def compile_or_warm_up_model(self):
        new = build_new_request_data(
            vllm_config=self.vllm_config,
            req_id="warm-up",
            prompt_token_ids=range(16),
            block_ids=([1], [2]),
            sampling_params=SamplingParams(),
        )
        cached = build_cached_request_data(
            req_ids=["warm-up"],
            num_computed_tokens=[16],
            num_output_tokens=[1],
            new_block_ids=[([3], [4])],
        )
        for fields in (
            {"scheduled_new_reqs": [new]},
            {"scheduled_cached_reqs": cached},
            {"finished_req_ids": ["warm-up"]},
        ):
            step = build_scheduler_output(vllm_config=self.vllm_config, **fields)
            output = self.execute_model(step) or self.sample_tokens(None)
            record("warm-up", tokens=[int(t) for row in output.sampled_token_ids for t in row])
        return super().compile_or_warm_up_model()

    def output(self, requests, contexts):
        return model_runner_output(
            output_cls=OwnOutput,
            req_ids=[request.req_id for request in requests],
            sampled_token_ids=list(map(self.sample, requests, contexts)),
            lengths={request.req_id: len(request.token_ids) for request in requests},
        )


def test_an_engine_runs_with_no_attention_layer_and_no_attention_backend(tmp_path):
    del TorchPlatform.get_attn_backend_cls
    llm, events = simulate(
        tmp_path,
        f"{__name__}.OwnModelWorker",
        num_gpu_blocks_override=13,
        max_num_batched_tokens=64,
    )
    scheduler, lengths = engine_core(llm).scheduler, []
    update = scheduler.update_from_output

    def read_own_fields(step, output):
        lengths.extend(pickle.loads(pickle.dumps(output)).lengths.values())
        return update(step, output)

    scheduler.update_from_output = read_own_fields
    assert tokens(generate(llm)) == expected()
    assert max(lengths) == 45 + 24
    first, second = continuation(range(16), 2)
    assert [step["tokens"] for step in events.of("warm-up")] == [[first], [second], []]
    assert {request["groups"] for request in events.of("request")} == {2}
    assert "resumed" in {request["status"] for request in events.of("request")}
    assert llm.llm_engine.vllm_config.compilation_config.static_forward_context == {}


def test_the_default_layouts_are_those_of_a_backend_with_no_preference():
    if release_in("<0.29"):
        with pytest.raises(UnsupportedError, match="names no KV cache layouts"):
            default_kv_cache_layouts()
        return
    from vllm.v1.attention.backends.utils import KVCacheLayout

    config = make_config(model_folder())
    worker = SimulatedWorker(config, local_rank=0, rank=0, distributed_init_method="")
    assert worker.get_supported_kv_cache_layouts() == default_kv_cache_layouts()
    only = classmethod(lambda cls: (KVCacheLayout.BLHNC,))
    TorchAttentionBackend.supported_kv_cache_layouts = only
    assert worker.get_supported_kv_cache_layouts() == ["BLHNC"]


def test_a_subclass_of_the_output_may_keep_the_index():
    @dataclasses.dataclass(kw_only=True)
    class Indexed(ModelRunnerOutput):
        req_id_to_index: dict[str, int]

    rows = {"req_ids": ["a", "b"], "sampled_token_ids": [[1], [2]]}
    assert model_runner_output(output_cls=Indexed, **rows).req_id_to_index == {"a": 0, "b": 1}
    swapped = model_runner_output(output_cls=Indexed, **rows, req_id_to_index={"a": 1, "b": 0})
    assert swapped.req_id_to_index == {"a": 1, "b": 0}
    assert swapped.req_ids == (["b", "a"] if release_in(">=0.34") else ["a", "b"])
    with pytest.raises(UnsupportedError, match="Indexed has no argument 'note'"):
        model_runner_output(output_cls=Indexed, **rows, note="lost")
    with pytest.raises(UsageError, match="must derive from ModelRunnerOutput"):
        model_runner_output(output_cls=dict, **rows)


@compares("eager_mode", "default settings")
def test_each_compilation_mode_is_the_one_that_vllm_gives_its_number():
    field = "level" if release_in("==0.11.0") else "mode"
    assert compilation_mode(CompilationConfig()) is None
    names = ["NONE", "STOCK_TORCH_COMPILE", "DYNAMO_TRACE_ONCE", "VLLM_COMPILE"]
    for number, name in enumerate(names):
        theirs = CompilationConfig(**{field: number})
        assert (compilation_mode(theirs), compilation_mode(theirs).name) == (number, name)
        for spelling in (number, name.lower(), compilation_mode(theirs)):
            ours = CompilationConfig()
            set_compilation_mode(ours, spelling)
            assert repr(getattr(ours, field)) == repr(getattr(theirs, field))

    config = make_config(model_folder())
    assert compilation_mode(config).name == "NONE"
    set_compilation_mode(config, "VLLM_COMPILE")
    assert getattr(config.compilation_config, field) == 3
    with pytest.raises(UsageError, match=r"'PIECEWISE' is not .* VLLM_COMPILE"):
        set_compilation_mode(config, "PIECEWISE")
    with pytest.raises(UsageError, match="not a ModelConfig"):
        set_compilation_mode(config.model_config, 0)


@first_use
def describe_one_layer(core):
    describe_own_kv_cache(layers=1, dtype=torch.float16, num_kv_heads=1, head_size=1, block_size=16)
