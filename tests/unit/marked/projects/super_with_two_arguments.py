# run: check . --vllm 0.20.0
# file: a.py
from vllm.v1.core.sched.scheduler import Scheduler
class Base(Scheduler): ...
class A(Base):
    def schedule(self, throttle_prefills=False):
        return super(Base, self).schedule(throttle_prefills=throttle_prefills)  # call-mismatch >=0.20.0
