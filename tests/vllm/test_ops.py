import os

import pytest
import torch
from vllm.model_executor.layers import activation
from vllm.model_executor.layers.layernorm import RMSNorm
from vllm.model_executor.layers.linear import ReplicatedLinear
from vllm.model_executor.layers.rotary_embedding.base import RotaryEmbedding

from support.comparison import compares
from support.docs import run_examples
from support.engine import generate, start, tokens
from support.layers import layer_context
from support.releases import release_in
from vllm_compat import UnsupportedError, UsageError, import_first, register_ops
from vllm_compat._core.journal import undoing


class MyNorm(RMSNorm):
    def forward_oot(self, x, residual=None):
        return x + 1


class MyLinear(ReplicatedLinear):  # a CustomOp at first, later a PluggableLayer
    pass


def test_vllm_builds_the_overrides():
    for _ in range(2):
        register_ops({"RMSNorm": MyNorm, "ReplicatedLinear": f"{__name__}:MyLinear"})
    with layer_context():
        norm, linear = RMSNorm(4), ReplicatedLinear(4, 2)
    assert (type(norm), type(linear)) == (MyNorm, MyLinear)
    assert norm(torch.zeros(1, 4)).tolist() == [[1] * 4]
    assert linear.weight.shape == (2, 4)
    with pytest.raises(UnsupportedError, match=r"already overridden by .*MyNorm"):
        register_ops({"RMSNorm": type("Other", (RMSNorm,), {})})


@compares("ops", "default settings")
@pytest.mark.parametrize("architecture", ["llama", "qwen3"])
def test_a_norm_runs_whichever_code_builds_the_model(models, architecture):
    calls = []

    class Counting(RMSNorm):
        def forward_oot(self, *args):
            calls.append(self)
            return self.forward_native(*args)

    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    register_ops({"RMSNorm": Counting})
    llm = start(models.path(architecture), async_scheduling=False)
    assert tokens(generate(llm)) == models.expected(architecture)
    [model] = llm.apply_model(lambda model: model)
    assert set(calls) == {each for each in model.modules() if isinstance(each, RMSNorm)} != set()


def test_an_override_reaches_vllms_wrapper_unless_that_has_its_own():
    address = "vllm.model_executor.models.transformers.fusers.rms_norm:TPAwareRMSNorm"
    with undoing():
        register_ops({"RMSNorm": type("Undone", (RMSNorm,), {})})
        wrapper = import_first(address, default=None)
    assert (wrapper is not None) == release_in(">=0.25")
    if wrapper is not None:
        register_ops({"RMSNorm": MyNorm})
        with layer_context():
            assert wrapper(4)(torch.zeros(1, 4)).tolist() == [[1] * 4]
            with undoing():
                own = register_ops({"TPAwareRMSNorm": type("Own", (wrapper,), {})})
                assert [type(wrapper(4))] == list(own.values())
            assert isinstance(wrapper(4), MyNorm)


def test_a_wrong_entry_raises_and_registers_nothing():
    real = "SiluAndMulWithClamp" if release_in(">=0.20") else "SiluAndMul"
    mine = type("Mine", (getattr(activation, real),), {})
    with pytest.raises(UnsupportedError, match=rf"nearest name is {real}\."):
        register_ops({"RMSNorm": MyNorm, "SiluAndMulClamp": mine})
    with pytest.raises(UsageError, match="must derive from vLLM's RMSNorm"):
        register_ops({"RMSNorm": mine})
    with pytest.raises(UsageError, match="Register it as 'ReplicatedLinear'"):
        register_ops({"LinearBase": MyLinear})
    with pytest.raises(UsageError, match="'RMSnorm' drops nothing"):
        register_ops({"RMSNorm": MyNorm}, overlays={"<0.10": {"RMSnorm": None}})
    with layer_context():
        assert type(RMSNorm(4)) is RMSNorm


def test_a_name_of_other_releases_is_gated_or_reported():
    assert register_ops({}, overlays={"<0.10": {"SharedFusedMoE": "not.imported:Class"}}) == {}
    assert register_ops({"RMSNorm": MyNorm}, overlays={">=0.10": {"RMSNorm": None}}) == {}
    if release_in("<0.20"):
        from vllm_compat.moves import SharedFusedMoE

        mine = type("Mine", (SharedFusedMoE,), {})
        register_ops({"SharedFusedMoE": mine})
        assert type(SharedFusedMoE.__new__(SharedFusedMoE)) is mine
    else:
        with pytest.raises(UnsupportedError, match=r"overridden in vLLM 0\.10\.2 to 0\.19\.1"):
            register_ops({"SharedFusedMoE": MyNorm})


@pytest.mark.parametrize(
    ("device", "rotary", "attention"),
    [("A2", "MyRotaryEmbedding", "attention"), ("A5", "A5RotaryEmbedding", "a5")],
)
def test_the_manuals_new_device(device, rotary, attention):
    manual = run_examples("docs/shims/layers.md")
    os.environ["MY_DEVICE"] = device
    manual.register_my_ops()
    with layer_context():
        layer = RotaryEmbedding(8, 8, 16, 10000, True, torch.float32)
    assert type(layer).__name__ == rotary
    assert manual.attention_backend() == f"my_backend.{attention}.Attention"


@pytest.mark.parametrize(
    ("device", "roce", "note"),
    [("A2", "0", "on"), ("A2", "1", "is '1', not '0'"), ("A3", "0", "the device is A3, not A2")],
)
def test_the_manuals_hierarchical_communication(device, roce, note):
    manual = run_examples("docs/bridging.md")
    os.environ.update(MY_DEVICE=device, HCCL_INTRA_PCIE_ENABLE="1", HCCL_INTRA_ROCE_ENABLE=roce)
    manual.patches.apply()
    with layer_context():
        assert manual.start_up_note().endswith(note)
        assert bool(manual.dispatch_options()) == ("HCCL_BUFFSIZE" in os.environ) == (note == "on")
