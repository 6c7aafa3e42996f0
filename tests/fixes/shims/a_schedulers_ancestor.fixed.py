# check: >=0.11
# breaks: <0.24
import vllm_compat

from support.engine import generate, start, tokens


class Common(vllm_compat.Scheduler):
    steps = 0


class Counting(Common):
    def schedule(self, throttle_prefills=False):
        Common.steps += 1
        return super(Common, self).schedule(throttle_prefills=throttle_prefills)


llm = start(models.path("qwen3"), async_scheduling=False, scheduler_cls=Counting)
assert tokens(generate(llm)) == models.expected("qwen3")
assert Common.steps > 20
