# check: >=0.11,<0.32
# breaks: >=0.12
from vllm.config import PassConfig

from vllm_compat import adapt_call, get_field

config: PassConfig = adapt_call(PassConfig)(enable_sp=True)
assert f"{get_field(config, 'enable_sequence_parallelism')}" == "True"
