"""Each change of meaning that the checker knows is seen on real vLLM, on both sides of it."""

import asyncio
import dataclasses
import importlib.util
import types
from unittest import mock

import pytest
import torch
from vllm.config import VllmConfig, set_current_vllm_config

from support import moe, plugins, rejection
from support.engine import GREEDY, generate, make_config
from support.kinds import build_layers, model_folder, refuse_nothing
from support.layers import layer_context, on_two_ranks, parallel_context
from support.releases import release_in
from support.simulation import engine_core, simulate
from torch_backend.attention import TorchAttentionBackend
from torch_backend.moe import AllGatherMoE
from torch_backend.platform import TorchPlatform
from vllm_compat import bad_request, resolve
from vllm_compat._tools.check.model.knowledge.meanings import MEANINGS

OBSERVERS = {}


def observes(name, releases=""):
    """The function gives what it sees. `releases` are those that have the thing at all."""

    def register(function):
        OBSERVERS[name] = function, releases
        return function

    return register


def either(seen, *, old, new):
    """Whether it has the new meaning. A third one fails."""
    assert seen in (old, new)
    return seen == new


def config_for(hook=lambda config: None, model="dense", **settings):
    refuse_nothing()
    TorchPlatform.check_and_update_config = staticmethod(hook)
    return make_config(model_folder(model), enable_prefix_caching=False, **settings)


@observes("capture-size-order")
def capture_sizes_ascend(_):
    TorchPlatform.support_static_graph_mode = classmethod(lambda cls: True)
    config = config_for(compilation_config={"cudagraph_capture_sizes": [2, 1, 4]})
    return either(config.compilation_config.cudagraph_capture_sizes, old=[4, 2, 1], new=[1, 2, 4])


@observes("fp8-block-scale", "<0.17")
def a_block_scale_keeps_its_name(_):
    from vllm.model_executor.layers.quantization import fp8

    layer = torch.nn.Module()
    weight = torch.ones(128, 128).to(torch.float8_e4m3fn)
    layer.weight = torch.nn.Parameter(weight, requires_grad=False)
    layer.weight_scale_inv = torch.nn.Parameter(torch.ones(1, 1), requires_grad=False)
    fp8.maybe_post_process_fp8_weight_block = lambda *_: None  # which asks for a GPU
    method = mock.Mock(block_quant=True, act_q_static=False, use_marlin=False)
    fp8.Fp8LinearMethod.process_weights_after_loading(method, layer)
    scales = [name for name, _ in layer.named_parameters() if "scale" in name]
    return either(scales, old=["weight_scale"], new=["weight_scale_inv"])


@observes("rejection-logits", "<0.34")
def rejection_gets_logits(_):
    seen = []

    def note(*arguments, **_):
        seen.append(arguments[5])
        return rejection.RESULT

    importlib.import_module("vllm.v1.sample.rejection_sampler").rejection_sample = note
    rejection.sample(is_greedy=False)
    [given] = seen
    return not torch.allclose(given.sum(-1), torch.ones(3))


@observes("supported-tasks", "<0.21")
def the_server_does_not_ask_for_the_tasks(_):
    from vllm.entrypoints.openai.api_server import init_app_state

    config = config_for()
    client = mock.AsyncMock(vllm_config=config, model_config=config.model_config)
    client.get_supported_tasks.side_effect = InterruptedError
    options = mock.Mock(served_model_name=["tiny"], enable_log_requests=False)
    module = importlib.import_module(init_app_state.__module__)
    module.load_chat_template = mock.Mock(side_effect=EOFError)  # the next step on every release
    configs = [config] if release_in("==0.11.0") else []
    with pytest.raises((InterruptedError, EOFError)) as stopped:
        asyncio.run(init_app_state(client, *configs, types.SimpleNamespace(), options))
    return stopped.type is EOFError


@observes("block-size")
def a_platforms_block_size_is_overwritten(_):
    config = config_for(
        lambda config: setattr(config.cache_config, "block_size", 48), block_size=None
    )
    assert config.cache_config.block_size == 48
    with set_current_vllm_config(config):
        build_layers(config, "full")
    # What the executor does once the model is loaded, if the platform has the hook.
    getattr(TorchPlatform, "update_block_size_for_backend", lambda config: None)(config)
    return config.cache_config.block_size != 48


def bound_by_vllm(prepare=lambda layer: None):
    config = config_for()
    with layer_context(config):
        [(name, layer)] = build_layers(config, "full").items()
    prepare(layer)
    resolve("vllm.v1.worker.utils:bind_kv_cache")({name: torch.zeros(1)}, {name: layer}, [])
    return layer


@observes("layer-cache")
def a_layer_holds_the_tensor_itself(_):
    return either(type(bound_by_vllm().kv_cache), old=list, new=torch.Tensor)


@observes("gate-activation", ">=0.17")
def the_gate_applies_its_activation(_):
    from vllm.model_executor.layers.layernorm import RMSNormGated

    x, z = torch.randn(2, 3, 8, generator=torch.Generator().manual_seed(0))
    with layer_context():
        layers = [RMSNormGated(8, activation=name) for name in ("swish", "sigmoid")]
    return not torch.equal(*(layer.forward_native(x, z) for layer in layers))


