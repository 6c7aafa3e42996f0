import contextlib
import os

import torch

import vllm_compat
from support.engine import generate, start
from support.releases import release_in
from vllm_compat._shims.catalogue import SHIMS, decisions
from vllm_compat.moves import CommonAttentionMetadata


def test_each_shim_finds_the_shape_that_the_catalogue_gives_this_release(models):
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
    generate(start(models.path("qwen3"), async_scheduling=False))

    assert decisions == {
        name: next(shape for shape in shim.shapes if release_in(shape.releases))
        for name, shim in SHIMS.items()
    }
    assert [status.name for status in vllm_compat.active_shims()] == list(SHIMS)
