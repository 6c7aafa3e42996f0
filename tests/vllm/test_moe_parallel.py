"""One MoE layer on real ranks. Each rank must get what a single rank computes for its tokens."""

import contextlib
import itertools
import os

import pytest
import torch
from torch.testing import assert_close
from vllm.config import VllmConfig
from vllm.distributed import get_tp_group
from vllm.distributed.device_communicators.base_device_communicator import DeviceCommunicatorBase

from support import moe
from support.comparison import compares
from support.layers import on_ranks, parallel_context
from support.moe_ranks import (
    AlwaysDispatching,
    Dispatching,
    Gathering,
    HalfDispatching,
    Idle,
    use_communicator,
)
from support.releases import release_in
from torch_backend.moe import AllGatherMoE, AllToAllMoE
from vllm_compat import MoEOutput, UnsupportedError, UsageError


class Reducing(AllToAllMoE):
    always_reduced = False


REDUCING = [Reducing, AllToAllMoE, Dispatching, AlwaysDispatching]
METHODS = [AllGatherMoE, HalfDispatching, *REDUCING]
COMMUNICATORS = pytest.mark.parametrize("communicator", [DeviceCommunicatorBase, Gathering])


class Shared(torch.nn.Module):
    """A rank's share of shared experts that, together, triple their input."""

    def __init__(self, ranks):
        super().__init__()
        self.ranks = ranks

    def forward(self, hidden_states):
        return hidden_states * 3 / self.ranks


def build(method, **options):
    layer, holder = moe.build(quant_config=moe.Choosing(method), **options)
    moe.load(holder)
    return layer, holder.quant_method


def check_methods(config, methods, rows, counts=None, **options):
    """With and without expert parallelism, and with and without shared experts."""
    is_sequence_parallel = options.get("is_sequence_parallel", False)
    expert_parallel = [True] if is_sequence_parallel else [False, True]
    for method, ep, has_shared in itertools.product(methods, expert_parallel, [False, True]):
        config.parallel_config.enable_expert_parallel = ep
        expected, shared = moe.expected()[rows], {}
        if has_shared:
            expected = expected + 3 * moe.TOKENS[rows]
            sharers = 1 if is_sequence_parallel else get_tp_group().world_size
            shared = {"shared_experts": Shared(sharers)}
        layer, instance = build(method, **shared, **options)
        case = f"{method.__name__}, {ep=}, {has_shared=}: "
        assert_close(moe.run(layer, config, rows, counts), expected, msg=case.__add__)
        if method.dispatches_tokens:
            assert instance.seen == len(expected), case


@compares("moe", "tensor parallelism", "expert parallelism", "pipeline parallelism")
def test_two_stages_of_two_tensor_parallel_ranks(tmp_path):
    def check(rank):
        config = VllmConfig()
        with parallel_context(config, rank, tmp_path, pp=2, tp=2):
            check_methods(config, METHODS, slice(0, 2) if rank < 2 else slice(2, 5))
            with pytest.raises(UnsupportedError, match="sequence parallelism without data"):
                check_methods(config, [AllGatherMoE], slice(0, 2), is_sequence_parallel=True)
            torch.distributed.barrier()

    on_ranks(4, check)


@compares("moe", "data parallelism", "expert parallelism")
@COMMUNICATORS
@pytest.mark.parametrize("tp", [1, 2])
def test_data_parallel_ranks_with_uneven_batches(tmp_path, communicator, tp):
    def check(rank):
        config = VllmConfig()
        use_communicator(communicator)
        with parallel_context(config, rank, tmp_path, dp=2, tp=tp):
            rows = slice(0, 2) if rank < tp else slice(2, 5)
            check_methods(config, [AllGatherMoE], rows, [2, 3])
            assert Gathering.combined == (4 if communicator is Gathering else 0)
            check_methods(config, METHODS[1:], rows, [2, 3])

    on_ranks(2 * tp, check)


