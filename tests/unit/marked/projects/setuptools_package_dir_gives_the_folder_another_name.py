# run: check .
# file: pyproject.toml
[project]
name = "p"
version = "1"
[tool.setuptools]
package-dir = {"p" = "src"}
# file: src/__init__.py
# file: src/b.py
from vllm.v1.core.sched.scheduler import Scheduler
# file: src/w.py
from p.b import Scheduler
class S(Scheduler):
    def schedule(self): return super().schedule()  # override-mismatch >=0.24.0
