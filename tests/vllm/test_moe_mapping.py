"""`make_expert_params_mapping`, against each release's own spelling."""

import pytest
import torch
from vllm.model_executor.layers.fused_moe import layer as vllms

from support.comparison import compares
from support.first_use import first_use
from support.releases import release_in
from vllm_compat import UnsupportedError, make_expert_params_mapping

NAMES = {"ckpt_gate_proj_name": "gate", "ckpt_down_proj_name": "down", "ckpt_up_proj_name": "up"}


def vllms_mapping(model, **arguments):
    if release_in(">=0.20"):
        return vllms.fused_moe_make_expert_params_mapping(model, **arguments)
    if release_in(">=0.14"):
        return vllms.FusedMoE.make_expert_params_mapping(model, **arguments)
    return vllms.FusedMoE.make_expert_params_mapping(**arguments)


def compare(model, **changes):
    arguments = {**NAMES, "num_experts": 3, **changes}
    rows = make_expert_params_mapping(model, **arguments)
    assert rows == vllms_mapping(model, **arguments)
    return rows


@compares("expert_mapping", "default settings")
@pytest.mark.parametrize("up", ["up", "", None])
def test_gated_and_ungated_experts(up):
    assert compare(torch.nn.Module(), ckpt_up_proj_name=up)[1][1:] == ("experts.0.down.", 0, "w2")


@compares("expert_mapping", "redundant experts")
def test_redundant_experts():
    assert compare(torch.nn.Module(), num_redundant_experts=2)[-1][1:3] == ("experts.1.up.", 4)


@compares("expert_mapping", "LoRA")
def test_a_model_that_lora_has_wrapped():
    wrapper = torch.nn.ModuleDict({"base_layer": torch.nn.Linear(1, 1)})
    rows = compare(torch.nn.ModuleDict({"experts": wrapper}))
    assert ("base_layer" in rows[0][0]) == release_in(">=0.14")


def test_weights_under_another_name():
    def first_name(prefix):
        model = torch.nn.Module()
        rows = make_expert_params_mapping(
            model, **NAMES, num_experts=1, routed_experts_prefix=prefix
        )
        return rows[0][0]

    assert first_name("") == "experts.w13_"
    if release_in(">=0.24"):
        assert first_name("inner") == "experts.inner.w13_"
    else:
        with pytest.raises(UnsupportedError, match="under 'inner'"):
            first_name("inner")


@first_use
def map_one_expert(core):
    names = {f"ckpt_{name}_proj_name": name for name in ("gate", "down", "up")}
    make_expert_params_mapping(torch.nn.Module(), **names, num_experts=1)
