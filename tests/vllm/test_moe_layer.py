import os
import types

import pytest
import torch
from torch.nn.functional import silu
from torch.testing import assert_close
from vllm.config import VllmConfig
from vllm.model_executor.layers.fused_moe import config as moe_configs

from support import moe
from support.comparison import compares
from support.layers import layer_context, on_two_ranks
from support.releases import release_in
from support.unknown import add_unknown_field, refuses_unknown
from torch_backend.moe import AllGatherMoE, AllToAllMoE
from vllm_compat import (
    MoEOutput,
    QuantizedMoEMethod,
    UnsupportedError,
    UsageError,
    make_expert_params_mapping,
    moves,
    register_ops,
)

GROUPED = {
    "use_grouped_topk": True,
    "num_expert_group": 4,
    "topk_group": 2,
    "scoring_func": "sigmoid",
    "e_score_correction_bias": moe.BIAS,
    "routed_scaling_factor": 2.5,
}


def output_of(method=AllGatherMoE, *, rank=0, ranks=1, folder=None, steps=1, **options):
    register_ops({"UnquantizedFusedMoEMethod": method})
    config = VllmConfig()
    with layer_context(config, rank=rank, ranks=ranks, folder=folder):
        layer, holder = moe.build(**options)
        moe.load(holder)
        outputs = [moe.run(layer, config) for _ in range(steps)]
    return outputs if steps > 1 else outputs[0]


