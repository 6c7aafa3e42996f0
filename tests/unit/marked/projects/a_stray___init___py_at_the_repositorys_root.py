# run: check repo
# file: repo/pyproject.toml
# file: repo/__init__.py
# file: repo/p/__init__.py
# file: repo/p/b.py
from vllm.v1.core.sched.scheduler import Scheduler
# file: repo/p/w.py
from p.b import Scheduler
class S(Scheduler):
    def schedule(self): return super().schedule()  # override-mismatch >=0.24.0
