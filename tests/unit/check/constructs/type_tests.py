from vllm.api import Experts, classes, result, steady
from vllm.utils import kept

if isinstance(Experts, type): import vllm.gone
if isinstance(classes, set): import vllm.gone
if len(result()) == 3: import vllm.gone
if kept is not None: import vllm.gone

# These say nothing about the release.
if isinstance(steady, set): import vllm.gone
if isinstance(unknown, set): import vllm.gone
if len(steady) == 3: import vllm.gone

# No finding:
if kept is None: import vllm.gone

# file: vllm/api.py
class Experts: ...  # vLLM <3
def Experts(): ...  # vLLM >=3
classes = set()  # vLLM <2
classes = ()  # vLLM >=2
steady = []
def result() -> tuple[int, int]: ...  # vLLM <2
def result() -> tuple[int, int, int]: ...  # vLLM >=2
