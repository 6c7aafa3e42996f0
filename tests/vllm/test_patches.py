import os
import types

import pytest
import torch
import vllm.platforms
import vllm.v1.engine.core
import vllm.v1.kv_cache_interface

from support import plugins
from support.docs import run_examples
from support.engine import Events, generate, make_config, start, tokens
from support.releases import release_in
from vllm_compat import Gate, PatchSet, UnsupportedError, moves


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_patches_run_in_the_engine_core_and_in_both_ranks(models, tmp_path, method):
    os.environ["VLLM_WORKER_MULTIPROC_METHOD"] = method
    plugins.install(tmp_path, "general", "support.plugins:apply_patches")
    events = Events(tmp_path)
    llm = start(models.path("qwen3"), tensor_parallel_size=2)

    assert tokens(generate(llm)) == models.expected("qwen3")
    [core], workers = events.of("engine core"), events.of("worker patch")
    assert sorted(worker["rank"] for worker in workers) == [0, 1]
    assert len({os.getpid(), core["pid"], *(worker["pid"] for worker in workers)}) == 4


def test_a_moved_target_is_patched_under_its_aliases():
    patches = PatchSet("tests")
    patches.wrap("vllm.utils:cdiv", reason="")(lambda original, a, b: -original(a, b))
    patches.apply()
    assert vllm.v1.kv_cache_interface.cdiv(7, 2) == moves.cdiv(7, 2) == -4
    patches.undo()
    assert vllm.v1.kv_cache_interface.cdiv(7, 2) == 4


def test_the_block_size_recipe(models):
    config = make_config(models.path("qwen3"), enable_prefix_caching=False)
    recipe = run_examples("docs/patches.md")

    def sizes(*block_sizes, decode=1, prefill=1):
        config.parallel_config.decode_context_parallel_size = decode
        config.parallel_config.prefill_context_parallel_size = prefill
        specs = (types.SimpleNamespace(block_size=size) for size in block_sizes)
        groups = [types.SimpleNamespace(kv_cache_spec=spec) for spec in specs]
        cache = types.SimpleNamespace(kv_cache_groups=groups)
        return vllm.v1.engine.core.resolve_kv_cache_block_sizes(cache, config)

    if release_in(">=0.20,<0.26"):
        with pytest.raises(ValueError, match="context parallelism"):
            sizes(16, 24, decode=2)
        others = sizes(16, decode=2), sizes(16, 24)
        recipe.set_up()
        assert sizes(16, 24, decode=2, prefill=3) == (48 * 6, 48 * 6)
        assert (sizes(16, decode=2), sizes(16, 24)) == others == ((32, 32), (48, 48))
    else:
        recipe.set_up()
        assert [status.state for status in recipe.patches.status()] == ["skipped"]


def test_a_general_plugins_failure_stops_start_up(models, tmp_path):
    plugins.install(tmp_path, "general", "support.plugins:refuse")
    with pytest.raises(UnsupportedError, match="test_plugin needs vLLM"):
        make_config(models.path("qwen3"))


def test_a_platform_plugins_failure_is_swallowed(tmp_path):
    plugins.install(tmp_path, "platform", "support.plugins:refuse")
    assert vllm.platforms.resolve_current_platform_cls_qualname().endswith("TorchPlatform")


def test_a_failure_while_importing_a_general_plugin_is_swallowed(models, tmp_path):
    (tmp_path / "refusing.py").write_text("from support.plugins import refuse\nrefuse()")
    plugins.install(tmp_path, "general", "refusing:refuse")
    assert make_config(models.path("qwen3")).model_config is not None


def test_a_gate_causes_no_graph_break():
    gate = Gate.vllm(">=0.11") & ~Gate.env("NO_SUCH_VARIABLE", "1") & Gate.package("torch")

    @torch.compile(fullgraph=True, backend="eager")
    def step(x):
        return x + 1 if gate else x

    assert step(torch.zeros(1)).item() == 1
