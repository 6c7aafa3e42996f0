import os
import vllm.envs as envs
from vllm.envs import VLLM_OLD
envs.VLLM_OLD
envs.VLLM_NEW
envs.VLLM_NEVER
os.environ["VLLM_OLD"] = "1"
os.environ.setdefault("VLLM_OLD", "1")
os.putenv("VLLM_OLD", "1")

def test(monkeypatch):
    monkeypatch.setenv("VLLM_OLD", "1")

# No finding:
envs.VLLM_KEPT
os.environ["VLLM_KEPT"] = os.environ["VLLM_NEW"] = os.environ["VLLM_MINE"] = "1"
os.environ["OTHER"] = os.environ[name] = os.environ["VLLM_OLD"]
