# run: check . --vllm >=0.11
import contextlib, inspect
from typing import TYPE_CHECKING
import vllm.envs
from vllm.config import VllmConfig
from vllm.engine.arg_utils import EngineArgs
from vllm_compat import has_attribute, has_parameter

if TYPE_CHECKING:
    from vllm.gone import Anything  # missing-module >=0
try:
    from vllm.utils import get_ip
    HAS_OLD = True
except ImportError:
    from vllm.utils.network_utils import get_ip
    HAS_OLD = False
get_ip(1, 2, 3)  # call-mismatch >=0
with contextlib.suppress(ImportError):
    import vllm.gone
try:
    from vllm.utils import get_open_port  # missing-name >=0.14
except ImportError as error:
    raise RuntimeError("Install vLLM") from error

def use(config: VllmConfig):
    if HAS_OLD or has_attribute("vllm.envs:VLLM_USE_V1"):
        vllm.envs.VLLM_USE_V1
    lora = config.lora_config
    declared = inspect.signature(EngineArgs).parameters
    if has_parameter(EngineArgs, "task") or "task" in declared:
        EngineArgs(task="embed")
    getattr(lora, "lora_extra_vocab_size")  # missing-attribute >=0.12
    getattr(lora, "lora_extra_vocab_size", 0)
    return hasattr(lora, "lora_extra_vocab_size") and lora.lora_extra_vocab_size
