"""Calls and reads through the bridge table, and the same by hand. They are written for 0.27.1."""

import os
import subprocess
import sys
from collections.abc import Iterator

from vllm.config import CompilationConfig, VllmConfig
from vllm.lora.peft_helper import PEFTHelper
from vllm.v1.core.kv_cache_utils import KVCacheBlock

from peers import Pair, is_in
from vllm_compat import adapt_call, get_field

_FIRST_USE = """
import time, tracemalloc
from vllm.config import CacheConfig
import vllm_compat
config = CacheConfig()
if {traces}:
    tracemalloc.start()
start = time.perf_counter()
{use}
print(tracemalloc.get_traced_memory()[1] if {traces} else time.perf_counter() - start)
"""
FIRST_USES = {
    "adapt_call": "vllm_compat.adapt_call(CacheConfig)",
    "get_field": "vllm_compat.get_field(config, 'hash_block_size')",
    "moves": "from vllm_compat.moves import cdiv",
}


def first_use(use: str, *, traces: bool) -> float:
    """Seconds, or the peak in bytes, in a process that has imported vLLM. It counts our imports."""
    program = _FIRST_USE.format(use=use, traces=traces)
    environment = {**os.environ, "VLLM_LOGGING_LEVEL": "ERROR"}
    return float(subprocess.check_output([sys.executable, "-c", program], env=environment))


def calls() -> Iterator[Pair]:
    def describe(rank: int, use_qalora: bool) -> object:
        if is_in(">=0.32"):
            return PEFTHelper(rank, 1, "q_proj", use_qalora=use_qalora)
        return PEFTHelper(rank, 1, "q_proj")

    def block(block_id: int, block_hash_num_tokens: int) -> object:
        if is_in(">=0.34"):
            return KVCacheBlock(block_id, block_hash_num_tokens=block_hash_num_tokens)
        return KVCacheBlock(block_id, _block_hash_num_tokens=block_hash_num_tokens)

    bridged_describe, bridged_block = adapt_call(PEFTHelper), adapt_call(KVCacheBlock)
    yield Pair(
        "adapt_call, dropping a keyword by the table",
        lambda: bridged_describe(1, 1, "q_proj", use_qalora=False),
        lambda: describe(1, use_qalora=False),
    )
    yield Pair(
        "adapt_call, renaming a keyword by the table",
        lambda: bridged_block(1, block_hash_num_tokens=2),
        lambda: block(1, block_hash_num_tokens=2),
    )


def fields() -> Iterator[Pair]:
    def mode(config: CompilationConfig) -> object:
        return config.level if is_in("<0.11.1") else config.mode

    whole = VllmConfig()
    part = whole.compilation_config
    yield Pair("get_field, by another name", lambda: get_field(part, "level"), lambda: mode(part))
    yield Pair(
        "get_field, the same along a path",
        lambda: get_field(whole, "compilation_config.level"),
        lambda: mode(whole.compilation_config),
    )


PAIRS = (calls, fields)
