"""An override, in vLLM's subclasses of its op and in the hardware-agnostic ops."""

import contextlib
import copy
import functools
import importlib
import inspect
import logging
import os
import pickle
import pkgutil
import types

import pytest
import torch
import vllm.config
from torch.testing import assert_close
from vllm.config import VllmConfig
from vllm.config.lora import LoRAConfig
from vllm.lora.utils import from_layer
from vllm.model_executor.layers import activation, linear, rotary_embedding
from vllm.model_executor.layers.layernorm import RMSNorm
from vllm.model_executor.layers.rotary_embedding.base import RotaryEmbedding
from vllm.model_executor.layers.rotary_embedding.llama3_rope import Llama3RotaryEmbedding
from vllm.model_executor.layers.vocab_parallel_embedding import VocabParallelEmbedding

from support.comparison import compares
from support.layers import layer_context
from support.lora import lora_manager
from vllm_compat import import_first, register_ops
from vllm_compat._core.journal import undoing

CALLS = []
ROTARY_SETTINGS = {
    **dict.fromkeys(("head_size", "rotary_dim"), 16),
    **dict.fromkeys(("max_position_embeddings", "orig_max_position", "max_trained_positions"), 32),
    **dict.fromkeys(("scaling_factor", "scaling_factors", "scaling_alpha"), 4.0),
    "base": 100.0,
    "is_neox_style": True,
    "dtype": torch.float32,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
}


def rotate(x, cos, sin):
    first, second = x.unflatten(-1, (-1, 16)).chunk(2, dim=-1)
    cos, sin = cos[:, None], sin[:, None]
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1).flatten(-2)


class FromTable(RotaryEmbedding):
    def forward_oot(self, positions, query, key=None):
        cos, sin = self.cos_sin_cache[positions].chunk(2, dim=-1)
        return rotate(query, cos, sin), rotate(key, cos, sin)


def frequencies(layer):
    return layer.base ** -(torch.arange(8) / 8)


class FromBase(RotaryEmbedding):
    """Right for the op itself, and wrong for each scaled one. So are the next two."""

    def forward_oot(self, positions, query, key=None):
        angles = positions[:, None] * frequencies(self)
        return tuple(rotate(x, angles.cos(), angles.sin()) for x in (query, key))


class OwnTable(FromTable):
    def _compute_cos_sin_cache(self):
        angles = torch.arange(32)[:, None] * frequencies(self)
        return torch.cat([angles.cos(), angles.sin()], -1)


class OwnConstructor(FromTable):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.cos_sin_cache = OwnTable._compute_cos_sin_cache(self)


MODEL = types.SimpleNamespace(rope_theta=100.0)


def by_formula(theta, positions, *tensors):
    angles = positions[:, None] * theta ** -(torch.arange(8) / 8)
    return tuple(rotate(x, angles.cos(), angles.sin()) for x in tensors)


class FromLiteral(RotaryEmbedding):
    """It and the next four name no setting of the layer's, and are wrong for the scaled ones."""

    def forward_oot(self, positions, query, key=None):
        return by_formula(100.0, positions, query.to(self.cos_sin_cache.dtype), key)


class FromGlobal(RotaryEmbedding):
    def forward_oot(self, positions, query, key=None):
        assert positions.max() < len(self.cos_sin_cache)
        return by_formula(MODEL.rope_theta, positions, query, key)


class FromClass(RotaryEmbedding):
    theta = 100.0

    def forward_oot(self, positions, query, key=None):
        assert positions.max() < len(self.cos_sin_cache)
        return by_formula(self.theta, positions, query, key)


class FromConfig(RotaryEmbedding):
    def forward_oot(self, positions, query, key=None):
        assert positions.max() < len(self.cos_sin_cache)
        return by_formula(self.configured(), positions, query, key)

    def configured(self):
        return vllm.config.get_current_vllm_config().additional_config.get("theta", 100.0)


class FromPartial(RotaryEmbedding):
    def forward_oot(self, positions, query, key=None, kernel=functools.partial(by_formula, 100.0)):  # noqa: B008
        assert positions.max() < len(self.cos_sin_cache)
        return kernel(positions, query, key)


class Delegating(RotaryEmbedding):
    def forward_oot(self, positions, query, key=None):
        CALLS.append("rotary")
        return super().forward_native(positions, query.to(torch.float32), key)


FOLLOW_THE_TABLE = [FromTable, Delegating]
TAKE_FROM_ELSEWHERE = [FromLiteral, FromGlobal, FromClass, FromConfig, FromPartial]


class Norm(RMSNorm):
    def forward_oot(self, x, residual=None):
        CALLS.append("norm")
        return super().forward_native(x, residual)


