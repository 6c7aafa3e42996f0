"""Who judges a model that is a folder, with a made-up transformers."""

import json
import subprocess
import sys

import pytest

FILES = {
    "torch.py": "",
    "tokenizers.py": "",
    "numpy.py": "",
    "safetensors/torch.py": "load_file = save_file = None",
    "transformers/__init__.py": """
from unittest.mock import MagicMock
logging, AutoModelForCausalLM, LlamaForCausalLM = MagicMock(), MagicMock(), None
""",
    "transformers/models/auto/modeling_auto.py": "MODEL_FOR_CAUSAL_LM_MAPPING_NAMES = ['llama']",
    "model/tokenizer.json": "",
    "judges.py": """
from pathlib import Path
from vllm_compat._tools.verify.shelf import Shelf
for goes_by_type in (True, False):
    model = Shelf(Path(), is_quantised=False, goes_by_type=goes_by_type)["model"]
    print("transformers" if model.reference else "itself")
""",
}


@pytest.mark.parametrize(
    ("change", "of_a_backend", "otherwise"),
    [
        ({}, "transformers", "transformers"),
        ({"architectures": ["MyLlamaForCausalLM"]}, "transformers", "itself"),
        ({"architectures": 3}, "transformers", "itself"),
        ({"quantization_config": {"quant_method": "fp8"}}, "transformers", "itself"),
        ({"model_type": "mine"}, "itself", "itself"),
    ],
)
def test_a_backends_plain_run_goes_by_the_type(write_modules, change, of_a_backend, otherwise):
    config = {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": 9}
    folder = write_modules({**FILES, "model/config.json": json.dumps(config | change)})
    told = subprocess.check_output([sys.executable, "judges.py"], cwd=folder, text=True)
    assert told.split() == [of_a_backend, otherwise]