@compares("moe", "sequence parallelism")
@COMMUNICATORS
def test_sequence_parallel_ranks(tmp_path, communicator):
    def check(rank):
        config = VllmConfig()
        use_communicator(communicator)
        with parallel_context(config, rank, tmp_path, dp=2, tp=2, ep=True):
            # Batches of 2 and 3 tokens. The model pads the second, and splits both.
            rows = [[0], [1], [2, 3], [4, 0]][rank]
            options = {"is_sequence_parallel": True}
            check_methods(config, [AllGatherMoE, *REDUCING], rows, [2, 3], **options)
            with pytest.raises(UsageError, match="must be reduced under sequence parallelism"):
                check_methods(config, [HalfDispatching], rows, [2, 3], **options)

    on_ranks(4, check)


@compares("moe", "context parallelism", releases=">=0.12")
def test_prefill_context_parallel_ranks(tmp_path):
    def check(rank):
        config = VllmConfig()
        with parallel_context(config, rank, tmp_path, pcp=2, tp=2):
            rows = slice(0, 2) if rank < 2 else slice(2, 4)
            check_methods(config, METHODS, rows)
            with pytest.raises(UnsupportedError, match="context parallelism together with"):
                check_methods(config, [AllGatherMoE], rows, is_sequence_parallel=True)

    on_ranks(4, check)


@contextlib.contextmanager
def two_data_parallel_ranks(rank, folder):
    config = VllmConfig()
    with parallel_context(config, rank, folder, dp=2, ep=True):
        rows = slice(0, 2) if rank == 0 else slice(2, 5)
        yield config, lambda method: moe.run(build(method)[0], config, rows, [2, 3])
        torch.distributed.barrier()


def test_a_communicator_that_moves_no_token_is_refused(tmp_path):
    def check(rank):
        use_communicator(Idle)
        with (
            two_data_parallel_ranks(rank, tmp_path) as (_, run),
            pytest.raises(UnsupportedError, match=r"data parallelism.* ranks have \[2, 3\]"),
        ):
            run(AllGatherMoE)

    on_ranks(2, check)


def test_a_sum_over_too_few_ranks_raises(tmp_path):
    class TensorParallelOnly(AllGatherMoE):
        def combine(self, share, settings):
            return MoEOutput(get_tp_group().all_reduce(share), is_reduced=True)

    def check(rank):
        with (
            two_data_parallel_ranks(rank, tmp_path) as (_, run),
            pytest.raises(UsageError, match="differs between the ranks of data parallelism"),
        ):
            run(TensorParallelOnly)

    on_ranks(2, check)


def test_a_gpu_all2all_backend_is_right_or_refused(tmp_path):
    def check(rank):
        name = "pplx" if release_in("<0.17") else "flashinfer_all2allv"
        os.environ["VLLM_ALL2ALL_BACKEND"] = name
        with two_data_parallel_ranks(rank, tmp_path) as (config, run):
            config.parallel_config.all2all_backend = name
            # Before 0.20, vLLM then keeps buffers on the accelerator.
            torch.cuda.current_device = torch.accelerator.current_device_index = lambda: "cpu"
            if release_in("<0.20"):
                with pytest.raises(UnsupportedError, match="this all2all backend"):
                    run(AllGatherMoE)
            else:
                assert_close(run(AllGatherMoE), moe.expected().split([2, 3])[rank])

    on_ranks(2, check)


def test_a_new_expert_map_is_followed(tmp_path):
    def check(rank):
        config = VllmConfig()
        with parallel_context(config, rank, tmp_path, tp=2, ep=True):
            layer, holder = moe.build(quant_config=moe.Choosing(AllGatherMoE))
            moe.load(holder)
            assert_close(moe.run(layer, config), moe.expected())
            # The ranks swap their experts.
            holder.moe_config.moe_parallel_config.ep_rank = 1 - rank
            layer.update_expert_map()
            assert holder.expert_map[0] == (0 if rank == 1 else -1)
            moe.load(holder)
            assert_close(moe.run(layer, config), moe.expected())

    on_ranks(2, check)
