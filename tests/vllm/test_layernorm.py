import contextlib
import copy
import functools
import itertools
import pickle

import cloudpickle
import pytest
import torch
from vllm.model_executor.custom_op import CustomOp
from vllm.model_executor.layers import layernorm

from support.comparison import compares
from support.layers import layer_context
from support.releases import release_in
from vllm_compat import RMSNormGated, UnsupportedError, register_ops


def where_the_layer_exists(test):
    """On 0.11.0, which lacks the layer, the test must end in the error that says so."""

    @functools.wraps(test)
    def run(**fixtures):
        absent = pytest.raises(UnsupportedError, match=r"no RMSNormGated.*>=0\.11\.1")
        with layer_context(), absent if release_in("==0.11.0") else contextlib.nullcontext():
            RMSNormGated(8)
            test(**fixtures)

    return run


def assert_computes(layer, activation, dtype=torch.float32):
    torch.manual_seed(0)
    x, z = torch.randn(2, 5, 8, dtype=dtype)
    layer.weight.data = torch.randn(8, dtype=dtype)
    gate = z.double().sigmoid() * (1 if activation == "sigmoid" else z)
    groups = (x * (1 if layer.norm_before_gate else gate)).double()
    groups = groups.reshape(5, -1, layer.group_size or 8)
    normed = (groups / (groups.square().mean(-1, keepdim=True) + layer.eps).sqrt()).reshape(5, 8)
    expected = normed * layer.weight * (gate if layer.norm_before_gate else 1)
    tolerance = 1e-5 if dtype is torch.float32 else 5e-2
    torch.testing.assert_close(layer(x, z), expected.to(dtype), rtol=tolerance, atol=tolerance)


class OldConstructor(RMSNormGated):
    def __init__(self, hidden_size, eps=1e-5, group_size=None, norm_before_gate=False):
        super().__init__(hidden_size, eps, group_size, norm_before_gate)


class OldForward(OldConstructor):
    def forward_oot(self, x, z=None):
        return torch.nn.functional.rms_norm(x * z * z.sigmoid(), (8,), self.weight, self.eps)


class ReadsActivation(OldConstructor):
    def forward_oot(self, x, z=None):
        gate = z.sigmoid() * (1 if self.activation == "sigmoid" else z)
        return torch.nn.functional.rms_norm(x * gate, (8,), self.weight, self.eps)


class PassesKeywords(RMSNormGated):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)


@where_the_layer_exists
def test_numbers():
    for cls, activation, group_size, norm_before_gate, dtype in itertools.product(
        [RMSNormGated, OldConstructor, PassesKeywords],
        ["swish", "silu", "sigmoid"],
        [None, 4],
        [False, True],
        [torch.float32, torch.bfloat16],
    ):
        layer = cls(8, 1e-6, group_size, norm_before_gate, activation=activation)
        assert type(layer) is cls
        assert isinstance(layer, layernorm.RMSNormGated)
        assert_computes(layer, activation, dtype)


@where_the_layer_exists
def test_a_forward_that_cannot_know_the_activation_refuses_sigmoid():
    for activation in ("silu", "swish"):
        assert_computes(OldForward(8, activation=activation), activation)
    with pytest.raises(UnsupportedError, match=r"OldForward\.forward_oot can't know"):
        OldForward(8, activation="sigmoid")
    assert_computes(ReadsActivation(8, activation="sigmoid"), "sigmoid")


@where_the_layer_exists
def test_an_unknown_activation_is_never_computed_as_silu():
    refusal = UnsupportedError if release_in("<0.20") else AssertionError  # vLLM's own check
    with pytest.raises(refusal):
        RMSNormGated(8, activation="gelu")(*torch.randn(2, 5, 8))


@where_the_layer_exists
def test_a_registered_override_is_built_from_either_class():
    CustomOp.register_oot(OldConstructor, name="RMSNormGated")
    for cls in (RMSNormGated, layernorm.RMSNormGated):
        layer = cls(8, norm_before_gate=True, activation="sigmoid")
        assert type(layer) is OldConstructor
        assert_computes(layer, "sigmoid")


@where_the_layer_exists
def test_an_override_that_derives_from_vllms_class_is_initialised():
    @layernorm.RMSNormGated.register_oot
    class Foreign(layernorm.RMSNormGated):
        pass

    layer = RMSNormGated(8, group_size=4, activation="silu")
    assert type(layer) is Foreign
    assert_computes(layer, "silu")
    if release_in(">=0.20"):
        assert_computes(RMSNormGated(8, activation="sigmoid"), "sigmoid")
    else:
        with pytest.raises(UnsupportedError, match="Derive it from vllm_compat"):
            RMSNormGated(8, activation="sigmoid")


@where_the_layer_exists
def test_it_compiles_as_one_graph():
    layer = OldConstructor(8, activation="sigmoid")
    x, z = torch.randn(2, 5, 8)
    compiled = torch.compile(layer, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(x, z), layer(x, z))


@compares("rms_norm_gated", "default settings", releases=">=0.11.1")
@pytest.mark.parametrize("override", [None, PassesKeywords])
def test_it_equals_vllms_layer_by_position_and_by_keyword(override):
    x, z = torch.randn(2, 5, 8)
    names = (
        "hidden_size",
        "eps",
        "group_size",
        "norm_before_gate",
        "device",
        "dtype",
        "activation",
    )
    settings = [(8,), (8, 0.1, 4), (8, 0.1, None, True, torch.device("cpu"), torch.float32)]
    if release_in(">=0.20"):  # before, vLLM's own is wrong or absent
        settings.append((8, 0.1, 4, True, None, None, "sigmoid"))
    with layer_context():
        expected = [layernorm.RMSNormGated(*arguments)(x, z) for arguments in settings]
        if override:
            register_ops({"RMSNormGated": override})
        for arguments, result in zip(settings, expected, strict=True):
            keywords = dict(zip(names, arguments, strict=False))
            for cls in (RMSNormGated, layernorm.RMSNormGated):
                torch.testing.assert_close(cls(*arguments)(x, z), result)
                torch.testing.assert_close(cls(**keywords)(x, z), result)


@where_the_layer_exists
def test_classes_and_layers_survive_copying():
    class Local(RMSNormGated):
        def __init__(self, hidden_size):
            super().__init__(hidden_size)

    sent = cloudpickle.loads(cloudpickle.dumps(Local))
    assert_computes(sent(8, activation="sigmoid"), "sigmoid")
    assert_computes(cloudpickle.loads(cloudpickle.dumps(Local(8, activation="sigmoid"))), "sigmoid")
    layers = [cls(8, activation="sigmoid") for cls in (RMSNormGated, OldConstructor)]
    for layer in layers:
        for other in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
            assert type(other) is type(layer)
            assert_computes(other, "sigmoid")
