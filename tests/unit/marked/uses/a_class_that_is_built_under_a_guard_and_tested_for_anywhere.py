# run: check . --vllm >=0.11
from vllm.v1.core.sched.scheduler import Scheduler
from vllm_compat import vllm_version_matches

class Old(Scheduler):
    def log(self):
        return self.log_stats

class Always(Scheduler):
    def log(self):
        return self.log_stats  # missing-attribute >=0.35

def choose(other):
    if isinstance(other, Old | Always) or isinstance(other, (Old, pick())):
        return other
    if vllm_version_matches("<0.35"):
        return Old, pick()

def pick():
    return Always
