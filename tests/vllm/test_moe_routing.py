"""Routing by `MoESettings`, against the router that vLLM builds from the same arguments."""

import itertools

import pytest
import torch
from torch.testing import assert_close
from vllm import _custom_ops
from vllm.config import VllmConfig

from support import moe
from support.comparison import compares
from support.layers import layer_context
from support.releases import release_in
from torch_backend.moe import AllGatherMoE
from vllm_compat import import_first

ROUTERS = "vllm.model_executor.layers.fused_moe.router"


def top_k_kernel(score):
    """Stands in for a CUDA kernel. The rest of vLLM's routing is plain PyTorch."""

    def kernel(weights, ids, _, logits, renormalize=False, bias=None, factor=1.0, is_padding=None):
        scores = score(logits)
        chosen = (scores if bias is None else scores + bias).topk(ids.shape[1]).indices
        ids.copy_(chosen)
        weights.copy_(scores.gather(1, chosen))
        if renormalize:
            weights /= weights.sum(dim=-1, keepdim=True)
        weights *= factor

    return kernel


@pytest.fixture(name="without_cuda")
def stand_in_for_cuda(monkeypatch):
    monkeypatch.setattr(_custom_ops, "topk_softmax", top_k_kernel(lambda x: x.softmax(-1)))
    monkeypatch.setattr(_custom_ops, "topk_sigmoid", top_k_kernel(torch.sigmoid), raising=False)
    with torch.compiler.set_stance("force_eager"):
        yield


def least_likely(hidden_states, gating_output, topk, renormalize):
    weights, ids = gating_output.topk(topk, largest=False)
    return weights.softmax(-1) if renormalize else weights, ids


def vllms_choice(layer, options):
    tokens, logits = moe.TOKENS.clone(), moe.LOGITS.clone()
    if release_in("<0.12"):
        return layer.select_experts(tokens, logits, top_k=moe.TOP_K, **options)[:2]
    router = layer.router if release_in(">=0.14") else layer
    return router.select_experts(tokens, logits)[:2]


def every_routing():
    # One group, proper groups, one expert in a group, and groups that don't divide the experts.
    groups = [None, (1, 1), (4, 2), (8, 4), (3, 2)]
    for group, scoring, bias, factor, renormalize, custom in itertools.product(
        groups, ["softmax", "sigmoid"], [None, moe.BIAS], [1.0, 2.5], [True, False], [False, True]
    ):
        options = {
            "use_grouped_topk": group is not None,
            "scoring_func": scoring,
            "e_score_correction_bias": bias,
            "routed_scaling_factor": factor,
            "renormalize": renormalize,
        }
        if group is not None:
            options["num_expert_group"], options["topk_group"] = group
        if custom:
            options["custom_routing_function"] = least_likely
        if not (custom and group):
            yield options


def compare_every_routing():
    config, compared = VllmConfig(), 0
    with layer_context(config):
        for options in every_routing():
            try:
                layer, holder = moe.build(quant_config=moe.Choosing(AllGatherMoE), **options)
                choice = vllms_choice(layer, options)
            except (ValueError, RuntimeError, AssertionError):  # vLLM itself can't route so
                continue
            moe.load(holder)
            assert_close(moe.run(layer, config), moe.expected(*choice), msg=f"{options}".__add__)
            compared += 1
    return compared


@compares("moe", "default settings")
def test_every_routing_equals_vllms(without_cuda):
    compared = compare_every_routing()
    assert compared >= (96 if release_in(">=0.15") else 56)


def test_it_equals_the_router_of_the_cpu_platform(without_cuda, monkeypatch):
    """A backend whose platform derives from vLLM's CPU platform gets it, from 0.30."""
    cpu_router = import_first(f"{ROUTERS}.cpu_router:CPURouter", default=None)
    assert (cpu_router is not None) == release_in(">=0.30")
    if cpu_router is not None:
        factory = import_first(f"{ROUTERS}:router_factory")
        monkeypatch.setattr(factory, "current_platform", type("Cpu", (), {"is_cpu": lambda: True}))
        # Until 0.34 it can't score by sigmoid without groups.
        assert compare_every_routing() >= (72 if release_in(">=0.34") else 64)


def test_a_router_that_the_model_brings_is_followed(without_cuda):
    config = VllmConfig()
    with layer_context(config):
        chosen = {"quant_config": moe.Choosing(AllGatherMoE)}
        if release_in("<0.24"):
            with pytest.raises(TypeError, match="router"):
                moe.build(**chosen, router=None)
            return
        router = import_first(f"{ROUTERS}.fused_topk_router:FusedTopKRouter")(
            top_k=moe.TOP_K,
            global_num_experts=moe.EXPERTS,
            scoring_func="sigmoid",
            renormalize=False,
        )
        layer, holder = moe.build(**chosen, router=router)
        moe.load(holder)
        assert_close(moe.run(layer, config), moe.expected(*vllms_choice(layer, {})))
