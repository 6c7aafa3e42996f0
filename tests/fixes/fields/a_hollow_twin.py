# check: >=0.11,<0.32
# breaks: >=0.12
from vllm.config import PassConfig

from vllm_compat import adapt_call

config: PassConfig = adapt_call(PassConfig)(enable_sp=True)
assert f"{config.enable_sequence_parallelism}" == "True"
