"""A general plugin with a model runner policy, which records what vLLM's scheduler makes of it."""

import torch_backend
from vllm_compat import PatchSet

from . import plugins
from .engine import record

patches = PatchSet("runner_plugin")


@patches.wrap("vllm.v1.core.sched.scheduler:Scheduler.__init__", reason="to be seen")
def in_scheduler(original, self, *args, **kwargs):
    original(self, *args, **kwargs)
    record("scheduler", is_v2=getattr(self, "use_v2_model_runner", None))


def set_up():
    plugins.pretend_triton()
    plugins.set_policy()
    patches.apply()


# vLLM imports every general plugin before it calls any, so this takes the example's policy away.
# Import this module only inside a test.
torch_backend.set_model_runner_policy = lambda **policy: None
