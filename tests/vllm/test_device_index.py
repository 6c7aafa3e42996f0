"""`worker_device_index`, in what vLLM's launcher gives each engine, and beside its GPU worker."""

import copy
import os
import types

import pytest
import torch
from vllm.platforms import current_platform, interface
from vllm.v1.engine import utils
from vllm.v1.worker import gpu_worker

from support.comparison import compares
from support.engine import make_config
from support.first_use import first_use
from support.kinds import model_folder, refuse_nothing
from support.releases import release_in
from torch_backend.platform import TorchPlatform
from vllm_compat import UsageError, adapt_call, worker_device_index

VARIABLE = "TEST_VISIBLE_DEVICES"
DEVICES = [17, 16, 15, 14, 13, 12, 11, 10]


def two_engines_of_four_workers():
    refuse_nothing()
    TorchPlatform.device_control_env_var = VARIABLE
    os.environ[VARIABLE] = ",".join(map(str, DEVICES))
    sizes = {f"{kind}_parallel_size": 2 for kind in ("tensor", "pipeline", "data")}
    return make_config(model_folder(), **sizes, distributed_executor_backend="mp")


def launch(config):
    """Run vLLM's launcher, and give each engine's config and variable in place of starting it."""
    engines = []

    def process(kwargs, **_):
        def start():
            own = copy.deepcopy(kwargs["vllm_config"])
            own.parallel_config.data_parallel_rank_local = kwargs["local_dp_rank"]
            engines.append((own, os.environ[VARIABLE]))

        return types.SimpleNamespace(start=start, exitcode=None, is_alive=lambda: False, pid=None)

    utils.get_mp_context = lambda: types.SimpleNamespace(Process=process)
    unused = dict.fromkeys(["target_fn", "log_stats", "collect_stats"])
    adapt_call(utils.CoreEngineProcManager, hints=unused)(
        **unused,
        local_engine_count=2,
        start_index=0,
        local_start_index=0,
        vllm_config=config,
        local_client=True,
        handshake_address="",
        executor_class=object,
    )
    return engines


def each_worker(engines):
    for config, visible in engines:
        for local_rank in range(4):
            os.environ[VARIABLE] = visible
            interface._assigned_physical_gpu_ids = None  # each has a process of its own
            yield config, local_rank


def devices_of(engines):
    found = []
    for config, local_rank in each_worker(engines):
        index = worker_device_index(vllm_config=config, local_rank=local_rank)
        found.append(int(os.environ[VARIABLE].split(",")[index]))
    return found


@compares("device_index", "data parallelism")
@pytest.mark.parametrize("kind", ["is_out_of_tree", "is_cuda_alike", "is_xpu"])
def test_each_worker_of_each_engine_gets_its_own_device(kind):
    config = two_engines_of_four_workers()
    setattr(TorchPlatform, kind, lambda self: True)
    assert devices_of(launch(config)) == DEVICES
    if release_in(">=0.24"):  # where the user may list the devices
        os.environ[VARIABLE] = ",".join(map(str, DEVICES))
        interface._assigned_physical_gpu_ids = None
        config.parallel_config.assigned_physical_gpu_ids = sorted(DEVICES)
        assert devices_of(launch(config)) == sorted(DEVICES)


class Chosen(Exception):
    """Ends `init_device`, which would go on to use the device."""


def by_vllms_worker(config, local_rank):
    def choose(*arguments):
        raise Chosen

    torch.cuda.is_available = lambda: True
    torch.cuda.device_count = torch.accelerator.device_count = lambda: len(DEVICES)
    torch.accelerator.set_device_index = current_platform.set_device = choose
    worker = gpu_worker.Worker.__new__(gpu_worker.Worker)
    vars(worker).update(
        vllm_config=config,
        parallel_config=config.parallel_config,
        local_rank=local_rank,
        device_config=types.SimpleNamespace(device=torch.device("cuda"), device_type="cuda"),
    )
    with pytest.raises(Chosen):
        worker.init_device()
    return worker.device.index


@compares("device_index", "tensor parallelism", "pipeline parallelism")
def test_on_a_gpu_it_is_the_index_of_vllms_worker():
    config = two_engines_of_four_workers()
    TorchPlatform.is_cuda_alike = lambda self: True
    for own, local_rank in each_worker(launch(config)):
        for executor in ("mp", "external_launcher", "ray"):
            own.parallel_config.distributed_executor_backend = executor
            ours = worker_device_index(vllm_config=own, local_rank=local_rank)
            assert ours == by_vllms_worker(own, local_rank)


def test_a_rank_without_a_device_is_named():
    config = two_engines_of_four_workers()
    with pytest.raises(UsageError, match="negative"):
        worker_device_index(vllm_config=config, local_rank=-1)
    if release_in(">=0.24"):
        with pytest.raises(UsageError, match=f"needs 9 devices, and has only those in {VARIABLE}"):
            worker_device_index(vllm_config=config, local_rank=8)


@first_use
def ask_for_the_first_device(core):
    worker_device_index(vllm_config=core.vllm_config, local_rank=0)
