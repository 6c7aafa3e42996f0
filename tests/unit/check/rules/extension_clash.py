from vllm.llm import LLM
from vllm_compat import vllm_version_matches

class Common:
    is_busy = False
    def begin(self): ...

class Extension(Common):
    def report(self):
        return self.runner.steps, self.stats

    # No finding:
    device: str
    def rank(self):
        return getattr(self, "stats", None), self.never_there
    def __repr__(self): ...
    if vllm_version_matches("<3"):
        def finish(self): ...

class Server:
    def extension(self):
        return "plugin.Extension"
    def start(self, options):
        options["worker_extension_cls"] = self.extension()

class OnACommandLine:
    def finish(self): ...

COMMAND = ["--worker-extension-cls", "plugin.OnACommandLine"]

def drive(llm: LLM, other):
    llm.collective_rpc("reload")
    llm.collective_rpc("sleep", args=(1, 2))
    llm.collective_rpc(method="sleep", kwargs={"depth": 1})
    other.collective_rpc("reload")

# No finding:
class ForOldReleases:
    def begin(self): ...

def configure(options):
    if vllm_version_matches("<2"):
        options.setdefault("worker_extension_cls", "plugin.ForOldReleases")

class NoExtension:
    def begin(self): ...

def call(llm: LLM, args):
    llm.collective_rpc("report")
    llm.collective_rpc("never_there")
    llm.collective_rpc("sleep", args=args)
    llm.collective_rpc("sleep", None, (1,))

# file: vllm/llm.py
class LLM:
    def collective_rpc(self, method, timeout=None, args=(), kwargs=None): ...

# file: vllm/v1/worker/gpu_worker.py
class Runner:
    kept = 0
    steps = 0  # vLLM <3

class Worker:
    is_busy = False  # vLLM >=3
    device = "cuda"  # vLLM >=2
    def __init__(self):
        self.runner = Runner()
        self.stats = {}  # vLLM <2
        self.rank = 0  # vLLM >=2
    def __repr__(self): ...  # vLLM >=2
    def begin(self): ...  # vLLM >=2
    def finish(self): ...  # vLLM >=3
    def reload(self): ...  # vLLM <3
    def sleep(self, depth=1, wait=0): ...  # vLLM <2
    def sleep(self, level=1): ...  # vLLM >=2
