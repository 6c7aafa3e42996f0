import vllm.utils
from vllm.config import CacheConfig

NAMES = ["kept", "old"]
for name in ("kept", "old"): getattr(vllm.utils, name)
for name, default in [("old", 1), ("kept", 2)]: getattr(vllm.utils, name)
for name in {"old": 1}: getattr(vllm.utils, name)
for name in {"old": 1}.keys(): getattr(vllm.utils, name)
for _, name in {"a": "old"}.items(): getattr(vllm.utils, name)

def from_the_module():
    for name in NAMES: getattr(vllm.utils, name)

def keywords():
    CacheConfig(**{"swap_space": 1})
    options = dict(swap_space=1)
    options.get("swap_space")
    CacheConfig(**options)

# No finding: the table may have changed.
def changed():
    popped = {"swap_space": 1}
    popped.pop("swap_space")
    passed = {"swap_space": 1}
    prune(passed)
    deleted = {"swap_space": 1}
    del deleted["swap_space"]
    stored = {"block_size": 1}
    stored[name] = 2
    CacheConfig(**popped), CacheConfig(**passed), CacheConfig(**deleted), CacheConfig(**stored)
    CacheConfig(**{"block_size": 1, **others})

# Warnings, since each entry is for some releases only.
BY_AGE = {True: vllm.utils.old, "2.0": vllm.utils.new}
