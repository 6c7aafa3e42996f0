# file: pkg/__init__.py
def register():
    return "pkg.platform.Mine"

# file: pkg/platform.py
import atexit
from vllm_compat import vllm_version_is

class Mine:
    def start(self):
        import vllm.in_a_method
        atexit.register(print)
        from . import worker
        if vllm_version_is("1.0"):
            from . import old

# file: pkg/worker.py
import pkg.platform
import vllm.in_the_worker

# file: pkg/old.py
import vllm.only_on_the_first
