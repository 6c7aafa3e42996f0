# run: check . --vllm >=0.11
import vllm.utils
from unittest import mock
from vllm.v1.core.sched.scheduler import Scheduler

def schedule(self): ...

Scheduler.schedule = schedule  # patch-mismatch >=0.24
Scheduler.added_by_the_backend = schedule
vllm.utils.get_open_port = lambda: 0  # dead-patch >=0.14
mock.patch("vllm.utils.get_ip")  # dead-patch >=0.11.1
mock.patch("vllm.utils.get_ip", create=True)
mock.patch.object(Scheduler, "no_such_method")  # dead-patch >=0
