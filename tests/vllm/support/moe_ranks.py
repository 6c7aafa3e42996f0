"""What a backend may bring to MoE on many ranks: a communicator, or its own dispatch."""

import torch
from vllm.distributed import get_ep_group, get_tp_group
from vllm.distributed.device_communicators.all2all import AgRsAll2AllManager
from vllm.distributed.device_communicators.base_device_communicator import DeviceCommunicatorBase
from vllm.platforms import current_platform

from torch_backend.moe import AllGatherMoE
from vllm_compat import MoEOutput


def gather(value, group):
    values = [None] * torch.distributed.get_world_size(group)
    torch.distributed.all_gather_object(values, value, group=group)
    return values


class Gathering(DeviceCommunicatorBase):
    """vLLM's own all-gather and reduce-scatter manager, which CUDA's communicator uses."""

    combined = 0

    def manager(self):
        if self.all2all_manager is None:
            self.all2all_manager = AgRsAll2AllManager(self.cpu_group)
        return self.all2all_manager

    def dispatch(self, *args, **kwargs):
        return self.manager().dispatch(*args, **kwargs)

    def dispatch_router_logits(self, *args, **kwargs):
        return self.manager().dispatch_router_logits(*args, **kwargs)

    def combine(self, *args, **kwargs):
        Gathering.combined += 1
        return self.manager().combine(*args, **kwargs)

    def all_gatherv(self, tensors, dim=0, sizes=None):
        return [torch.cat(gather(tensor, self.cpu_group)) for tensor in tensors]

    def reduce_scatterv(self, tensor, dim=0, sizes=None):
        return self.all_reduce(tensor.clone()).split(sizes)[self.rank_in_group]


class Idle(DeviceCommunicatorBase):
    """Looks as if it took part, but moves no token."""

    def combine(self, hidden_states, is_sequence_parallel=False):
        return hidden_states


def use_communicator(cls):
    path = f"{cls.__module__}.{cls.__name__}"
    type(current_platform).get_device_communicator_cls = staticmethod(lambda: path)


class Dispatching(AllGatherMoE):
    """Sends its own tokens to every rank, and adds up what comes back."""

    dispatches_tokens = True

    def run_experts(self, *, layer, hidden_states, topk_weights, topk_ids, settings):
        self.seen = len(hidden_states)
        group, shares = get_ep_group(), []
        for x, weights, ids in gather((hidden_states, topk_weights, topk_ids), group.cpu_group):
            share = super().run_experts(
                layer=layer, hidden_states=x, topk_weights=weights, topk_ids=ids, settings=settings
            )
            shares.append(share.hidden_states)
        terms = [theirs[group.rank_in_group] for theirs in gather(shares, group.cpu_group)]
        return self.add_up(terms)

    def add_up(self, terms):
        return MoEOutput(sum(terms), is_reduced=True)


class AlwaysDispatching(Dispatching):
    always_reduced = True


class HalfDispatching(Dispatching):
    """Leaves the sum over the tensor-parallel group to vLLM."""

    def add_up(self, terms):
        group = get_tp_group()
        return MoEOutput(sum(terms[group.rank_in_group :: group.world_size]), is_reduced=False)
