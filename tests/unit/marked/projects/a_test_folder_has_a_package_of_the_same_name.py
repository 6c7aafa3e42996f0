# run: check .
# file: pyproject.toml
# file: tests/p/__init__.py
# file: src/p/__init__.py
from vllm.v1.core.sched.scheduler import Scheduler
# file: src/p/w.py
from p import Scheduler
class S(Scheduler):
    def schedule(self): return super().schedule()  # override-mismatch >=0.24.0
