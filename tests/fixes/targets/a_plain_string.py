# check: >=0.15
# breaks: >=0.13
from unittest import mock

from vllm_compat.moves import LoRAModel

with mock.patch('vllm.lora.models.LoRAModel.get_lora', return_value=7):
    assert LoRAModel.get_lora(None, "layer") == 7
