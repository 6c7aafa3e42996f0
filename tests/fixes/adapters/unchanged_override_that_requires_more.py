# check: >=0.11
# breaks: >=0.11
from vllm.v1.core.sched.scheduler import Scheduler

from vllm_compat import adapt_override


class Own(Scheduler):
    @adapt_override
    def get_num_unfinished_requests(self, tenant):
        return super().get_num_unfinished_requests()
