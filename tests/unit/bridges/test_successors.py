import pytest

USES = "def use(x): return [{0}(x) + 1, 2 * {0}(x + 3), not {0}(x, x)]\n"
FUNCTIONS = (
    "def pad(x, y=0): return x\n" + USES.format("pad"),
    "def round_up(x, to=1): return -x\nclass Fresh:\n    n = 1\n" + USES.format("round_up"),
)


def test_history_and_diff_name_what_vllm_uses_instead(history, command):
    history(*FUNCTIONS)
    told = "vLLM uses vllm.a:round_up in its place, which may work differently"
    assert told in " ".join(command("history", "pad").out.split())
    assert told in " ".join(command("diff", "1.0", "2.0").out.split())
    successor = {"release": "2.0", "relation": "replaced", "address": "vllm.a:round_up"}
    event = command("history", "pad", "--format", "json").json["symbols"][0]["events"][-1]
    [difference] = command("diff", "1.0", "2.0", "--format", "json").json["differences"]
    assert event["successor"] == difference["successor"] == {**successor, "difference": ""}


def test_additions_are_listed_only_when_asked_for(history, command):
    history(*FUNCTIONS, FUNCTIONS[1].replace("n = 1", "n = 1\n    m = 2"))

    def changes(*arguments):
        found = command("diff", *arguments, "--format", "json").json["differences"]
        return [(each["change"], each["address"]) for each in found]

    assert changes("1.0", "2.0") == [("removed", "vllm.a:pad")]
    added = [("added", "vllm.a:Fresh"), ("added", "vllm.a:round_up")]
    assert changes("1.0", "2.0", "--additions") == [("removed", "vllm.a:pad"), *added]
    assert changes("1.0", "3.0", "a.Fresh", "--additions") == added[:1]
    assert changes("2.0", "3.0", "--additions") == [("added", "vllm.a:Fresh.m")]
    assert "1 added" in command("diff", "2.0", "3.0", "--additions").out


@pytest.mark.parametrize(
    ("address", "successor"),
    [
        ("CompilationConfig.level", "it is vllm.config.compilation:CompilationConfig.mode"),
        ("CacheConfig.cpu_offload_gb", "it is vllm.config.offload:UVAOffloadConfig.cpu_offload_gb"),
        ("KVCacheTensor.shared_by", "KVCacheTensor.layers in its place, but its layers no longer"),
        ("vllm.v1.sample.sampler:Sampler", "uses vllm.v1.worker.gpu.sample.sampler:Sampler"),
    ],
)
def test_real_successors(command, address, successor):
    assert successor in " ".join(command("history", address).out.split())


def test_check_names_the_successor(command, project):
    source = """from vllm.v1.kv_cache_interface import KVCacheTensor
from vllm.v1.worker.gpu_input_batch import InputBatch
from vllm.v1.core.kv_cache_manager import KVCacheManager

def read(tensor: KVCacheTensor, manager: KVCacheManager):
    return InputBatch, tensor.shared_by, manager.log_stats
"""
    project({"plugin.py": source})
    out = " ".join(command("check", "plugin.py", "--vllm", "0.35.0").out.split())
    assert "vllm.v1.worker.gpu.input_batch:InputBatch for InputBatch" in out
    assert "but its layers no longer share one region" in out
    assert "it is vllm.v1.core.kv_cache_manager:KVCacheManager.collect_stats" in out
    assert "fix: manager.collect_stats" in out
