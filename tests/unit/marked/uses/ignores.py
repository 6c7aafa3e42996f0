# run: check . --vllm >=0.11
import vllm.gone  # vllm-compat: ignore
from vllm.utils import (  # vllm-compat: ignore[missing-name, dead-patch]
    never,
)
text = "# vllm-compat: ignore"; import vllm.gone  # missing-module >=0
import vllm.gone  # vllm-compat: ignore[missing-name]  # missing-module >=0
