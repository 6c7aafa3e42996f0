"""The model's own forward pass, which judges where transformers can't, is transformers' own."""

import pytest
import torch

from support.releases import IS_THOROUGH
from vllm_compat._tools.verify.asking import random_prompt
from vllm_compat._tools.verify.models import make_model
from vllm_compat._tools.verify.probe import install_probe
from vllm_compat._tools.verify.records import Launch
from vllm_compat._tools.verify.reference import Reference
from vllm_compat._tools.verify.settings import VerifySettings

IN_CHUNKS = {"enable_chunked_prefill": True, "max_num_batched_tokens": 64}


@pytest.mark.parametrize("ranks", [1, 2] if IS_THOROUGH else [1])
def test_its_logits_are_those_of_transformers(tmp_path, ranks):
    from vllm_compat._tools.verify.engine import Engine

    model = tmp_path / "model"
    make_model("llama", model)
    install_probe()
    arguments = {"dtype": "float32", "max_model_len": 256, "max_num_seqs": 4, **IN_CHUNKS}
    launch = Launch(
        model=str(model),
        vocabulary_size=256,
        arguments={**arguments, "tensor_parallel_size": ranks, "enable_prefix_caching": False},
        environment={},
        salt="",
        is_server=False,
        has_engine=True,
        log=tmp_path / "log",
        settings=VerifySettings(),
        folder=tmp_path,
        recorded={},
    )
    engine, reference = Engine(launch), Reference(str(model))
    for length, first in ((150, 40), (9, 1)):
        tokens = random_prompt("any", length, 256)
        ours, theirs = (torch.tensor(each.logits(tokens, first)) for each in (engine, reference))
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)
    engine.shut_down()
