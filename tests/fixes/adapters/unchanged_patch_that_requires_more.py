# check: >=0.11
# breaks: >=0.11
from vllm.v1.core.sched.scheduler import Scheduler

from vllm_compat import PatchSet

patches = PatchSet("mine")


@patches.wrap("vllm.v1.core.sched.scheduler:Scheduler.schedule", reason="for tenants")
def schedule(original, self, tenant):
    return original(self)


patches.apply()
