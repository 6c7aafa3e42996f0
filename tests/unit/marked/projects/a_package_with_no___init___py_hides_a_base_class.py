# run: check .
# file: pyproject.toml
# file: p/b.py
from vllm.v1.core.sched.scheduler import Scheduler
# file: p/w.py
from p.b import Scheduler
class S(Scheduler):
    def schedule(self): return super().schedule()  # override-mismatch >=0.24.0
