"""MoE layers on their own, and what they should compute."""

import torch
from torch.nn.functional import silu
from vllm.model_executor.layers.quantization.base_config import QuantizationConfig

from vllm_compat import import_first, moves

from .releases import release_in

EXPERTS, HIDDEN, INNER, TOP_K = 8, 16, 32, 2
_random = torch.Generator().manual_seed(0)
GATE, UP = torch.randn(2, EXPERTS, INNER, HIDDEN, generator=_random) / 4
DOWN = torch.randn(EXPERTS, HIDDEN, INNER, generator=_random) / 4
TOKENS = torch.randn(5, HIDDEN, generator=_random)
LOGITS = torch.randn(5, EXPERTS, generator=_random)
BIAS = torch.randn(EXPERTS, generator=_random)


class Choosing(QuantizationConfig):
    """Gives a layer this method. Unlike a registered op, it may differ from layer to layer."""

    # Only loading a checkpoint asks for these.
    from_config = get_config_filenames = get_min_capability = get_supported_act_dtypes = None

    def __init__(self, method):
        super().__init__()
        self.method = method

    def get_name(self):
        return "chosen"

    def get_quant_method(self, layer, prefix):
        return self.method(layer.moe_config)


def build(**options):
    """The layer that a model calls, which sums over the ranks, and the part with the weights."""
    # Some releases find a layer by the order of the calls, so this must be the only one.
    compilation = moves.get_current_vllm_config().compilation_config
    compilation.static_forward_context.clear()
    getattr(compilation, "static_all_moe_layers", []).clear()
    make = moves.FusedMoE
    if release_in("<0.20"):
        options.setdefault("reduce_results", True)
        if "shared_experts" in options:
            make = import_first(
                "vllm.model_executor.layers.fused_moe.shared_fused_moe:SharedFusedMoE",
                "vllm.model_executor.layers.shared_fused_moe:SharedFusedMoE",
            )
    sizes = {"num_experts": EXPERTS, "hidden_size": HIDDEN, "intermediate_size": INNER}
    layer = make(**sizes, top_k=TOP_K, **{"prefix": "layers.0.experts", **options})
    return layer, getattr(layer, "routed_experts", layer)


def load(holder):
    for expert in range(EXPERTS):
        for name, shard, weights in (("w13", "w1", GATE), ("w13", "w3", UP), ("w2", "w2", DOWN)):
            parameter = getattr(holder, f"{name}_weight")
            parameter.weight_loader(parameter, weights[expert], f"{name}_weight", shard, expert)


def run(layer, config, rows=slice(None), counts=None):
    """`counts` has the number of tokens of each data-parallel rank."""
    from vllm.forward_context import set_forward_context

    sizes = {"num_tokens": len(TOKENS)}
    if counts is not None:
        own = counts[config.parallel_config.data_parallel_rank]
        sizes = {"num_tokens": own, "num_tokens_across_dp": torch.tensor(counts)}
    with set_forward_context(None, config, **sizes):
        output = layer(hidden_states=TOKENS[rows].clone(), router_logits=LOGITS[rows].clone())
    if isinstance(output, tuple):  # before 0.20 the model adds the shared experts' output
        return output[0] + output[1]
    return output


def expected(weights=None, ids=None, gate=GATE, up=UP, down=DOWN):
    if weights is None:
        best = LOGITS.topk(TOP_K)
        weights, ids = best.values.softmax(-1), best.indices
    rows = [
        sum(w * down[e] @ (silu(gate[e] @ x) * (up[e] @ x)) for w, e in zip(ws, es, strict=True))
        for x, ws, es in zip(TOKENS, weights, ids, strict=True)
    ]
    return torch.stack(rows)
