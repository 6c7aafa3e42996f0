import contextlib
import importlib
import json
import os
from pathlib import Path
from unittest import mock

import pytest
import torch
import vllm

import vllm_compat
from support import comparison, unknown
from support.engine import generate, start, tokens
from support.releases import release_in
from vllm_compat._core.version import forget_version
from vllm_compat._shims.common.declaration import decisions
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.doctor.survey import survey
from vllm_compat.moves import CommonAttentionMetadata


def shapes():
    return {
        name: next(shape for shape in shim.shapes if release_in(shape.releases))
        for name, shim in SHIMS.items()
    }


def use_the_shims_for_own_models(core):
    sizes = {"num_kv_heads": 1, "head_size": 1, "block_size": 16}
    vllm_compat.describe_own_kv_cache(layers=1, dtype=torch.float16, **sizes)
    vllm_compat.build_scheduler_output(vllm_config=core.vllm_config)
    vllm_compat.worker_device_index(vllm_config=core.vllm_config, local_rank=0)
    vllm_compat.find_longest_cache_hit(core.scheduler.kv_cache_manager.coordinator, [], 0)
    answered = mock.Mock(num_output_tokens=1)
    assert vllm_compat.cached_tokens(answered) is None


@pytest.mark.parametrize("is_tagless", [False, True])
def test_each_shim_finds_the_shape_that_its_spec_gives_this_release(models, is_tagless):
    if is_tagless:
        vllm.__version__ = vllm.version.__version__ = "0.1.dev1"
        forget_version()
        with pytest.raises(vllm_compat.UnknownVersionError):
            vllm_compat.vllm_version()
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    for name in vllm_compat.__all__:
        getattr(vllm_compat, name)
    vllm_compat.register_lora_classes()
    names = {f"ckpt_{name}_proj_name": name for name in ("gate", "down", "up")}
    vllm_compat.make_expert_params_mapping(torch.nn.Module(), **names, num_experts=1)
    with contextlib.suppress(vllm_compat.UnsupportedError):
        vllm_compat.replace_rejection_sample(lambda target_logits: None)
    with contextlib.suppress(vllm_compat.UnsupportedError):
        vllm_compat.build_attention_metadata(CommonAttentionMetadata)
    llm = start(models.path("qwen2_moe"), async_scheduling=False)
    use_the_shims_for_own_models(llm.llm_engine.engine_core.engine_core)
    assert tokens(generate(llm)) == models.expected("qwen2_moe")

    vllm_compat.StepTracker()
    with pytest.raises(vllm_compat.UsageError):
        vllm_compat.load_lora_adapter(manager=None, lora_request=None)
    with pytest.raises(vllm_compat.UsageError):
        config = llm.llm_engine.vllm_config
        vllm_compat.view_kv_cache(
            cache=None, layer_name="", vllm_config=config, kv_cache_config=None
        )
    assert decisions == shapes()
    assert [status.name for status in vllm_compat.active_shims()] == list(SHIMS)
    if report := os.getenv("SHIM_REPORT"):
        Path(report).write_text(json.dumps({name: each.state for name, each in decisions.items()}))


def test_each_cell_and_each_record_of_each_spec_has_a_test():
    for path in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(path.stem)
    declared = {(name, cell.feature) for name, shim in SHIMS.items() for cell in shim.compared}
    assert declared == comparison.CLAIMED
    records = {(name, record.name) for name, shim in SHIMS.items() for record in shim.records}
    assert records == unknown.CLAIMED


def test_the_doctors_survey_finds_the_same():
    found = {}
    survey(found.__setitem__)
    assert found.pop("platform").endswith(".TorchPlatform")
    for name, shape in shapes().items():
        assert found.pop(name) == [shape.state, shape.description, []]
    assert [found[key] for key in found if "torch_backend" in key] == [["loaded", None]] * 2
