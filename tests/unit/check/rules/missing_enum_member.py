from vllm.status import Status
Status.PAUSED
Status.NEVER
Status["PAUSED"]
Status.is_done

# No finding:
Status.RUNNING.value, Status["RUNNING"], Status.never, Status[name]

# file: vllm/status.py
import enum
class Status(enum.Enum):
    RUNNING = 1
    PAUSED = 2  # vLLM <3
    def is_done(self): ...  # vLLM <2
