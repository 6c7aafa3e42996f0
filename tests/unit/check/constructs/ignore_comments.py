import vllm.other_code  # vllm-compat: ignore[missing-name]
text = "# vllm-compat: ignore"; import vllm.in_a_string
from vllm.utils import (
    first,  # vllm-compat: ignore
    second,
)

# No finding:
import vllm.gone  # vllm-compat: ignore
import vllm.gone  #vllm-compat:ignore [dead-patch, missing-module]
from vllm.utils import (  # vllm-compat: ignore[missing-name]
    never,
)
