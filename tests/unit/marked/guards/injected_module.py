# The module is put in sys.modules first; no indexed release has it.
# run: check . --vllm 0.30.0
"""The plugin puts a module of its own under vLLM's name, and then imports it."""
import sys
import types

stand_in = types.ModuleType("vllm.transformers_utils.configs.acme")
stand_in.AcmeConfig = type("AcmeConfig", (), {})
sys.modules["vllm.transformers_utils.configs.acme"] = stand_in

from vllm.transformers_utils.configs.acme import AcmeConfig
