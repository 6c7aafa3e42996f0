# check: >=0.11
# breaks: >=0.24
from vllm.v1.core.sched.scheduler import Scheduler

from support.engine import generate, start, tokens


class Counting(Scheduler):
    steps = 0

    def schedule(self):
        Counting.steps += 1
        assert not self.log_stats
        return super().schedule()


llm = start(models.path("qwen3"), async_scheduling=False, scheduler_cls=Counting)
assert tokens(generate(llm)) == models.expected("qwen3")
assert Counting.steps > 20
