# check: >=0.11
# breaks: <0.24
from vllm_compat import adapt_override
from vllm.v1.core.sched.scheduler import Scheduler


class Own(Scheduler):
    @adapt_override
    def schedule(self):
        try:
            return super().schedule(throttle_prefills=True)
        except AttributeError:  # it has no state
            return None


getattr(object.__new__(Own), "sched" + "ule")()
