import other
import vllm.utils

def differs():
    mode = "new" if other.flag else "old"
    if mode == "old":
        vllm.utils.old(1)

def agrees():
    mode = "new" if other.flag else "new"
    if mode == "old":
        vllm.utils.old(2)  # No finding.
