"""MoE layers on their own, and what they should compute."""

import torch
from torch.nn.functional import silu

from vllm_compat import moves

from .releases import release_in

EXPERTS, HIDDEN, INNER, TOP_K = 8, 16, 32, 2
_random = torch.Generator().manual_seed(0)
GATE, UP = torch.randn(2, EXPERTS, INNER, HIDDEN, generator=_random) / 4
DOWN = torch.randn(EXPERTS, HIDDEN, INNER, generator=_random) / 4
TOKENS = torch.randn(5, HIDDEN, generator=_random)
LOGITS = torch.randn(5, EXPERTS, generator=_random)
BIAS = torch.randn(EXPERTS, generator=_random)


def build(**options):
    """The layer that a model calls, which sums over the ranks, and the part with the weights."""
    if release_in("<0.20"):
        options.setdefault("reduce_results", True)
    sizes = {"num_experts": EXPERTS, "hidden_size": HIDDEN, "intermediate_size": INNER}
    layer = moves.FusedMoE(**sizes, top_k=TOP_K, **{"prefix": "layers.0.experts", **options})
    return layer, getattr(layer, "routed_experts", layer)


def load(holder):
    for expert in range(EXPERTS):
        for name, shard, weights in (("w13", "w1", GATE), ("w13", "w3", UP), ("w2", "w2", DOWN)):
            parameter = getattr(holder, f"{name}_weight")
            parameter.weight_loader(parameter, weights[expert], f"{name}_weight", shard, expert)


def run(layer, config):
    from vllm.forward_context import set_forward_context

    with set_forward_context(None, config, num_tokens=len(TOKENS)):
        return layer(hidden_states=TOKENS.clone(), router_logits=LOGITS.clone())


def expected(weights=None, ids=None, gate=GATE, up=UP, down=DOWN):
    if weights is None:
        best = LOGITS.topk(TOP_K)
        weights, ids = best.values.softmax(-1), best.indices
    rows = [
        sum(w * down[e] @ (silu(gate[e] @ x) * (up[e] @ x)) for w, e in zip(ws, es, strict=True))
        for x, ws, es in zip(TOKENS, weights, ids, strict=True)
    ]
    return torch.stack(rows)
