from vllm_compat import Scheduler

class Mine(Scheduler):
    def __init__(self, config):
        super().__init__(config)

    def schedule(self):
        self.log_stats
        self.waiting
        super().schedule().resumed

    def finish(self, request): ...

# file: vllm/v1/core/sched/scheduler.py
class Output:
    ids: list
    resumed: list  # vLLM <2
class SchedulerInterface: ...
class Scheduler(SchedulerInterface):
    log_stats = waiting = True  # vLLM <3
    def __init__(self, config): ...  # vLLM <2
    def __init__(self, config, block_size): ...  # vLLM >=2
    def schedule(self) -> Output: ...  # vLLM <2
    def schedule(self, throttle) -> Output: ...  # vLLM >=2
    def finish(self, request): ...  # vLLM <2
    def finish(self, request, status): ...  # vLLM >=2
