"""What the checker takes for granted about torch's modules and vLLM's compiled models."""

import inspect

import torch
from vllm.model_executor.models.llama import LlamaModel

from vllm_compat._tools.check.model.knowledge.python import MODULE_LISTINGS, MODULE_MEMBERS
from vllm_compat._tools.check.model.knowledge.vllm import COMPILED_KEYWORDS


def test_each_public_member_of_a_module_is_known():
    public = {name for name in dir(torch.nn.Module()) if not name.startswith("_")}
    assert set(MODULE_LISTINGS) <= public <= MODULE_MEMBERS


def test_a_compiled_model_takes_the_decorators_keywords_and_hides_its_own():
    parameters = inspect.signature(LlamaModel.__init__).parameters.values()
    named = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    assert named == list(COMPILED_KEYWORDS)
    assert any(each.kind is each.VAR_KEYWORD for each in parameters)