class Gate(activation.SiluAndMul):
    def forward_oot(self, x):
        CALLS.append("gate")
        return super().forward_native(x)


class Column(linear.ColumnParallelLinear):
    def forward(self, x):
        CALLS.append("column")
        return super().forward(x)


def heard():
    lines = []
    logging.getLogger("vllm.compat").addFilter(lambda entry: lines.append(entry.getMessage()))
    return lines


def vllms_rotary_classes():
    for module in pkgutil.iter_modules(rotary_embedding.__path__, f"{rotary_embedding.__name__}."):
        for cls in vars(importlib.import_module(module.name)).values():
            is_own = isinstance(cls, type) and cls.__module__ == module.name
            if is_own and issubclass(cls, RotaryEmbedding):
                yield cls


def rotary(cls):
    names = inspect.signature(cls.__init__).parameters
    return cls(**{name: value for name, value in ROTARY_SETTINGS.items() if name in names})


def rotated(layer):
    query, key = torch.randn(2, 5, 32, generator=torch.Generator().manual_seed(0))
    return layer(torch.tensor([0, 3, 9, 20, 31]), query, key)


@compares("ops", "vLLM's subclasses of an op")
@pytest.mark.parametrize(
    "override", [*FOLLOW_THE_TABLE, FromBase, OwnTable, OwnConstructor, *TAKE_FROM_ELSEWHERE]
)
def test_each_rotary_embedding_gives_vllms_result(override):
    lines, expected = heard(), {}
    with layer_context():
        for cls in vllms_rotary_classes():
            # Some need a GPU, a model's own settings, or other inputs.
            with contextlib.suppress(Exception):
                expected[cls] = rotated(rotary(cls))
        register_ops({"RotaryEmbedding": override})
        reached = set()
        for cls, result in expected.items():
            layer = rotary(cls)
            assert_close(rotated(layer), result, msg=cls.__name__)
            told = [line for line in lines if f".{cls.__name__}:" in line]
            assert len(told) == (not isinstance(layer, override))
            if not told:
                reached.add(cls.__name__.removesuffix("RotaryEmbedding"))
    scaled = {"Llama3", "LinearScaling", "YaRNScaling", "NTKScaling", "DynamicNTKAlpha"}
    assert {f"{name}RotaryEmbedding" for name in scaled} <= {cls.__name__ for cls in expected}
    assert reached >= scaled if override in FOLLOW_THE_TABLE else reached == {""}


@pytest.mark.parametrize("member", ["forward", "forward_native", "forward_cuda"])
def test_a_later_subclass_keeps_its_own_maths(member):
    lines = heard()
    register_ops({"RMSNorm": Norm})
    own = type("Own", (RMSNorm,), {"__module__": "vllm.later", member: lambda self, x: x})
    plain = type("Plain", (RMSNorm,), {"__module__": "vllm.later"})
    anothers = type("Anothers", (RMSNorm,), {})
    with layer_context():
        assert [type(own(4)), type(own(4)), type(anothers(4))] == [own, own, anothers]
        assert isinstance(plain(4), Norm)
    [line] = lines
    assert f"vllm.later.Own: it has its own {member}" in line


def test_a_subclass_keeps_a_helper_that_the_ops_forward_calls():
    op = type("Op", (RMSNorm,), {"__module__": "vllm.later", "scale": lambda self: 1})
    op.forward_native = lambda self, x: x * self.scale()
    doubled = type("Doubled", (op,), {"__module__": "vllm.later", "scale": lambda self: 2})
    register_ops({"Op": type("Mine", (op,), {"forward_oot": lambda self, x: x})})
    with layer_context():
        assert (op(4)(1), doubled(4)(1)) == (1, 2)


def test_an_explicit_registration_wins_and_all_can_be_taken_back():
    own = type("Own", (Llama3RotaryEmbedding,), {})
    with layer_context():
        with undoing():
            register_ops({"RotaryEmbedding": FromTable})
            assert isinstance(rotary(Llama3RotaryEmbedding), FromTable)
        assert type(rotary(Llama3RotaryEmbedding)) is Llama3RotaryEmbedding
        register_ops({"RotaryEmbedding": FromTable})
        Llama3RotaryEmbedding.register_oot(own)
        assert type(rotary(Llama3RotaryEmbedding)) is own


def test_a_reached_layer_can_be_copied_and_compiled():
    register_ops({"RotaryEmbedding": FromTable})
    with layer_context():
        layer = rotary(Llama3RotaryEmbedding)
        for other in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
            assert type(other) is type(layer)
            assert_close(rotated(other), rotated(layer))
        assert_close(rotated(torch.compile(layer, fullgraph=True, backend="eager")), rotated(layer))


