# run: check .
# file: src/ns/p/b.py
from vllm.v1.core.sched.scheduler import Scheduler
# file: src/ns/p/w.py
from .b import Scheduler
class S(Scheduler):
    def schedule(self): return super().schedule()  # override-mismatch >=0.24.0
# file: pyproject.toml
