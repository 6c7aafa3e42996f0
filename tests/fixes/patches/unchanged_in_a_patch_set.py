# check: >=0.11
# breaks: none
from vllm.v1.core.sched.scheduler import Scheduler

from vllm_compat import PatchSet

patches = PatchSet("mine")


@patches.wrap("vllm.v1.core.sched.scheduler:Scheduler.schedule", reason="to count steps")
def schedule(original, self):
    return original(self)


patches.apply()
assert [each.state for each in patches.status()] == ["applied"]