def grouped_choice():
    """DeepSeek-V3's rule, token by token."""
    weights, ids = [], []
    for scores in moe.LOGITS.sigmoid():
        merit = (scores + moe.BIAS).tolist()
        groups = sorted(range(4), key=lambda g: merit[2 * g] + merit[2 * g + 1])[-2:]
        ids.append(sorted((e for e in range(8) if e // 2 in groups), key=merit.__getitem__)[-2:])
        weights.append(2.5 * scores[ids[-1]] / scores[ids[-1]].sum())
    return weights, ids


def test_plain_routing():
    assert_close(output_of(), moe.expected())


def test_a_grouped_router_is_scaled_once():
    assert_close(output_of(**GROUPED), moe.expected(*grouped_choice()))


def test_it_is_scaled_once_where_vllm_scales_the_output():
    if release_in(">=0.35"):
        from vllm_compat import import_first

        modes = import_first("vllm.model_executor.layers.fused_moe.layer:RoutedScaleMode")
        output = output_of(**GROUPED, routed_scale_mode=modes.OUTPUT)
    elif release_in(">=0.20"):
        output = output_of(**GROUPED, apply_routed_scale_to_output=True)
    else:  # the model passes 1, and multiplies
        output = 2.5 * output_of(**{**GROUPED, "routed_scaling_factor": 1.0})
    assert_close(output, moe.expected(*grouped_choice()))


def test_a_models_own_routing():
    weights, ids = torch.full((5, 2), 0.25), torch.tensor([[7, 1]] * 5)

    def custom(hidden_states, gating_output, topk, renormalize):
        return weights, ids

    assert_close(output_of(custom_routing_function=custom), moe.expected(weights, ids))


def test_what_the_backend_would_ignore_is_refused():
    with pytest.raises(UnsupportedError, match="sets apply_router_weight_on_input"):
        output_of(apply_router_weight_on_input=True)


class Alternating(AllToAllMoE):
    always_reduced, step = False, 0

    def combine(self, share, settings):
        self.step += 1
        return super().combine(share, settings) if self.step % 2 else MoEOutput(share, False)


@pytest.mark.parametrize("method", [AllGatherMoE, AllToAllMoE, Alternating])
def test_two_ranks_are_summed_once(method, tmp_path):
    def check(rank):
        calls, all_reduce = [], torch.distributed.all_reduce

        def counting(tensor, *args, **kwargs):
            calls.append(tensor.shape)
            return all_reduce(tensor, *args, **kwargs)

        torch.distributed.all_reduce = counting
        for output in output_of(method, rank=rank, ranks=2, folder=tmp_path, steps=2):
            assert_close(output, moe.expected())
        is_skipped = method is AllToAllMoE and release_in(">=0.20")
        assert calls.count(moe.TOKENS.shape) == (0 if is_skipped else 2)

    on_two_ranks(check)


def test_a_broken_promise_raises(tmp_path):
    def check(rank):
        method = type("Liar", (AllGatherMoE,), {"always_reduced": True})
        with pytest.raises(UsageError, match="always_reduced"):
            output_of(method, rank=rank, ranks=2, folder=tmp_path)

    on_two_ranks(check)


def test_without_the_shim_the_old_hook_reduces_twice(tmp_path):
    """A backend that reduces in its method, and overrides the hook that vLLM had until 0.20."""
    if release_in(">=0.24"):
        with pytest.raises(UnsupportedError, match=r"overridden in vLLM 0\.10\.1\.1 to 0\.23\.0"):
            register_ops({"FusedMoE": AllGatherMoE})
        return

    class Reducing(AllToAllMoE):
        always_reduced = False

        def combine(self, share, settings):
            return MoEOutput(super().combine(share, settings).hidden_states, is_reduced=False)

    class Layer(moves.FusedMoE):
        def maybe_all_reduce_tensor_model_parallel(self, hidden_states):
            return hidden_states

    def check(rank):
        register_ops({"FusedMoE": Layer})
        has_hook = release_in("<0.20")
        # Where there is a hook, Qwen2-MoE passes this and calls the hook itself.
        options = {"reduce_results": False} if has_hook else {}
        output = output_of(Reducing, rank=rank, ranks=2, folder=tmp_path, **options)
        assert_close(output, moe.expected() * (1 if has_hook else 2))

    on_two_ranks(check)


def quantise(weights):
    scales = weights.abs().amax(dim=-1, keepdim=True) / 127
    return (weights / scales).round().to(torch.int8), scales


class Int8MoE(QuantizedMoEMethod):
    route = AllGatherMoE.route

    def create_weights(self, layer, num_experts, hidden_size, intermediate_size_per_partition, **_):
        inner = intermediate_size_per_partition
        for name, shape in (("w13", (2 * inner, hidden_size)), ("w2", (hidden_size, inner))):
            layer.register_buffer(name, torch.zeros(num_experts, *shape, dtype=torch.int8))
            layer.register_buffer(f"{name}_scale", torch.zeros(num_experts, shape[0], 1))

    def run_experts(self, *, layer, hidden_states, topk_weights, topk_ids, settings):
        self.seen = settings, topk_ids
        gate, up = (layer.w13 * layer.w13_scale).chunk(2, dim=1)
        return MoEOutput(
            moe.expected(topk_weights, topk_ids, gate, up, layer.w2 * layer.w2_scale), False
        )


@compares("moe", "redundant experts")
def test_an_int8_method_with_redundant_experts():
    config = VllmConfig()
    config.parallel_config.enable_eplb = True
    with layer_context(config):
        layer, holder = moe.build(
            quant_config=moe.Choosing(Int8MoE), enable_eplb=True, num_redundant_experts=2
        )
        mapping = make_expert_params_mapping(
            layer,
            ckpt_gate_proj_name="gate",
            ckpt_down_proj_name="down",
            ckpt_up_proj_name="up",
            num_experts=moe.EXPERTS,
            num_redundant_experts=2,
        )
        logical = [int(name.split(".")[1]) for _, name, _, shard in mapping if shard == "w2"]
        assert logical == [*range(8), 0, 1]
        assert [row[2:] for row in mapping[-3:]] == [(9, "w1"), (9, "w2"), (9, "w3")]
        owner = "experts.routed_experts" if release_in(">=0.24") else "experts"
        assert mapping[0][:2] == (f"{owner}.w13_", "experts.0.gate.")
        holder.w13, holder.w13_scale = quantise(torch.cat([moe.GATE, moe.UP], dim=1)[logical])
        holder.w2, holder.w2_scale = quantise(moe.DOWN[logical])
        first = moe.run(layer, config)
        assert_close(first, moe.expected(), atol=0.03, rtol=0)
        settings, _ = holder.quant_method.seen
        counts = (
            settings.logical_num_experts,
            settings.global_num_experts,
            settings.local_num_experts,
        )
        assert counts == (8, 10, 10)

        # The load balancer moves every expert two places on, and replicates the last two.
        for name in ("w13", "w13_scale", "w2", "w2_scale"):
            setattr(holder, name, getattr(holder, name)[[6, 7, *range(8)]])
        replicas = torch.tensor([[[e + 2, e - 6 if e >= 6 else -1] for e in range(8)]])
        load = torch.zeros(1, 10, dtype=torch.int32)
        layer.set_eplb_state(0, load, replicas, torch.tensor([[1] * 6 + [2] * 2]))
        assert_close(moe.run(layer, config), first)
        assert load.sum() == 10

        if release_in(">=0.20"):  # the balancer may pause its counting
            state = layer.router.eplb_state
            state.should_record_tensor = torch.tensor(False)
            moe.run(layer, config)
            assert load.sum() == 10
        if release_in(">=0.25"):  # and it doesn't count padding
            state.should_record_tensor = torch.tensor(True)
            state.num_unpadded_tokens_tensors = [torch.tensor(3)]
            moe.run(layer, config)
            assert load.sum() == 10 + 3 * moe.TOP_K


def test_a_replaced_bias_is_followed():
    config = VllmConfig()
    with layer_context(config):
        options = {**GROUPED, "e_score_correction_bias": torch.nn.Parameter(-moe.BIAS, False)}
        layer, holder = moe.build(quant_config=moe.Choosing(AllGatherMoE), **options)
        moe.load(holder)
        moe.run(layer, config)
        holder.e_score_correction_bias = torch.nn.Parameter(moe.BIAS, False)
        assert_close(moe.run(layer, config), moe.expected(*grouped_choice()))


@compares("moe", "LoRA", releases=">=0.11.1", refused=">=0.11.1")
def test_lora_on_experts():
    from vllm.config import LoRAConfig
    from vllm.lora.layers.fused_moe import FusedMoEWithLoRA

    config = VllmConfig()
    config.lora_config = LoRAConfig()
    with layer_context(config):
        layer, _ = moe.build(quant_config=moe.Choosing(AllGatherMoE))
        FusedMoEWithLoRA(layer)


def test_elastic_expert_parallelism_is_refused():
    config = VllmConfig()
    with layer_context(config):
        config.parallel_config.enable_elastic_ep = True
        with pytest.raises(UnsupportedError, match="elastic expert parallelism"):
            moe.build(quant_config=moe.Choosing(AllGatherMoE))


def test_simulated_routing_is_refused():
    os.environ["VLLM_MOE_ROUTING_SIMULATION_STRATEGY"] = "uniform_random"
    with pytest.raises(UnsupportedError, match="simulated routing"):
        output_of()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=refuses_unknown("moe", name))
        for name in ("FusedMoEConfig", "FusedMoEParallelConfig")
    ],
)
def test_an_unknown_field_of_the_layers_config_is_refused(name):
    add_unknown_field(getattr(moe_configs, name))
    output_of()


