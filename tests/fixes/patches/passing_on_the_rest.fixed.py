# check: >=0.11
# breaks: >=0.24
from vllm.v1.core.sched.scheduler import Scheduler

from support.engine import generate, start, tokens

original = Scheduler.schedule
steps = []


def schedule(self, *args, **kwargs):
    steps.append(self)
    return original(self, *args, **kwargs)


Scheduler.schedule = schedule
llm = start(models.path("qwen3"), async_scheduling=False, scheduler_cls=Scheduler)
assert tokens(generate(llm)) == models.expected("qwen3")
assert len(steps) > 20