@observes("moe-reduction")
def a_moe_layer_sums_the_ranks(folder):
    outputs = []

    def check(rank):
        config = VllmConfig()
        with parallel_context(config, rank, folder, tp=2):
            by_default = {"reduce_results": False} if release_in("<0.20") else {}
            layer, holder = moe.build(quant_config=moe.Choosing(AllGatherMoE), **by_default)
            moe.load(holder)
            outputs.append(moe.run(layer, config))

    on_two_ranks(check)
    return torch.allclose(outputs[0], moe.expected(), atol=1e-4)


def flash_attention_shape():
    from vllm.v1.attention.backends.flash_attn import FlashAttentionBackend

    return FlashAttentionBackend.get_kv_cache_shape(9, 16, 3, 64)


@observes("blocks-first", "<0.26")
def blocks_come_first(_):
    return either(flash_attention_shape(), old=(2, 9, 16, 3, 64), new=(9, 2, 16, 3, 64))


@observes("packed-keys-and-values", "<0.29")
def keys_and_values_are_packed(_):
    shape = flash_attention_shape()
    return either(shape[-3:], old=(16, 3, 64), new=(3, 16, 128))


def dense_model():
    """Where Triton is installed, on a platform that doesn't choose a runner."""
    import torch_backend

    torch_backend.set_up = lambda: None
    plugins.pretend_triton()
    refuse_nothing()
    TorchPlatform.check_and_update_config = staticmethod(lambda config: None)
    return model_folder(architectures=["GlmForCausalLM"], model_type="glm", pad_token_id=0)


@observes("runner-batch")
def the_default_runner_has_no_batch(_):
    config = make_config(dense_model(), async_scheduling=False)
    has_v1 = importlib.util.find_spec("vllm.v1.worker.gpu_model_runner") is not None
    is_v2 = getattr(config, "use_v2_model_runner", not has_v1)
    plugins.pretend_triton(is_present=False)  # or importing a runner would call it
    name = "vllm.v1.worker.gpu.model_runner" if is_v2 else "vllm.v1.worker.gpu_model_runner"
    # A runner can't be built without a GPU, so see which attributes its constructor names.
    constructor = importlib.import_module(name).GPUModelRunner.__init__
    return "input_batch" not in constructor.__code__.co_names


def scheduler_of(llm):
    return llm.llm_engine.engine_core.engine_core.scheduler


@observes("resumed-as-new", ">=0.11.1")
def a_resumed_request_is_scheduled_as_new(folder):
    llm, _ = simulate(folder, model=dense_model())
    scheduler, new, resumed = scheduler_of(llm), [], []
    schedule = scheduler.schedule

    def noting(*arguments, **keywords):
        step = schedule(*arguments, **keywords)
        new.extend(each.req_id for each in step.scheduled_new_reqs)
        resumed.extend(getattr(step.scheduled_cached_reqs, "resumed_req_ids", ()))
        return step

    scheduler.schedule = noting
    generate(llm)
    seen = {"twice new": len(new) > len(set(new)), "resumed": bool(resumed)}
    return either([key for key in seen if seen[key]], old=["resumed"], new=["twice new"])


@observes("layer-binding")
def vllm_asks_the_layer_to_bind(_):
    asked = []
    bound_by_vllm(lambda layer: setattr(layer, "bind_kv_cache", asked.append))
    return bool(asked)


def reaching_the_server(error):
    """What the API server gets if `add_request`, which runs `validate_request`, raises this."""
    from vllm.v1.engine.async_llm import AsyncLLM

    engine = mock.MagicMock(add_request=mock.AsyncMock(side_effect=error))
    engine.vllm_config.cache_config.kv_sharing_fast_prefill = False
    engine._pause_cond, engine._paused = asyncio.Condition(), False
    with pytest.raises(Exception, match=r"^(too long)?$") as raised:
        asyncio.run(anext(AsyncLLM.generate(engine, "prompt", GREEDY, "request")))
    return raised.value


@observes("client-error")
def a_value_error_loses_its_reason(_):
    return either(str(reaching_the_server(ValueError("too long"))), old="too long", new="")


def test_a_bad_request_keeps_its_reason():
    error = bad_request("too long")
    assert reaching_the_server(error) is error


@observes("customized-spec", ">=0.12")
def the_backend_changes_a_layers_spec(_):
    from vllm.v1.worker.gpu import attn_utils

    narrower = classmethod(lambda cls, spec: dataclasses.replace(spec, dtype=torch.int8))
    TorchAttentionBackend.customize_spec = narrower
    config = config_for()
    with layer_context(config):
        build_layers(config, "full")
    describe = getattr(attn_utils, "get_kv_cache_layer_configs", None)
    [described] = (describe or attn_utils.get_kv_cache_spec)(config).values()
    return either(getattr(described, "spec", described).dtype, old=torch.float32, new=torch.int8)


@observes("tensor-layers")
def a_tensors_layers_have_their_own_regions(folder):
    """Two layers of one group can't share memory, so only the new field lists them together."""
    llm, _ = simulate(folder, layers=("full", "full"))
    worker = engine_core(llm).model_executor.driver_worker  # 0.36's scheduler has no tensors
    tensors = worker.kv_cache_config.kv_cache_tensors
    listed = [len(getattr(each, "shared_by", None) or each.layers) for each in tensors]
    return either(listed, old=[1, 1], new=[2])


@pytest.mark.parametrize(
    "meaning",
    [each for each in MEANINGS if release_in(OBSERVERS[each.name][1])],
    ids=lambda meaning: meaning.name,
)
def test_the_meaning_changes_where_the_table_says(meaning, tmp_path):
    observe, _ = OBSERVERS[meaning.name]
    assert observe(tmp_path) == release_in(f">={meaning.since}")