def qkv_result():
    layer = linear.QKVParallelLinear(8, 4, 2, bias=False)
    layer.weight.data.copy_(torch.arange(24 * 8).view(24, 8))
    return layer(torch.ones(1, 8))[0]


@compares("ops", "vLLM's subclasses of an op")
def test_a_linear_layers_forward_reaches_its_subclasses():
    with layer_context():
        expected = qkv_result()
        register_ops({"ColumnParallelLinear": Column})
        assert_close(qkv_result(), expected)
    assert CALLS == ["column"]


@compares("ops", "LoRA")
def test_lora_still_finds_the_subclasses():
    def chosen():
        layer = linear.QKVParallelLinear(8, 4, 2)
        return type(from_layer(layer, 1, config.lora_config, ["q", "k", "v"]))

    lines, config = heard(), VllmConfig()
    config.lora_config = LoRAConfig(max_lora_rank=8, lora_dtype=torch.float32)
    with layer_context(config):
        expected = chosen()
        register_ops({"ColumnParallelLinear": Column})
        assert chosen() is expected is not linear.QKVParallelLinear
    assert "LoRA" in lines[0]


@compares("ops", "LoRA")
@pytest.mark.parametrize("is_sharded", [False, True])
def test_lora_wraps_an_overridden_layer_as_it_does_vllms(is_sharded):
    def wrappers():
        sources = [
            (linear.ColumnParallelLinear(8, 8), 0),
            (linear.RowParallelLinear(8, 8), 0),
            (linear.ReplicatedLinear(8, 8), 0),
            (VocabParallelEmbedding(64, 8), 0),
            *((linear.QKVParallelLinear(8, 4, 2), packed) for packed in (1, 3)),
            *((linear.MergedColumnParallelLinear(8, [8, 8]), packed) for packed in (1, 2)),
        ]
        return [from_layer(layer, 1, config, ["part"] * packed) for layer, packed in sources]

    config = LoRAConfig(max_lora_rank=8, lora_dtype=torch.float32, fully_sharded_loras=is_sharded)
    with layer_context():
        expected = wrappers()
        ops = [type(each.base_layer) for each in expected]
        mine = register_ops({op.__name__: type(f"My{op.__name__}", (op,), {}) for op in ops})
        for wrapper, vllms, op in zip(wrappers(), expected, ops, strict=True):
            assert (type(wrapper), type(wrapper.base_layer)) == (type(vllms), mine[op.__name__])


def test_a_model_keeps_its_adapters_layers_under_an_override():
    mine = type("Mine", (linear.QKVParallelLinear,), {})
    register_ops({"QKVParallelLinear": mine})
    with lora_manager() as manager:
        wrapper = manager._adapter_manager.modules["model.layers.1.self_attn.qkv_proj"]
        assert type(wrapper.base_layer) is mine


def agnostic_layers():
    os.environ["VLLM_USE_HW_AGNOSTIC"] = "1"
    package = "vllm.model_executor.models.transformers"
    norm = import_first(f"{package}.fusers.rms_norm:TPAwareRMSNorm")
    assert not issubclass(norm, RMSNorm)
    return norm(4), import_first(f"{package}.layers:get_act_and_mul_fn")("silu")


@compares("ops", "hardware-agnostic ops", releases=">=0.28")
def test_an_override_reaches_the_hardware_agnostic_ops():
    x = torch.randn(3, 4)
    with layer_context():
        originals = agnostic_layers()
        register_ops({"RMSNorm": Norm, "SiluAndMul": Gate})
        for layer, original in zip(agnostic_layers(), originals, strict=True):
            assert isinstance(layer, type(original))
            assert_close(layer(x), original(x))
            assert_close(pickle.loads(pickle.dumps(layer))(x), original(x))
    assert CALLS == ["norm", "norm", "gate", "gate"]


@compares("ops", "hardware-agnostic ops", releases=">=0.28")
def test_an_override_of_the_hardware_agnostic_op_wins_there():
    agnostic = import_first("vllm.model_executor.hw_agnostic.layers.layernorm:RMSNorm")
    lines, own, x = heard(), type("Own", (agnostic,), {}), torch.randn(3, 4)
    with layer_context():
        expected = agnostic_layers()[0](x)
        register_ops({"RMSNorm": own})
        assert type(RMSNorm(4)) is RMSNorm
        assert "derives from the hardware-agnostic op" in lines[0]
        register_ops({"RMSNorm": Norm})
        layer = agnostic_layers()[0]
        assert (type(agnostic(4)), type(RMSNorm(4)), isinstance(layer, own)) == (own, Norm, True)
        assert_close(layer(x), expected)