@refuses_unknown("moe", "EplbLayerState", releases=">=0.15")
def test_an_unknown_field_of_the_balancers_state_is_refused():
    config = VllmConfig()
    config.parallel_config.enable_eplb = True
    with layer_context(config):
        layer, _ = moe.build(quant_config=moe.Choosing(Int8MoE), enable_eplb=True)
        replicas, counts = torch.arange(8).view(1, 8, 1), torch.ones(1, 8, dtype=torch.long)
        layer.set_eplb_state(0, torch.zeros(1, 8, dtype=torch.int32), replicas, counts)
        add_unknown_field(type(layer.router.eplb_state))
        moe.run(layer, config)


def test_a_model_that_wants_each_experts_output_is_refused():
    config = VllmConfig()
    with layer_context(config):
        layer, holder = moe.build(quant_config=moe.Choosing(AllGatherMoE))
        if release_in(">=0.31"):
            holder.moe_config.defer_moe_finalize()
        elif release_in(">=0.28"):
            holder.moe_config.defer_moe_finalize = True
        else:
            assert not hasattr(holder.moe_config, "defer_moe_finalize")
            return
        with pytest.raises(UnsupportedError, match=r"doesn't support .*defer_moe_finalize"):
            moe.run(layer, config)


def test_returning_the_routed_experts_is_refused():
    config = VllmConfig()
    with layer_context(config):
        layer, _ = moe.build(quant_config=moe.Choosing(AllGatherMoE))
        if release_in(">=0.31"):
            config.aux_output_config.enable_return_routed_experts = True
        else:
            config.model_config = types.SimpleNamespace(enable_return_routed_experts=True)
        with pytest.raises(UnsupportedError, match="sets enable_return_routed_experts"):
            moe.run(layer, config)


def test_a_hidden_size_that_the_method_pads():
    """From 0.19 a method may ask for it. vLLM pads the input and cuts the output."""
    widths = []

    class Padding(AllGatherMoE):
        def maybe_roundup_sizes(self, hidden_size, intermediate_size_per_partition, *_, **__):
            return hidden_size + 8, intermediate_size_per_partition

        def run_experts(self, *, hidden_states, topk_weights, topk_ids, **_):
            widths.append(hidden_states.shape[1])
            output = torch.ones_like(hidden_states)
            output[:, : moe.HIDDEN] = moe.expected(topk_weights, topk_ids)
            return MoEOutput(output, is_reduced=False)

    config = VllmConfig()
    with layer_context(config):
        layer, _ = moe.build(quant_config=moe.Choosing(Padding))
        assert_close(moe.run(layer, config), moe.expected())
    assert widths == [moe.HIDDEN + 8 if release_in(">=0.19") else moe.HIDDEN]


class Dense(AllGatherMoE):
    """Runs every expert on every token, so that no shape depends on the data."""

    def route(self, *, hidden_states, router_logits, settings):
        best = router_logits.topk(settings.top_k)
        return best.values.softmax(-1), best.indices

    def run_experts(self, *, layer, hidden_states, topk_weights, topk_ids, settings):
        gate, up = torch.einsum("th,eih->tei", hidden_states, layer.w13_weight).chunk(2, dim=-1)
        outputs = torch.einsum("tei,ehi->teh", silu(gate) * up, layer.w2_weight)
        weights = outputs.new_zeros(outputs.shape[:2]).scatter(1, topk_ids, topk_weights)
        return MoEOutput((outputs * weights[..., None]).sum(dim=1), is_reduced=False)


@pytest.mark.parametrize("has_run", [False, True])
def test_the_bridge_compiles_into_one_graph(has_run):
    config = VllmConfig()
    with layer_context(config):
        layer, holder = moe.build(quant_config=moe.Choosing(Dense), **GROUPED)
        moe.load(holder)
        if has_run:
            moe.run(layer, config)

        @torch.compile(backend="eager", fullgraph=True)
        def forward(x, logits):
            return holder.quant_method.apply_monolithic(holder, x, logits)

        assert_close(forward(moe.TOKENS, moe.LOGITS), moe.expected())
