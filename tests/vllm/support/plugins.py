"""Install entry points for one test, in this process and in those that it starts."""

import os
import sys

from vllm_compat import PatchSet, require_vllm, set_model_runner_policy

from .engine import record


def install(folder, group, target):
    info = folder / "test_plugin-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: test_plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[vllm.{group}_plugins]\ntest_plugin = {target}\n")
    sys.path.append(str(folder))
    os.environ["PYTHONPATH"] += os.pathsep + str(folder)


patches = PatchSet("tests")


# vllm.v1.engine.core imports this by name, before any plugin runs.
@patches.wrap("vllm.v1.core.kv_cache_utils:init_none_hash", reason="to be seen")
def in_engine_core(original, *args, **kwargs):
    record("engine core")
    return original(*args, **kwargs)


@patches.wrap("torch_backend.worker:TorchWorker.init_device", reason="to be seen")
def in_worker(original, self):
    record("worker patch", rank=self.rank)
    return original(self)


def apply_patches():
    patches.apply()


start_up_patches = PatchSet("start-up")
# vLLM is inside these when it loads the plugins of a spawned process.
IN_ENGINE_CORE = [
    "vllm.v1.engine.core:EngineCoreProc.run_engine_core",
    "vllm.v1.engine.core:EngineCoreProc.__init__",
    "vllm.v1.engine.core:EngineCore.__init__",
]
IN_WORKERS = [
    "vllm.v1.executor.multiproc_executor:WorkerProc.worker_main",
    "vllm.v1.executor.multiproc_executor:WorkerProc.__init__",
    "vllm.v1.executor.multiproc_executor:WorkerWrapperBase.init_worker",
]


def announce(target):
    @start_up_patches.wrap(target, reason="to be seen")
    def announced(original, *args, **kwargs):
        record(target)
        return original(*args, **kwargs)


for each in (*IN_ENGINE_CORE, *IN_WORKERS):
    announce(each)


def apply_start_up_patches_too():
    apply_patches()
    start_up_patches.apply()


def refuse():
    require_vllm("<0.1", needed_by="test_plugin")


def pretend_triton(is_present=True):
    import vllm.config
    import vllm.triton_utils

    vllm.triton_utils.HAS_TRITON = is_present
    sys.modules[vllm.config.VllmConfig.__module__].HAS_TRITON = is_present


def set_policy(**options):
    """In place of the example's policy."""
    import torch_backend

    torch_backend.set_up = lambda: None
    listed = {"architectures": ["Qwen3ForCausalLM"], "speculative_methods": ["eagle", "mtp"]}
    set_model_runner_policy(**{**listed, **options})
