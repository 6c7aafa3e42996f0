import os
from backend import envs

# A setting says nothing about the release, so both branches are checked.
if envs.FAST: import vllm.gone
else: import vllm.gone

if os.getenv("VLLM_VERSION") == "1.0": import vllm.gone
if os.environ["VLLM_VERSION"] != "1.0": import vllm.gone

# file: backend/__init__.py
# file: backend/envs.py
import os
variables = {"FAST": lambda: os.getenv("FAST"), "VLLM_VERSION": lambda: os.getenv("VLLM_VERSION")}
def __getattr__(name):
    return variables[name]()
